"""What to tell the user before they rely on a model's proposals."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ortolan.core.wording import counted
from ortolan.learn.fit import NEEDS_NOISE, Fit
from ortolan.learn.model_file import Model
from ortolan.project.project import Project
from ortolan.project.recordings import Recording

_NAMED = 3


def model_warnings(model: Model) -> list[str]:
    warnings = [NEEDS_NOISE] if model.needs_noise else []
    if model.strays:
        names = ", ".join(f"“{name}”" for name in model.strays[:10])
        warnings.append(
            f"Too rare to be learned, and so never proposed: {names}. Label more of any that is a real type."
        )
    return warnings


def fit_of(project: Project, recording: Recording) -> Fit:
    """Of the proposals that it has now."""
    block = project.models.block(recording.id)
    return Fit.of(block.found.rows) if block and block.stamp == recording.stamp else Fit()


def fit_warnings(project: Project, under: str = "") -> list[str]:
    """For the recordings whose proposals count: those that are not done."""
    waiting = (one for one in project.recordings() if one.usable and not one.done and one.path.startswith(under))
    return misfits((one, fit_of(project, one)) for one in waiting)


def misfits(fits: Iterable[tuple[Recording, Fit]]) -> list[str]:
    """One warning at most. It names each individual that fits poorly, or else its days or recordings that do."""
    by_individual: dict[str, list[tuple[Recording, Fit]]] = defaultdict(list)
    for recording, fit in fits:
        by_individual[recording.individual].append((recording, fit))
    found = (_misfit(individual, own) for individual, own in sorted(by_individual.items()))
    poor = {subject: fit for subject, fit in found if fit.is_poor}
    return [Fit.total(poor.values()).warning(_some_of(poor))] if poor else []


def _some_of(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_NAMED]) + (", and more" if len(names) > _NAMED else "")


def _misfit(individual: str, fits: list[tuple[Recording, Fit]]) -> tuple[str, Fit]:
    by_day: dict[str, list[Fit]] = defaultdict(list)
    for recording, fit in fits:
        by_day[recording.day].append(fit)
    days = {day: total for day, own in sorted(by_day.items()) if (total := Fit.total(own)).is_poor}
    singles = {recording.path: fit for recording, fit in fits if fit.is_poor}
    if len(days) == len(by_day):
        return individual or "these recordings", Fit.total(days.values())
    poor, noun = (days, "day") if days else (singles, "recording")
    subject = f"{counted(len(poor), noun)}{individual and f' of {individual}'} ({_some_of(poor)})"
    return subject, Fit.total(poor.values())
