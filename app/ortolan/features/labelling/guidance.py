"""Where to go and what to do next."""

import numpy as np

from ortolan.core.edits import Place
from ortolan.core.wording import counted
from ortolan.features.review.versions import waiting
from ortolan.project.project import Project
from ortolan.project.settings import MODEL, OTHER_VERSIONS, PAUSES
from ortolan.project.views import Status, Views

SONGS_TO_START = 3


def next_doubt(project: Project, views: Views, order: list[int], start: Place | None, backwards: bool) -> Place | None:
    """The first doubtful syllable after `start`, going through the recordings in `order` and round again."""
    order = order[::-1] if backwards else order
    if start and start.recording in order:
        position = order.index(start.recording)
        order = [*order[position:], *order[: position + 1]]
    for step, recording in enumerate(order):
        if not views.summary(recording).doubts or project.recording(recording).problem:
            continue
        table = views.table(recording)
        wanted = table.doubtful
        if step == 0 and start and start.recording == recording:
            wanted = wanted & (table.onsets_s < start.span[0] if backwards else table.onsets_s > start.span[0])
        if len(found := np.flatnonzero(wanted)):
            return Place(recording, table[int(found[-1 if backwards else 0])].span)
    return None


def next_step(project: Project, views: Views) -> str:
    """One line of advice, from the summaries that are already worked out."""
    summaries = [summary for one in project.recordings() if (summary := views.known_summary(one.id))]
    if not summaries:
        return "open a folder of recordings."
    if any(waiting(project, int(id_)) for id_ in project.store.scopes(OTHER_VERSIONS, project.tier)):
        return "settle the differences between two people's labels, in Review."
    if all(summary.status is Status.DONE for summary in summaries):
        return "every recording is done. Export the labels, or add recordings and press Learn and label."
    if not project.setting(MODEL):
        done = sum(summary.status is Status.DONE and bool(summary.confirmed) for summary in summaries)
        if done >= SONGS_TO_START or any(project.setting(PAUSES, one.id) for one in project.recordings()):
            return "press Learn and label."
        if any(summary.status is Status.STARTED for summary in summaries):
            return "label every syllable of this song, then press Ctrl+Enter to mark it done."
        if done:
            return f"label {counted(SONGS_TO_START - done, 'more song')}."
        return f"label {SONGS_TO_START} songs: select a syllable and type a letter. Or suggest types, in Gallery."
    if doubts := sum(summary.doubts for summary in summaries):
        return f"press Tab to check {counted(doubts, 'doubtful syllable')}."
    if any(summary.status is Status.NEW for summary in summaries):
        return "some recordings have no proposals yet."
    if not any(summary.proposed for summary in summaries) and any(each.status is Status.SONGLESS for each in summaries):
        return "the model found nothing more. Look through the recordings without song, and label what it missed."
    return "no doubts are left. Export the labels."
