"""How good a project's model is, and whether more labels or adaptation would make it better."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from ortolan.api.batch import Outcome, ReadOptions, reading
from ortolan.api.workspace import Workspace
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.features.evaluation.experiments import held_out_report, learning_curves
from ortolan.features.labelling.training import skipping_bad_files
from ortolan.learn.evaluation.caller_experiment import CallerExperiment, run_caller_experiment
from ortolan.learn.evaluation.held_out import HeldOutReport
from ortolan.learn.evaluation.learning_curve import LearningCurves
from ortolan.learn.labeller import Options, TrainingRecording
from ortolan.learn.methods import labeller_class
from ortolan.learn.options import Option, parse_options
from ortolan.project.training_data import training_data

Result = TypeVar("Result")


class Experiment(StrEnum):
    HELD_OUT = "held-out"
    LEARNING_CURVE = "learning-curve"
    INDIVIDUALS = "individuals"


@dataclass
class Evaluation(Outcome):
    result: HeldOutReport | LearningCurves | CallerExperiment | None = None


def method_options(method: str) -> tuple[Option, ...]:
    """What can be set for a method. The first call loads its code."""
    return labeller_class(method).OPTIONS


class Evaluating:
    """Tests on a project's labels as they are now. They read audio, and change nothing.

    Without a method, they use the project's own, with its options.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._learning = workspace, workspace.learning

    def held_out(
        self, method: str | None = None, options: Options | None = None, progress: Progress = no_progress
    ) -> HeldOutReport:
        """The errors on labelled songs held out in turn. Its `slips` are labels that look wrong."""
        start = self._learning.base if method is None else None
        base = start and self._learning.model(start.id)
        ((method, options),) = self._settings([method] if method else [], options).items()
        return self._on_training_data(
            lambda own: held_out_report(own, method, options, base, self._workspace.pool, progress)
        )

    def learning_curves(
        self,
        methods: Sequence[str] = (),
        options: Options | None = None,
        leave_out: Collection[str] = (),
        progress: Progress = no_progress,
    ) -> LearningCurves:
        """Each of the options goes to the methods that have it. The verdict is about the first method."""
        settings = self._settings(methods, options)
        return self._on_training_data(
            lambda own: learning_curves(own, settings, leave_out, self._workspace.pool, progress)
        )

    def individuals(
        self, method: str | None = None, options: Options | None = None, progress: Progress = no_progress
    ) -> CallerExperiment:
        """Each individual labelled by a model of the others, by its own, and by the first adapted to it."""
        (setting,) = self._settings([method] if method else [], options).items()
        run = self._workspace.pool.run
        return self._on_training_data(lambda own: run(run_caller_experiment, own, *setting, progress=progress))

    def _settings(self, methods: Sequence[str], options: Options | None) -> dict[str, Options]:
        described = {method: method_options(method) for method in methods or [self._learning.method]}
        given = parse_options([option for own in described.values() for option in own], options or {})
        return {
            method: {
                **(self._learning.options if method == self._learning.method else {}),
                **{option.name: given[option.name] for option in own if option.name in given},
            }
            for method, own in described.items()
        }

    def _on_training_data(self, test: Callable[[Sequence[TrainingRecording]], Result]) -> Result:
        workspace = self._workspace
        return skipping_bad_files(
            test, training_data(workspace.project, workspace.recordings()), workspace.activities.report
        )


def evaluate(
    folder: Path | str,
    experiment: Experiment | str = Experiment.HELD_OUT,
    *,
    methods: Sequence[str] = (),
    options: Options | None = None,
    leave_out: Collection[str] = (),
    jobs: int | None = None,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Evaluation:
    """Run one of `Evaluating`'s tests on the labels in a folder."""
    if experiment not in tuple(Experiment):
        raise OrtolanError(f"There is no experiment called {experiment!r}. Choose one of {', '.join(Experiment)}.")
    if experiment != Experiment.LEARNING_CURVE and (len(methods) > 1 or leave_out):
        raise OrtolanError("Only the learning curve compares several methods or leaves types out.")
    outcome, method = Evaluation(), next(iter(methods), None)
    with reading(folder, read, outcome, progress, jobs, combine=read.subfolders_are_individuals) as workspace:
        evaluating = Evaluating(workspace)
        if experiment == Experiment.LEARNING_CURVE:
            outcome.result = evaluating.learning_curves(methods, options, leave_out, progress)
        elif experiment == Experiment.INDIVIDUALS:
            outcome.result = evaluating.individuals(method, options, progress)
        else:
            outcome.result = evaluating.held_out(method, options, progress)
    return outcome
