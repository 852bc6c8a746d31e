"""`label`: a model's proposals for every recording in a folder, written as they come."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from ortolan import __version__
from ortolan.api.batch import Outcome, ReadOptions, reading, usable
from ortolan.api.exporting import make_item
from ortolan.api.queue_file import QueueFile
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.sheet import CONFIRMED, Sheet
from ortolan.io.formats.registry import writable_format
from ortolan.io.writing import Item, conflicts, up_to_date, write_annotations
from ortolan.jobs.labelling import Request, label_recordings, request_for
from ortolan.jobs.pool import Inline, Runner
from ortolan.learn.model_file import Model
from ortolan.project.models import GENERAL
from ortolan.project.overlay import Derived, bounds, derive, offer_names, overlay
from ortolan.project.project import Project
from ortolan.project.recordings import Recording

_WORTH_WORKERS_FRAMES = 20_000_000
"""With less audio, starting processes takes longer than it saves."""


def label(
    folder: Path | str,
    model: Model | Path | str,
    out: Path | str,
    *,
    format: str = "csv",
    keep_segments: bool = False,
    queue: Path | str | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Outcome:
    """Write each recording's syllables under `out`. People's labels pass through unchanged.

    `keep_segments` names the given unlabelled segments instead of finding syllables. `queue` is a file for the review
    queue. A second run redoes only what a new model, changed audio or changed labels have outdated.
    """
    model = model if isinstance(model, Model) else Model.load(model)
    shared_file = bool(writable_format(format).shared_name)
    _ = model.labeller  # A model that cannot be used fails here, once, rather than for every file.
    out, outcome = Path(out), Outcome()
    review = QueueFile(Path(queue), overwrite) if queue else None
    with reading(folder, read, outcome, progress, jobs) as workspace:
        project, under, recordings = workspace.project, workspace.under, usable(workspace)
        made_by = hashlib.sha256(model.data + f"{__version__} {keep_segments}".encode()).hexdigest()
        stamps = {one.path.removeprefix(under): _stamp(project, one, made_by) for one in recordings}
        current = set() if review else up_to_date(format, out, stamps)
        waiting = [one for one in recordings if one.path.removeprefix(under) not in current]
        outcome.up_to_date = len(current)
        if shared_file and not overwrite and (in_the_way := conflicts(format, stamps, out)):
            raise BadFile(in_the_way[0], "was not written by Ortolan, or was edited since. --overwrite replaces it.")
        small = sum(one.info.frames for one in waiting) < _WORTH_WORKERS_FRAMES
        runner = Inline() if small or workspace.pool.jobs == 1 else workspace.pool

        def items() -> Iterator[Item]:
            labelled = _label_all(project, waiting, model, runner, keep_segments, bool(review), outcome, progress)
            for recording, sheet, derived in labelled:
                path = recording.path.removeprefix(under)
                if review and derived:
                    review.add(path, recording, sheet, derived)
                yield make_item(project, recording, sheet, under, stamps[path])

        own_labels = (name for (name,) in project.store.read("SELECT DISTINCT label FROM syllables WHERE label != ''"))
        labels = sorted({*model.types, *own_labels})
        outcome.add(write_annotations(format, items(), out, labels=labels, overwrite=overwrite))
        if review:
            outcome.add(review.write())
    return outcome


def _label_all(
    project: Project,
    recordings: Sequence[Recording],
    model: Model,
    runner: Runner,
    keep_segments: bool,
    for_queue: bool,
    outcome: Outcome,
    progress: Progress,
) -> Iterator[tuple[Recording, Sheet, Derived | None]]:
    def request(recording: Recording) -> Request:
        if keep_segments:
            rows = project.stored(recording.id).rows
            given = bounds(rows)[rows["state"] < CONFIRMED].tolist()
            return Request(recording.id, project.sound(recording.id), to_name=tuple(map(tuple, given)), within=None)
        asked = request_for(project, recording)
        # Where all is checked, the model's view matters only to the queue.
        return asked._replace(within=None) if recording.done and not for_queue else asked

    requests = map(request, recordings)
    for id_, result in label_recordings(runner, {GENERAL: model}, requests, len(recordings), progress):
        recording, stored = project.recording(id_), project.stored(id_)
        if isinstance(result, BadFile):
            outcome.problems.append(result)
            continue
        derived = derive(*result, project.vocabulary, {})
        if keep_segments:
            sheet = stored.with_rows(offer_names(stored.rows.copy(), stored.rows["state"] < CONFIRMED, derived))
        else:
            sheet = overlay(stored, recording.checked, derived, None)
        yield recording, sheet, derived


def _stamp(project: Project, recording: Recording, made_by: str) -> str:
    decisions = [each._replace(id=0) for each in project.stored(recording.id)]
    everything = made_by, recording.stamp, recording.checked, decisions, project.setting("extras", recording.id)
    return hashlib.sha256(repr(everything).encode()).hexdigest()[:16]
