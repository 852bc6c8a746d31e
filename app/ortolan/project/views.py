"""Each recording as the user sees it, with its counts, kept up to date."""

from collections import Counter, OrderedDict
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ortolan.core.edits import SYLLABLES, Change, Topic
from ortolan.core.spans import Span
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, REJECTED, UNLABELLED, Rows, SyllableTable
from ortolan.dsp.segmentation import Segmentation
from ortolan.project.overlay import Derived, cut_afresh, derive, overlay, segment_rows, with_cutoff, within
from ortolan.project.partial_overlay import Overlaid, find_breaks, revise
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import AUTOMATIC_SEGMENTATION, CUTOFF, IMPORTED, RENAMES, SEGMENTATION, SONG_GAP
from ortolan.project.storage.models import StoredProposals, present_names

_KEEP_SEGMENTS_OF = 200
_KEEP_DERIVED_OF = 8
LONG_FROM = 5000
"""With so many proposals, an edit overlays only the stretch around it again."""


class Status(StrEnum):
    NEW = "new"
    STARTED = "started"
    PROPOSED = "proposed"
    SONGLESS = "no song"
    DONE = "done"
    EXCLUDED = "excluded"
    UNREADABLE = "unreadable"


class Summary(NamedTuple):
    status: Status
    confirmed: Counter[str]
    proposed: Counter[str]
    doubts: int

    @property
    def songless(self) -> bool:
        return self.status in (Status.SONGLESS, Status.DONE) and not (self.confirmed or self.proposed)


def automatic_segmentation(project: Project, recording: int) -> Segmentation | None:
    return project.setting(AUTOMATIC_SEGMENTATION, recording) or project.setting(AUTOMATIC_SEGMENTATION)


class Views:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tables: dict[int, dict[bool, SyllableTable]] = {}
        """By recording, and by whether rejections are in it."""
        self._long: Overlaid | None = None
        self._derived: OrderedDict[int, Derived] = OrderedDict()
        self._segments: OrderedDict[int, tuple[object, Rows]] = OrderedDict()
        self._summaries: dict[int, Summary] = {}
        self._outdated = {recording.id for recording in project.recordings()}
        self._confirmed: Counter[str] = Counter()
        self._proposed: Counter[str] = Counter()
        self._tiers = {project.tier: self}
        project.invalidators.append(self._forget)

    def on_tier(self, tier: int) -> "Views":
        with self._project.store.unchanging():
            if tier not in self._tiers:
                other = self._tiers[tier] = Views(self._project.on_tier(tier))
                other._tiers = self._tiers
            return self._tiers[tier]

    def table(self, recording: int, rejections: bool = False) -> SyllableTable:
        if (known := self._tables.get(recording, {}).get(rejections)) is not None:
            return known  # So that the window draws on while a large edit is made.
        with self._project.store.unchanging():
            if recording not in self._tables:
                self._tables[recording] = {True: self._cut_off(self._overlay(recording))}
            tables = self._tables[recording]
            if rejections not in tables:
                rejected = tables[True].rows["state"] == REJECTED
                tables[False] = tables[True].where(~rejected) if rejected.any() else tables[True]
            return tables[rejections]

    def snapshot(self, recording: int) -> tuple[Recording, SyllableTable]:
        """A recording and its table with the rejections, as they were at one moment."""
        with self._project.store.unchanging():
            return self._project.recording(recording), self.table(recording, rejections=True)

    def table_with(self, recording: int, segments: list[Span]) -> SyllableTable:
        """As it would look, rejections included, if it were segmented afresh into these."""
        with self._project.store.unchanging():
            one, stored = self._project.snapshot(recording)
            kept = stored.where(~cut_afresh(stored, one.checked))
            return self._cut_off(
                overlay(kept, one.checked, self.derived(recording), segment_rows(segments), one.channel)
            )

    def derived(self, recording: int) -> Derived | None:
        """All that the model said, also where decisions cover it. None if it has not heard this audio."""
        with self._project.store.unchanging():
            if recording not in self._derived:
                project = self._project
                block = project.models.block(recording)
                if block is None or block.stamp != project.recording(recording).stamp:
                    return None
                names = present_names(project.models.records[block.model], project.setting(RENAMES))
                self._derived[recording] = derive(block.found, block.named, project.vocabulary, names)
                if len(self._derived) > _KEEP_DERIVED_OF:
                    self._derived.popitem(last=False)
            return self._derived[recording]

    def put_proposals(self, recording: int, block: StoredProposals) -> None:
        with self._project.changing():
            if block.model in self._project.models.records:
                self._project.models.put_block(recording, block)
                self._project.announce(Change(Topic.DERIVED, frozenset([recording])))

    def segmentation(self, recording: int) -> Segmentation | None:
        """The settings that apply; None until a threshold has been chosen."""
        shared = self._project.setting(SEGMENTATION) or automatic_segmentation(self._project, recording)
        return self._project.recording(recording).segmentation or shared

    def shows_segments(self, recording: int) -> bool:
        """Proposals and imported segments take their place, and other tiers have none, unless the user asks."""
        described = self._project.recording(recording)
        if described.done or described.problem:
            return False
        if described.segmentation or self._project.tier != SYLLABLES:
            return bool(described.segmentation)
        stored = self._project.stored(recording)
        imported = ~stored.decided & ~within(stored.rows, described.checked)
        if len(stored) and self._project.setting(IMPORTED, recording) and not self._project.setting(SEGMENTATION):
            return False
        return not imported.any() and self.derived(recording) is None

    def lacks_segments(self, recording: int) -> bool:
        with self._project.store.unchanging():
            known = self._segments.get(recording, (None,))[0]
            return self.shows_segments(recording) and known != self._segments_key(recording)

    def put_segments(self, recording: int, stamp: str, settings: Segmentation, segments: list[Span]) -> None:
        with self._project.changing():
            self._segments.pop(recording, None)
            self._segments[recording] = (stamp, settings), segment_rows(segments)
            if len(self._segments) > _KEEP_SEGMENTS_OF:
                self._tables.pop(self._segments.popitem(last=False)[0], None)
            self._project.announce(Change(Topic.DERIVED, frozenset([recording])))

    def summary(self, recording: int) -> Summary:
        with self._project.store.unchanging():
            if recording in self._outdated:
                new = self._summarise(recording)
                if old := self._summaries.get(recording):
                    self._confirmed.subtract(old.confirmed)
                    self._proposed.subtract(old.proposed)
                self._confirmed.update(new.confirmed)
                self._proposed.update(new.proposed)
                self._summaries[recording] = new
                self._outdated.discard(recording)
            return self._summaries[recording]

    def known_summary(self, recording: int) -> Summary | None:
        """The latest that was worked out, at no cost."""
        return self._summaries.get(recording)

    def outdated(self) -> list[int]:
        """The recordings whose summaries need working out."""
        with self._project.store.unchanging():
            return list(self._outdated)

    def known_counts(self) -> tuple[Counter[str], Counter[str]]:
        """Confirmed and proposed syllables by type, over the known summaries."""
        with self._project.store.unchanging():
            return +self._confirmed, +self._proposed

    def _overlay(self, recording: int) -> SyllableTable:
        described, stored = self._project.snapshot(recording)
        checked, channel = described.checked, described.channel
        derived, (key, segments) = self.derived(recording), self._segments.get(recording, (None, None))
        if segments is not None and key == self._segments_key(recording) and self.shows_segments(recording):
            return overlay(stored, checked, derived, segments, channel)
        if self._long and self._long.derived is derived:
            table = revise(self._long, stored, checked)
        else:
            table = overlay(stored, checked, derived, None, channel)
        if derived and len(derived.found) >= LONG_FROM:
            breaks = self._long.breaks if self._long and self._long.derived is derived else find_breaks(derived.found)
            self._long = Overlaid(table, stored, checked, derived, channel, breaks)
        return table

    def _cut_off(self, table: SyllableTable) -> SyllableTable:
        return with_cutoff(table, self._project.setting(CUTOFF), self._project.setting(SONG_GAP))

    def _segments_key(self, recording: int) -> object:
        settings = self.segmentation(recording)
        return self._project.recording(recording).stamp, settings

    def _summarise(self, recording: int) -> Summary:
        described = self._project.recording(recording)
        if described.excluded:
            return Summary(Status.EXCLUDED, Counter(), Counter(), 0)
        table = self.table(recording, rejections=True)
        names, states = self._project.vocabulary.names, table.rows["state"]
        by_state = np.bincount(table.rows["label"] * 4 + states, minlength=4 * len(names)).reshape(-1, 4)
        confirmed, proposed = (
            Counter({names[code]: count for code, count in enumerate(by_state[:, state].tolist()) if count})
            for state in (CONFIRMED, PROPOSED)
        )
        if described.problem:
            status = Status.UNREADABLE
        elif described.done:
            status = Status.DONE
        elif confirmed or described.checked:
            status = Status.STARTED
        elif proposed:
            status = Status.PROPOSED
        else:
            heard = self.derived(recording) is not None and not (states == UNLABELLED).any()
            status = Status.SONGLESS if heard else Status.NEW
        return Summary(status, confirmed, proposed, int(table.doubtful.sum()))

    def _forget(self, change: Change) -> None:
        ids = change.recordings if change.recordings is not None else {one.id for one in self._project.recordings()}
        self._outdated |= ids
        for id_ in ids:
            self._tables.pop(id_, None)
            if change.topics & (Topic.DERIVED | Topic.RECORDINGS):
                self._derived.pop(id_, None)
