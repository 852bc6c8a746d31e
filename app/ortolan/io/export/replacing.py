"""Whether an export may take the place of an earlier one: only if no decision would then be nowhere."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ortolan.core import spans
from ortolan.core.errors import BadFile
from ortolan.core.syllables import State, Syllable
from ortolan.core.wording import counted
from ortolan.io.export.manifest_entries import ManifestEntry, Record
from ortolan.io.export.own_files import NOT_OURS, Obstacle, OutputFolder
from ortolan.io.formats.base import Choices
from ortolan.io.importing.reading import Catalogue, read_annotation_file
from ortolan.io.importing.states import EXACT, match_bounds


class Provenance(NamedTuple):
    """Where an export's rows come from."""

    state: str = ""
    """The state of the project that holds their decisions."""
    has_been: Callable[[str], bool] = lambda state: False
    """Whether that project went through a state, and so has all the decisions of that time or changed them itself."""
    fingerprints: Mapping[str, str] = {}
    """Of the audio, by each item's path."""
    unsaved: frozenset[str] = frozenset()
    """The paths with decisions that the project lacks. Their files must not pass for its own."""


NO_PROJECT = Provenance()


def obstacle(
    folder: OutputFolder, file: Path, records: Sequence[Record], provenance: Provenance, rate_hz: float
) -> Obstacle | None:
    """What stands against replacing `file` with these `records`, or against removing it if there are none."""
    if not os.path.lexists(file):
        return None
    if (earlier := folder.own_entry(file)) is None:
        return NOT_OURS
    by_key = {(record.path, record.tier): record for record in records}
    known, lost = provenance.has_been(earlier.state), 0
    paths = {record.path for record in records}
    wants_backup = any(old.name and old.path not in paths for old in earlier.records)  # A file for many loses some.
    try:
        for old in _with_all_rows(file, earlier, known, rate_hz):
            new = by_key.get((old.path, old.tier))
            same_audio = not (new and new.audio and old.audio and new.audio != old.audio)
            if not old.may_hold_decisions or known:
                wants_backup |= old.may_hold_decisions and not same_audio
                continue
            before, after = _decisions(file, old), _decisions(file, new) if new else []
            gone = _not_among(before, after) if same_audio else before
            unchecked = any(spans.subtract(span, (new and new.checked) or ()) for span in old.checked or ())
            if not gone and (not unchecked or (new and new.checked is None)):
                continue
            # Files without a project are corrected and converted again. The version before is then kept as a backup.
            decided = spans.union(each.span for each in after)
            corrected = 2 * sum(bool(spans.intersect(each.span, decided)) for each in before) > len(before)
            if not earlier.state and same_audio and (corrected or (new is None and wants_backup)):
                wants_backup = True
            else:
                lost += len(gone) or 1
    except BadFile:
        return NOT_OURS
    if lost:
        return Obstacle(f"it holds {counted(lost, 'decision')} that this export lacks")
    return Obstacle() if wants_backup else None


def _with_all_rows(file: Path, entry: ManifestEntry, known: bool, rate_hz: float) -> Sequence[Record]:
    """A manifest of Ortolan 0.1 lists no confirmed rows, so they are read from the file."""
    if known or all(record.complete for record in entry.records):
        return entry.records
    read = read_annotation_file(file, Catalogue(file.parent, {}), Choices(rate_hz=rate_hz), picked=True)
    found = read.unpaired if read else {}
    only = next(iter(found.values())) if len(found) == len(entry.records) == 1 else None
    if len(found) != len(entry.records) or not (only or all(record.name in found for record in entry.records)):
        raise BadFile(file, "is not as its manifest says")
    return [record.with_rows((only or found[record.name]).syllables) for record in entry.records]


def _decisions(file: Path, record: Record) -> list[Syllable]:
    confirmed = [each for each in record.rows(file) if each.state is State.CONFIRMED]
    drawn = [Syllable(onset_s, offset_s) for onset_s, offset_s in record.pinned]
    return sorted([*confirmed, *record.rejected, *drawn], key=lambda each: each.span)


def _not_among(before: Sequence[Syllable], after: Sequence[Syllable]) -> list[Syllable]:
    """Bounds that were drawn without a label live on in a labelled row."""
    pairs = zip(before, match_bounds(before, after, EXACT), strict=True)
    return [
        old
        for old, new in pairs
        if new is None or (old.state is not State.UNLABELLED and (old.label, old.state) != (new.label, new.state))
    ]
