"""Putting the differences of a comparison into Review."""

from collections import defaultdict
from collections.abc import Iterator

from ortolan.core.edits import EditOrigin, EditRecord
from ortolan.core.syllable_table import STATES
from ortolan.core.syllables import OtherVersion
from ortolan.features.compare.comparison import Comparison
from ortolan.project.editing.draft import drafting
from ortolan.project.project import Project
from ortolan.project.settings import OTHER_VERSIONS

_UNKNOWN = EditRecord("", "", EditOrigin.IMPORTED)


def other_versions(comparison: Comparison, part: slice = slice(None)) -> Iterator[OtherVersion]:
    """The second person's side of the differences."""
    rows = comparison.differences.second[part]
    columns = (rows[name].tolist() for name in ("onset_s", "offset_s", "label", "state", "edit", "channel_number"))
    bands_hz = rows["band_hz"].astype(float).round(1).tolist()
    for onset_s, offset_s, label, state, edit, number, (low_hz, high_hz) in zip(*columns, bands_hz, strict=True):
        author, time, *_ = comparison.second_records.get(edit, _UNKNOWN)
        place = (low_hz, high_hz) if high_hz else None, number - 1 if number else None
        yield OtherVersion(
            onset_s, offset_s, comparison.types[label], STATES[state], author, time, comparison.second, *place
        )


def send_to_review(project: Project, comparison: Comparison) -> int:
    """Keep the second person's side of each difference, as one edit that changes no label. Returns how many are new.

    The project must be the comparison's first side.
    """
    differences, found, count = comparison.differences, defaultdict(list), 0
    for index, version in zip(differences.recordings.tolist(), other_versions(comparison), strict=True):
        found[differences.files[index]].append(version)
    with drafting(project, "Send differences to Review") as draft:
        for path, versions in found.items():
            if recording := project.recording_at(path):
                known = draft.get(OTHER_VERSIONS, recording.id)
                waiting = {(each.span, each.label) for each in known}
                new = [each for each in versions if (each.span, each.label) not in waiting]
                draft.set(OTHER_VERSIONS, (*known, *new), recording.id)
                count += len(new)
    return count
