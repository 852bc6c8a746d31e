"""`label`: a model's proposals for every recording in a folder, written as they come."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from ortolan import __version__
from ortolan.api.batch import reading, usable
from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllable_table import CONFIRMED, SyllableTable
from ortolan.core.syllables import State
from ortolan.features.export.exporting import make_item
from ortolan.features.labelling.prediction import Labelled, LabelRequest, label_recordings, request_for
from ortolan.features.labelling.result_cache import ResultCache
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.features.review.queue_file import QueueFile
from ortolan.io.export.writing import ExportItem, conflicts, up_to_date, write_annotations
from ortolan.io.formats.registry import writable_format
from ortolan.learn.model_file import Model
from ortolan.project.overlay import Derived, bounds, derive, offer_names, overlay
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import EXTRAS, KEY
from ortolan.project.storage.models import GENERAL
from ortolan.tasks.cluster import Cluster
from ortolan.tasks.pool import Runner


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
        options = format, overwrite, keep_segments, queue, scheduler
        label_into(workspace, usable(workspace), model, Path(out), outcome, progress, *options)
    return outcome


def label_into(
    workspace: Workspace,
    recordings: Sequence[Recording],
    model: Model,
    out: Path,
    outcome: Outcome,
    progress: Progress,
    format: str,
    overwrite: bool,
    keep_segments: bool = False,
    queue: Path | str | None = None,
    scheduler: str | None = None,
) -> None:
    """`label`, for some recordings of a folder that is already read."""
    project, under, shared_file = workspace.project, workspace.under, bool(writable_format(format).shared_name)
    with ExitStack() as stack:
        review = stack.enter_context(closing(QueueFile(Path(queue), overwrite, project))) if queue else None
        batch = _LabelBatch(project, model, keep_segments, bool(review))
        stamps = {one.path.removeprefix(under): batch.stamp(one) for one in recordings}
        if shared_file and not overwrite and (in_the_way := conflicts(format, stamps, out)):
            raise BadFile(in_the_way[0], "was not written by Ortolan, or was edited since. --overwrite replaces it.")
        current = set() if review else up_to_date(format, out, stamps)
        waiting = [one for one in recordings if one.path.removeprefix(under) not in current]
        outcome.up_to_date = len(current)
        frames = sum(one.info.frames for one in waiting)
        runner = stack.enter_context(Cluster(scheduler)) if scheduler else workspace.pool.unless_small(frames)
        cache = stack.enter_context(closing(ResultCache(out))) if review or shared_file else None

        def items() -> Generator[ExportItem]:
            for recording, result in batch.run(waiting, runner, cache, progress):
                if isinstance(result, BadFile):
                    outcome.problems.append(result)
                    continue
                path, derived = recording.path.removeprefix(under), derive(*result, project.vocabulary, {})
                table = batch.table(recording, derived)
                if review:
                    review.add(path, recording, table, None if keep_segments else derived)
                yield make_item(project, recording, table, under, stamps[path])

        labels = sorted({*model.types, *project.store.events.labels(project.tier)})
        keys = {name: key for name in labels if (key := project.setting(KEY, name))}
        with closing(items()) as stream:
            written = write_annotations(format, stream, out, labels=labels, keys=keys, overwrite=overwrite)
        outcome.add(written)
        outcome.notes += written.losses
        if review:
            outcome.add(review.write())


class _LabelBatch:
    def __init__(self, project: Project, model: Model, keep_segments: bool, for_queue: bool) -> None:
        self._project, self._model, self._keep_segments, self._for_queue = project, model, keep_segments, for_queue
        self._made_by = hashlib.sha256(model.data).hexdigest(), __version__, keep_segments

    def stamp(self, recording: Recording) -> str:
        """A digest of all that the recording's output depends on."""
        stored = self._project.stored(recording.id)
        # Earlier output inside the folder comes back as imported proposals, which the new ones replace.
        given = [
            each._replace(id=0, edit=0) for each in stored if self._keep_segments or each.state is not State.PROPOSED
        ]
        extras = self._project.setting(EXTRAS, recording.id) if given else None
        everything = self._made_by, recording.stamp, recording.checked, given, extras
        return hashlib.sha256(repr(everything).encode()).hexdigest()[:16]

    def run(
        self, recordings: Sequence[Recording], runner: Runner, cache: ResultCache | None, progress: Progress
    ) -> Iterator[tuple[Recording, Labelled | BadFile]]:
        stamps = {}
        for recording in recordings:
            stamps[recording.id] = stamp = f"{self.stamp(recording)} {self._for_queue}" if cache else ""
            if cache and (kept := cache.get(recording.path, stamp)):
                del stamps[recording.id]
                yield recording, kept
        requests = (self._request(self._project.recording(id_)) for id_ in stamps)
        for id_, result in label_recordings(runner, {GENERAL: self._model}, requests, len(stamps), progress):
            recording = self._project.recording(id_)
            if cache and isinstance(result, Labelled):
                cache.put(recording.path, stamps[id_], result)
            yield recording, result

    def table(self, recording: Recording, derived: Derived) -> SyllableTable:
        stored = self._project.stored(recording.id)
        if self._keep_segments:
            return stored.with_rows(offer_names(stored.rows.copy(), stored.rows["state"] < CONFIRMED, derived))
        return overlay(stored, recording.checked, derived, None)

    def _request(self, recording: Recording) -> LabelRequest:
        asked = request_for(self._project, recording)
        if self._keep_segments:
            rows = self._project.stored(recording.id).rows
            given = bounds(rows)[rows["state"] < CONFIRMED].tolist()
            return asked._replace(to_name=tuple(map(tuple, given)), within=None)
        # Where all is checked, the model's view matters only to the queue.
        return asked._replace(within=None) if recording.done and not self._for_queue else asked
