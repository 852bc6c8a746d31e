"""`label`: a model's proposals for every recording in a folder, written as they come."""

from pathlib import Path

from ortolan.api.batch import reading, usable
from ortolan.core.progress import Progress, no_progress
from ortolan.features.labelling.batch import LabelBatch
from ortolan.features.labelling.fit import misfits, model_warnings
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.io.formats.registry import writable_format
from ortolan.learn.model_file import Model


def label(
    folder: Path | str,
    model: Model | Path | str,
    out: Path | str,
    *,
    format: str = "csv",
    keep_segments: bool = False,
    queue: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Write each recording's syllables under `out`. People's labels pass through unchanged.

    `keep_segments` names the given unlabelled segments instead of finding syllables. `queue` is a file for the review
    queue, and `scheduler` the address of a Dask cluster. A second run redoes only what a new model, changed audio or
    changed labels have outdated.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    writable_format(format)
    _ = model.labeller  # A model that cannot be used fails here, once, rather than for every file.
    outcome = Outcome()
    with reading(folder, read, outcome, progress, jobs) as workspace:
        batch = LabelBatch(model, Path(out), format, overwrite, keep_segments, queue, scheduler)
        fits = batch.run(
            workspace.project,
            workspace.pool,
            workspace.under,
            usable(workspace),
            outcome,
            progress,
            workspace.imports.unsaved,
        )
    outcome.notes[:0] = [*model_warnings(model), *misfits(fits)]
    return outcome
