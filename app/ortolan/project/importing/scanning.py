"""Bringing a project's list of recordings in line with the audio on disk. Labels follow their audio's content."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import PurePosixPath

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.io.audio.files import RawLayout, checksum, identify
from ortolan.io.audio.recording_time import TimeSource
from ortolan.io.read_ahead import read_ahead
from ortolan.project.importing.checksums import seeming_copies, take_checksums
from ortolan.project.importing.listing import Stat
from ortolan.project.project import Project
from ortolan.project.recordings import GONE, MISSING, FileFacts, Recording
from ortolan.project.settings import AUDIO_CHANGED

_BATCH_S = 0.2


class AudioScan:
    def __init__(self, project: Project, files: Mapping[str, Stat], under: str, layout: RawLayout | None) -> None:
        self._project, self._files, self._layout = project, files, layout
        self._known = {one.path: one for one in project.recordings(gone=True) if one.path.startswith(under)}
        self._orphans: dict[str, dict[int, Recording]] = defaultdict(dict)
        """Recordings whose content is no longer at their path, by fingerprint."""
        self._namesakes: dict[tuple[str, str], list[Recording]] = defaultdict(list)
        """The same by fingerprint and file name, adopted ones included, since a folder can hold thousands of copies."""
        self._elsewhere: dict[str, list[Recording]] = defaultdict(list)
        """Recordings outside `under`, by fingerprint. They may have left their paths too."""
        for one in project.recordings(gone=True):
            if one.path not in self._known:
                self._elsewhere[one.facts.sampled].append(one)
        self._unconverted = {one.facts.conversion_key: one for path, one in self._known.items() if path not in files}
        """Recordings that have left their paths, by what would stay the same in another format."""
        self._has_rec: dict[str, bool] = {}
        self._poll: Callable[[], None] = lambda: None
        self._batch: list[tuple[int | None, FileFacts]] = []
        self._batch_due = 0.0
        self.problems: list[BadFile] = []

    def run(self, progress: Progress, wait_for: set[str], on_first: Callable[[], None]) -> None:
        """Files in `wait_for` are still being written, and stay as they were.

        `on_first` is called as soon as a new project has a recording.
        """
        for path, recording in self._known.items():
            if path not in self._files:
                self._orphan(recording)
        wanted = [path for path in self._files if path not in wait_for and not self._unchanged(path)]
        # Known paths first, since content that left one of them may turn up at a new path.
        wanted.sort(key=lambda path: path not in self._known)
        replaced = []
        with closing(read_ahead(self._probe, wanted)) as probed:
            for done, (path, facts) in enumerate(probed):
                self._poll = partial(progress, "Reading recordings", done, len(wanted))
                self._poll()
                known = self._known.get(path)
                if isinstance(facts, BadFile):
                    self.problems.append(facts)
                    if known and known.problem != facts.cause:
                        self._put(known.id, known.facts._replace(problem=facts.cause))
                elif known is None:
                    self._put(*self._adopt(facts))
                    if done == 0 and not self._known:
                        on_first()
                elif facts.fingerprint == known.facts.sampled:
                    self._put(known.id, self._continued(known, facts))
                else:
                    self._orphan(known)
                    replaced.append(facts)
        self._settle(replaced)
        self._project.put_files(self._batch)
        present = (one for one in self._project.recordings() if one.path in self._files)
        take_checksums(self._project, seeming_copies(present), progress)

    def _unchanged(self, path: str) -> bool:
        known = self._known.get(path)
        if not known or known.problem or known.facts.info.time_source is TimeSource.UNKNOWN:
            return False
        return (known.facts.size, known.facts.modified_ns) == self._files[path]

    def _continued(self, known: Recording, facts: FileFacts) -> FileFacts:
        """The facts of a file that has a recording's fingerprint, with what was learned of it before."""
        old = known.facts
        if facts.info.time_source is TimeSource.FILE_DATE:  # A copy's date is that of the copying.
            facts = facts._replace(info=facts.info._replace(time=old.info.time))
        facts = facts._replace(fingerprint=old.fingerprint, checksum=old.checksum)
        if not old.checksum or (old.path, old.modified_ns) == (facts.path, facts.modified_ns):
            return facts
        try:
            now = checksum(self._project.folder / facts.path, self._poll)
        except BadFile as problem:
            self.problems.append(problem)
            return facts._replace(problem=problem.cause, modified_ns=old.modified_ns)
        if now == old.checksum:
            return facts
        self._mark_changed(known)
        return facts._replace(fingerprint=f"{old.sampled}+{now}", checksum=now)

    def _mark_changed(self, known: Recording) -> None:
        if known.checked or self._project.store.events.any_in(known.id):
            self._project.remember(AUDIO_CHANGED, True, known.id)

    def _may_have_rec(self, folder: str) -> bool:
        """One look at a folder spares a network drive several questions about each file."""
        if folder not in self._has_rec:
            self._has_rec[folder] = any((self._project.folder / folder).glob("*.[rR][eE][cC]"))
        return self._has_rec[folder]

    def _probe(self, path: str) -> FileFacts:
        info, fingerprint = identify(
            self._project.folder / path, self._layout, self._may_have_rec(path.rpartition("/")[0])
        )
        return FileFacts(path, *self._files[path], fingerprint, info)

    def _orphan(self, recording: Recording) -> None:
        self._orphans[recording.facts.sampled][recording.id] = recording
        self._namesakes[recording.facts.sampled, recording.name].append(recording)

    def _adopt(self, facts: FileFacts) -> tuple[int | None, FileFacts]:
        """The id of the recording that had this audio, if any. Among copies, that whose path ends most alike."""
        for one in self._elsewhere.pop(facts.fingerprint, ()):
            if not os.path.lexists(self._project.folder / one.path):
                self._orphan(one)
        if not (same := self._orphans.get(facts.fingerprint)):
            return self._adopt_converted(facts)
        parts = facts.path.split("/")
        alike = [one for one in self._namesakes.get((facts.fingerprint, parts[-1]), ()) if one.id in same]
        found = max(alike, key=lambda one: one.path.split("/")[-2:] == parts[-2:], default=next(iter(same.values())))
        return same.pop(found.id).id, self._continued(found, facts)

    def _adopt_converted(self, facts: FileFacts) -> tuple[int | None, FileFacts]:
        old = self._unconverted.pop(facts.conversion_key, None)
        if old is None or not self._orphans[old.facts.sampled].pop(old.id, None):
            return None, facts
        if facts.info.time_source is TimeSource.FILE_DATE:
            source = old.facts.info.time_source
            source = TimeSource.FILE_DATE if source is TimeSource.UNKNOWN else source
            facts = facts._replace(info=facts.info._replace(time=old.facts.info.time, time_source=source))
        return old.id, facts

    def _settle(self, replaced: list[FileFacts]) -> None:
        for adopted, facts in [self._adopt(facts) for facts in replaced]:
            known = self._known[facts.path]
            if adopted is None and known.id in self._orphans[known.facts.sampled]:
                del self._orphans[known.facts.sampled][known.id]
                self._mark_changed(known)
                adopted = known.id
            self._batch.append((adopted, facts))
        for orphan in (one for same in self._orphans.values() for one in same.values()):
            facts = orphan.facts._replace(problem=MISSING if self._project.has_work(orphan.id) else GONE)
            if orphan.path in self._files:  # Another recording has moved to its path.
                path = PurePosixPath(orphan.path)
                facts = facts._replace(path=str(path.with_stem(f"{path.stem} (replaced {orphan.id})")))
            if facts != orphan.facts:
                self._batch.append((orphan.id, facts))

    def _put(self, id_: int | None, facts: FileFacts) -> None:
        self._batch.append((id_, facts))
        if time.monotonic() >= self._batch_due:
            self._project.put_files(self._batch)
            self._batch, self._batch_due = [], time.monotonic() + _BATCH_S
