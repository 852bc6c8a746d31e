"""`compare` and `sample`: two people's labels of the same audio."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ortolan.api.batch import reading
from ortolan.api.workspace import Workspace, open_project
from ortolan.core.collector import collector_paused
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.features.compare.blind_sample import USUAL_SYLLABLES, in_original_recordings, write_sample
from ortolan.features.compare.comparison import Comparison, compare_labels
from ortolan.features.compare.label_sets import LabelSet
from ortolan.features.compare.settling import send_to_review
from ortolan.features.compare.tables import write_comparison
from ortolan.features.export.conversion import read_annotations
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.audio.files import AUDIO_SUFFIXES
from ortolan.io.importing.pairing import Catalogue
from ortolan.project.editing.tiers import find_tier
from ortolan.project.importing.listing import list_folder
from ortolan.project.project import Project
from ortolan.project.storage.location import has_project
from ortolan.project.storage.store import Store

PROJECT_SUFFIX = ".ortolan"


@dataclass
class ComparisonOutcome(Outcome):
    """The outcome of `compare`."""

    comparison: Comparison | None = None


@collector_paused()
def compare(
    first: Path | str,
    second: Path | str,
    out: Path | str | None = None,
    *,
    review: bool = False,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> ComparisonOutcome:
    """Compare two folders, projects or annotation files, and write the tables under `out` if it is given.

    Neither changes, unless the differences are to wait in the `review` of the first.
    """
    paths, outcome = (Path(first), Path(second)), ComparisonOutcome()
    if review and not (paths[0].is_dir() and has_project(paths[0].resolve())):
        raise BadFile(first, "is not a project's folder, so it has no Review to send the differences to.")
    sides: dict[int, LabelSet] = {}
    catalogue = None
    # The side that has audio goes first, so that the other's names and times can be read against it.
    for index in sorted((0, 1), key=lambda index: not _has_audio(paths[index])):
        sides[index], catalogue = _load(paths[index], read, outcome, catalogue, progress)
    if all(path.is_file() and len(sides[index].recordings) == 1 for index, path in enumerate(paths)):
        (one,), (other,) = sides[0].recordings, sides[1].recordings
        if other.path.rpartition(".")[0] == paths[1].stem:  # It names no audio, and the user has paired the two.
            sides[1] = sides[1]._replace(recordings=[other._replace(path=one.path)])
    comparison = _finish(sides[0], sides[1], outcome)
    if out is not None:
        outcome.add(write_comparison(comparison, Path(out), overwrite))
    if review:
        with open_project(first) as workspace:
            count = send_to_review(workspace.on_tier(read.tier or 0).project, comparison)
        outcome.notes.append(f"New in the Review of {first}: {count:,}.")
    return outcome


@collector_paused()
def compare_with(workspace: Workspace, second: Path | str, progress: Progress = no_progress) -> ComparisonOutcome:
    """Compare an open project's tier, as the first side, with someone else's labels."""
    project, outcome = workspace.project, ComparisonOutcome()
    read = ReadOptions(tier=project.tier_names()[project.tier] if project.tier else None)
    theirs, _ = _load(Path(second), read, outcome, _catalogue(project), progress)
    _finish(LabelSet.of_project("this project", project), theirs._replace(name=Path(second).name), outcome)
    return outcome


def sample(
    folder: Path | str,
    out: Path | str,
    *,
    syllables: int = USUAL_SYLLABLES,
    seed: int | None = None,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Cut a random sample of checked song into a new folder, for a second person to label blind."""
    outcome = Outcome()
    with reading(folder, read, outcome, progress) as workspace:
        made = write_sample(workspace.project, Path(out), syllables, seed, workspace.under, progress)
    return Outcome(made.files, outcome.problems, outcome.notes + made.notes)


def _finish(first: LabelSet, second: LabelSet, outcome: ComparisonOutcome) -> Comparison:
    try:
        outcome.comparison = compare_labels(first, second)
    except OrtolanError as error:
        for problem in outcome.problems:
            error.add_note(str(problem))
        raise
    outcome.notes += outcome.comparison.notes
    return outcome.comparison


def _has_audio(path: Path) -> bool:
    """Or is a project, which knows its recordings even without them."""
    if not path.exists():
        raise BadFile(path, "does not exist.")
    if not path.is_dir():
        if path.suffix.lower() in AUDIO_SUFFIXES:
            raise BadFile(path, "is a recording. Give its annotation file, or its folder.")
        return path.suffix.lower() == PROJECT_SUFFIX
    return has_project(path.resolve()) or bool((listing := list_folder(path.resolve())).audio or listing.projects)


def _load(
    path: Path, read: ReadOptions, outcome: Outcome, catalogue: Catalogue | None, progress: Progress
) -> tuple[LabelSet, Catalogue | None]:
    """The labels, and the recordings that they belong to if those are known."""
    folder = path if path.is_dir() else path.parent
    if not _has_audio(path):
        labels = LabelSet.of_files(str(path), read_annotations(path, read, outcome, catalogue, progress), read.tier)
        return labels, catalogue
    if path.is_dir():
        with reading(path, read, outcome, progress) as workspace:
            labels = LabelSet.of_project(str(path), workspace.project, workspace.under)
            catalogue = _catalogue(workspace.project, workspace.under)
    else:
        with closing((store := Store(path, persist=False)).file):
            project = Project(folder, store)
            if (tier := find_tier(project, read.tier) if read.tier else project.tier) is None:
                raise BadFile(path, f"has no tier called {read.tier!r}.")
            labels = LabelSet.of_project(str(path), project.on_tier(tier))
            catalogue = _catalogue(project)
    return in_original_recordings(labels, folder), catalogue


def _catalogue(project: Project, under: str = "") -> Catalogue:
    infos = {one.path[len(under) :]: one.info for one in project.recordings() if one.path.startswith(under)}
    return Catalogue(project.folder / under, infos)
