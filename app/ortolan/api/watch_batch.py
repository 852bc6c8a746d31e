"""`watch`: `label`, again and again, for the recordings that arrive in a folder."""

from collections.abc import Callable
from pathlib import Path

from ortolan.api.batch import reading
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.features.labelling.batch import LabelBatch
from ortolan.features.labelling.fit import misfits, model_warnings
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.features.watch.arrivals import Arrivals
from ortolan.features.watch.batch import WatchedBatch
from ortolan.features.watch.loop import WatchLoop
from ortolan.io.audio.files import RawLayout
from ortolan.learn.model_file import Model
from ortolan.project.importing.listing import Stat
from ortolan.project.recordings import Recording
from ortolan.project.storage import location


def watch(
    folder: Path | str,
    model: Model | Path | str,
    out: Path | str,
    *,
    format: str = "csv",
    jobs: int | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> WatchLoop:
    """Label what is there, then each new recording once it is fully written. It yields each round, and never ends.

    A problem or a warning of drift is told once. `progress` is also called while it waits, and can cancel.
    """
    loaded = model if isinstance(model, Model) else Model.load(model)
    _ = loaded.labeller
    if not (given := Path(folder)).is_dir():
        raise BadFile(given, "is not a folder." if given.exists() else "does not exist.")
    watched, output = given.resolve(), Path(out).resolve()
    root = location.enclosing_project(watched) or watched
    batch, told = LabelBatch(loaded, output, format, overwrite), set[tuple[str, str]]()

    def label(wanted: set[str], is_read: Callable[[str, Stat], bool], outcome: Outcome) -> dict[str, Recording]:
        with reading(watched, read, outcome, progress, jobs, is_settled=is_read) as workspace:
            if recordings := [one for one in workspace.recordings() if one.usable and one.path in wanted]:
                fits = batch.run(
                    workspace.project,
                    workspace.pool,
                    workspace.under,
                    recordings,
                    outcome,
                    progress,
                    workspace.imports.unsaved,
                )
                untold = [(one, fit) for one, fit in fits if (one.individual, one.day) not in told]
                if warnings := misfits(untold):
                    told.update((one.individual, one.day) for one, _ in untold)
                outcome.notes[:0] = [*model_warnings(loaded), *warnings]
            return {one.path.removeprefix(workspace.under): one for one in recordings}

    arrivals = Arrivals(root, "" if root == watched else f"{watched.relative_to(root).as_posix()}/")
    layout = RawLayout(read.rate_hz, read.channels) if read.rate_hz and read.channels else None
    return WatchLoop(arrivals, lambda: layout, WatchedBatch(arrivals, output, format, label).take_in, progress)
