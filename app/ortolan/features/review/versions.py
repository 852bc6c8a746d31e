"""Sounds on which two people differ: finding the stored side of each, and settling it."""

import numpy as np

from ortolan.core.spans import overlap
from ortolan.core.syllables import OtherVersion, State, Syllable
from ortolan.features.compare.matching import same_bounds
from ortolan.project.editing.draft import Draft
from ortolan.project.overlay import compete, covers
from ortolan.project.project import Project
from ortolan.project.settings import OTHER_VERSIONS, REVIEWED

_SAME_SOUND = 0.5


def as_syllable(version: OtherVersion) -> Syllable:
    blank = version.state is State.UNLABELLED
    label = version.label * (version.state is State.CONFIRMED)
    return Syllable(*version.span, label, version.state, pinned=blank, band_hz=version.band_hz, channel=version.channel)


def rivals(project: Project, recording: int, version: OtherVersion) -> list[Syllable]:
    """What is stored for the same sound, the likeliest first."""
    (described, stored), theirs = project.snapshot(recording), as_syllable(version)
    near = [each for each in stored[stored.touching(version.span)] if compete(each, theirs, described.channel)]
    if version.state is State.REJECTED:  # It denies one sound, and not whatever else has come to lie there.
        found = [each for each in near if overlap(each.span, version.span) >= _SAME_SOUND]
    else:
        channel = described.channel
        found = [e for e in near if _same_place(e, theirs) or covers(e, theirs, channel) or covers(theirs, e, channel)]
    found.sort(key=lambda each: (not each.is_decision, -overlap(each.span, version.span), each.label != version.label))
    return found[:1] if version.state is State.REJECTED else found


def differs(project: Project, recording: int, version: OtherVersion) -> bool:
    """False once an edit made anywhere has brought the two sides together."""
    labelled = [each for each in rivals(project, recording, version) if each.state is State.CONFIRMED]
    if version.state is not State.CONFIRMED:
        return bool(labelled)
    return not any(each.label == version.label and _same_place(each, as_syllable(version)) for each in labelled)


def waiting(project: Project, recording: int) -> list[OtherVersion]:
    return [each for each in project.setting(OTHER_VERSIONS, recording) if differs(project, recording, each)]


def drop(draft: Draft, recording: int, version: OtherVersion) -> None:
    """With those that were made moot before, which would return if their sounds changed again."""
    kept = (each for each in waiting(draft.project, recording) if each != version)
    draft.set(OTHER_VERSIONS, tuple(kept), recording)


def take(draft: Draft, recording: int, version: OtherVersion) -> None:
    """Store the other version in place of this project's."""
    theirs, replaced = as_syllable(version), rivals(draft.project, recording, version)
    # Events that overlap on purpose are no rivals, so beyond the likeliest only those that it swallows go.
    swallowed = [each for each in replaced[1:] if theirs.onset_s <= each.middle_s <= theirs.offset_s]
    replaced = replaced[:1] + [each for each in swallowed if not (replaced and covers(replaced[0], each))]
    draft.remove(recording, replaced)
    if replaced:  # The user's own columns, and a box's frequencies, outlast a version that has none.
        theirs = theirs._replace(extra=replaced[0].extra, band_hz=theirs.band_hz or replaced[0].band_hz)
    draft.add(recording, theirs)
    draft.check(recording, [version.span], REVIEWED)
    drop(draft, recording, version)
    gone, left = {each.span for each in replaced}, draft.get(OTHER_VERSIONS, recording)
    draft.set(OTHER_VERSIONS, tuple(e for e in left if not (e.state is State.REJECTED and e.span in gone)), recording)


def _same_place(first: Syllable, second: Syllable) -> bool:
    return bool(same_bounds(np.array(first.span), np.array(second.span)))
