"""A model's proposals for many recordings, written as they come."""

import hashlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from ortolan import __version__
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.core.syllable_table import CONFIRMED
from ortolan.core.syllables import State
from ortolan.features.export.items import make_item, provenance
from ortolan.features.labelling.groups import GROUP_FRAMES
from ortolan.features.labelling.prediction import Labelled, LabelRequest, label_recordings, request_for
from ortolan.features.labelling.result_cache import ResultCache
from ortolan.features.outcome import Outcome
from ortolan.features.review.queue_file import QueueFile
from ortolan.io.export.writing import ExportItem, conflicts, up_to_date, write_annotations
from ortolan.io.formats.registry import writable_format
from ortolan.learn.fit import Fit
from ortolan.learn.model_file import Model
from ortolan.project.overlay import bounds, derive, offer_names, overlay, with_cutoff
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import CUTOFF, EXTRAS, KEY, SONG_GAP
from ortolan.project.storage.models import GENERAL
from ortolan.tasks.cluster import Cluster
from ortolan.tasks.pool import Pool, Runner


@dataclass(frozen=True)
class LabelBatch:
    """The arguments are those of `ortolan.label`."""

    model: Model
    out: Path
    format: str
    overwrite: bool
    keep_segments: bool = False
    queue: Path | str | None = None
    scheduler: str | None = None

    def run(
        self,
        project: Project,
        pool: Pool,
        under: str,
        recordings: Sequence[Recording],
        outcome: Outcome,
        progress: Progress,
        unsaved: Iterable[int] = (),
    ) -> list[tuple[Recording, Fit]]:
        """`under` is cut from the start of each path, and `unsaved` is the importer's. Returns how the model fits."""
        format, out, overwrite = self.format, self.out, self.overwrite
        shared_file = bool(writable_format(format).shared_name)
        cutoff, fits = project.setting(CUTOFF), []
        with ExitStack() as stack:
            review = (
                stack.enter_context(closing(QueueFile(Path(self.queue), overwrite, project))) if self.queue else None
            )
            made_by = hashlib.sha256(self.model.data).hexdigest(), __version__, self.keep_segments, cutoff
            stamps = {one.id: self._stamp(project, one, made_by) for one in recordings}
            by_path = {one.path.removeprefix(under): stamps[one.id] for one in recordings}
            if shared_file and not overwrite and (in_the_way := conflicts(format, by_path, out)):
                raise BadFile(
                    in_the_way[0], "was not written by Ortolan, or was edited since. --overwrite replaces it."
                )
            current = set() if review else up_to_date(format, out, by_path)
            waiting = {one.id: stamps[one.id] for one in recordings if one.path.removeprefix(under) not in current}
            outcome.up_to_date = len(current)
            frames = sum(project.recording(id_).info.frames for id_ in waiting)
            workers = stack.enter_context(closing(Pool(pool.jobs)))
            runner = stack.enter_context(Cluster(self.scheduler)) if self.scheduler else workers.unless_small(frames)
            cache = stack.enter_context(closing(ResultCache(out))) if review or shared_file else None

            def items() -> Generator[ExportItem]:
                for done, (recording, result) in enumerate(self._results(project, waiting, runner, cache, progress), 1):
                    if done == len(waiting):  # Their memory is then free for writing a long recording.
                        workers.close()
                    if isinstance(result, BadFile):
                        outcome.problems.append(result)
                        continue
                    derived, stored = derive(*result, project.vocabulary, {}), project.stored(recording.id)
                    if self.keep_segments:
                        table = stored.with_rows(
                            offer_names(stored.rows.copy(), stored.rows["state"] < CONFIRMED, derived)
                        )
                    else:
                        table = overlay(stored, recording.checked, derived, None, recording.channel)
                        fits.extend([] if recording.done else [(recording, Fit.of(result.found.rows))])
                    if review:
                        review.add(
                            recording.path.removeprefix(under),
                            recording,
                            table,
                            None if self.keep_segments else derived,
                        )
                    table = with_cutoff(table, cutoff, project.setting(SONG_GAP))
                    yield make_item(project, recording, table, under, stamps[recording.id])

            labels = sorted({*self.model.types, *project.store.events.labels(project.tier)})
            keys = {name: key for name in labels if (key := project.setting(KEY, name))}
            with closing(items()) as stream:
                source = provenance(project, under, unsaved)
                outcome.add(
                    write_annotations(
                        format, stream, out, labels=labels, keys=keys, overwrite=overwrite, provenance=source
                    )
                )
            if review:
                outcome.add(review.write())
        return fits

    def _stamp(self, project: Project, recording: Recording, made_by: object) -> str:
        """A digest of all that the recording's output depends on."""
        # Earlier output inside the folder comes back as imported proposals, which the new ones replace.
        kept = (each for each in project.stored(recording.id) if self.keep_segments or each.state is not State.PROPOSED)
        given = [each._replace(id=0, edit=0) for each in kept]
        extras = project.setting(EXTRAS, recording.id) if given else None
        everything = made_by, project.tier, recording.stamp, recording.audio_changed, recording.checked, given, extras
        return hashlib.sha256(repr(everything).encode()).hexdigest()[:16]

    def _results(
        self, project: Project, stamps: dict[int, str], runner: Runner, cache: ResultCache | None, progress: Progress
    ) -> Iterator[tuple[Recording, Labelled | BadFile]]:
        keys = {id_: f"{stamp} {bool(self.queue)}" for id_, stamp in stamps.items()}
        for recording in map(project.recording, stamps):
            if cache and (kept := cache.get(recording.path, keys[recording.id])):
                del keys[recording.id]
                yield recording, kept
        requests = (self._request(project, project.recording(id_)) for id_ in keys)
        for id_, result in label_recordings(runner, {GENERAL: self.model}, requests, len(keys), progress, GROUP_FRAMES):
            if cache and isinstance(result, Labelled):
                cache.put(project.recording(id_).path, keys[id_], result)
            yield project.recording(id_), result

    def _request(self, project: Project, recording: Recording) -> LabelRequest:
        asked = request_for(project, recording)
        if self.keep_segments:
            rows = project.stored(recording.id).rows
            given = bounds(rows)[rows["state"] < CONFIRMED].tolist()
            return asked._replace(to_name=tuple(map(tuple, given)), within=None)
        # Where all is checked, the model's view matters only to the queue.
        return asked._replace(within=None) if recording.done and not self.queue else asked
