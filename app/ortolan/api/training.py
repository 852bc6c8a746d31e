"""`train` and `adapt`: from folders of labelled recordings to a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ortolan.api.batch import reading_one_repertoire, usable
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.features.labelling.fit import model_warnings
from ortolan.features.labelling.training import adapt_model, skipping_bad_files, train_model
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.export.own_files import back_up
from ortolan.learn.labeller import Options, TrainingRecording
from ortolan.learn.methods import DEFAULT_METHOD, labeller_class
from ortolan.learn.model_file import Model
from ortolan.project.training_data import training_data, training_recording
from ortolan.tasks.pool import Inline


def gather_training_data(
    folders: Path | str | Sequence[Path | str], read: ReadOptions, outcome: Outcome, progress: Progress = no_progress
) -> list[TrainingRecording]:
    """People's decisions in these folders. Raises `BadFile` if there is no label among them."""
    folders = [folders] if isinstance(folders, str | Path) else list(folders)
    names = [Path(folder).name for folder in folders]
    if len(set(names)) < len(names):
        names = [Path(folder).as_posix() for folder in folders]
    found: list[TrainingRecording] = []
    for index, folder in enumerate(folders):
        with reading_one_repertoire(folder, read, outcome, progress) as workspace:
            own = training_data(workspace.project, workspace.recordings())
            apart = len(folders) > 1 and read.subfolders_are_individuals
            found += [replace(one, individual=f"{names[index]}/{one.individual}") for one in own] if apart else own
            if index == len(folders) - 1 and not any(each.syllables for each in found):
                raise BadFile(", ".join(map(str, folders)), "has no labelled syllables. Label a few songs first.")
    return found


def train(
    folders: Path | str | Sequence[Path | str],
    out: Path | str | None = None,
    *,
    method: str = DEFAULT_METHOD,
    options: Options | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Train on the labels in one or more folders. The result's `model` is also saved to `out`, if given."""
    labeller_class(method)
    _check_free(out, overwrite)
    outcome = Outcome()

    def run(kept: Sequence[TrainingRecording]) -> Model:
        return Inline().run(train_model, kept, method, options or {}, progress=progress)

    model = skipping_bad_files(run, gather_training_data(folders, read, outcome, progress), outcome.problems.extend)
    return _finish(model, out, outcome)


def adapt(
    model: Model | Path | str,
    folder: Path | str,
    out: Path | str | None = None,
    *,
    unsupervised: bool = False,
    options: Options | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Adapt a model to the individual, day or microphone in `folder`. The new model's `summary` says what was best.

    It is also saved to `out`, if given. `unsupervised` uses the audio without its labels.
    """
    base = model if isinstance(model, Model) else Model.load(model)
    labeller_class(base.method)
    _check_free(out, overwrite)
    outcome = Outcome()
    if unsupervised:
        with reading_one_repertoire(folder, read, outcome, progress) as workspace:
            found = [_without_labels(training_recording(workspace.project, one)) for one in usable(workspace)]
    else:
        found = gather_training_data(folder, read, outcome, progress)

    def run(kept: Sequence[TrainingRecording]) -> Model:
        return Inline().run(adapt_model, base, kept, not unsupervised, options or {}, progress=progress)

    return _finish(skipping_bad_files(run, found, outcome.problems.extend), out, outcome)


def _without_labels(recording: TrainingRecording) -> TrainingRecording:
    segments = sorted([*recording.segments, *(each.span for each in recording.syllables)])
    return replace(recording, syllables=(), rejected=(), checked=(), segments=tuple(segments))


def _is_foreign(path: Path) -> bool:
    try:
        Model.load(path)
    except BadFile:
        return path.exists()
    return False


def _check_free(out: Path | str | None, overwrite: bool) -> None:
    if out is not None and Path(out).is_dir():
        raise BadFile(out, "is a folder. Give the name of a file for the model.")
    if out is not None and not overwrite and _is_foreign(Path(out)):
        raise BadFile(out, "exists, and is not a model of this Ortolan. --overwrite replaces it and keeps a backup.")


def _finish(model: Model, out: Path | str | None, outcome: Outcome) -> Outcome:
    outcome.model = model
    outcome.notes[:0] = model_warnings(model)
    if out is not None:
        if _is_foreign(Path(out)):
            outcome.notes.append(f"The file that was replaced is kept as {back_up(Path(out))}.")
        model.save(out)
        outcome.files.append(Path(out))
    return outcome
