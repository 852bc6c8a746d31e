"""Whether a model has been shown enough of the background that it will meet."""

from collections.abc import Sequence

import numpy as np

from ortolan.core import spans
from ortolan.core.progress import Progress
from ortolan.core.proposals import Kind
from ortolan.core.sound import duration_s
from ortolan.learn.auto.training_data import ClippedRecording
from ortolan.learn.evaluation.splits import spread
from ortolan.learn.labeller import Labeller

ENOUGH_BACKGROUND_S = 60.0
ENOUGH_REJECTIONS = 10
STRETCH_S, STRETCHES = 10.0, 16
FEWEST_DOUBTS = 3


def needs_noise(labeller: Labeller, recordings: Sequence[ClippedRecording], progress: Progress) -> bool:
    """True if little background was checked, and a sample of the unchecked audio gives many poor guesses."""
    background_s = sum(spans.length(each.known) - spans.length(each.labelled) for each in recordings)
    if background_s > ENOUGH_BACKGROUND_S or sum(len(each.rejected) for each in recordings) >= ENOUGH_REJECTIONS:
        return False
    stretches = [
        (recording.sound, (start_s, start_s + STRETCH_S))
        for recording in recordings
        for first_s, stop_s in spans.subtract((0, duration_s(recording.sound)), recording.known)
        for start_s in np.arange(first_s, stop_s - STRETCH_S, STRETCH_S).tolist()
    ]
    good = poor = 0
    for done, (sound, stretch) in enumerate(spread(stretches, STRETCHES)):
        progress("Listening", done, STRETCHES)
        rows = labeller.propose(sound, stretch).rows
        rows = rows[np.isin(rows["kind"], (Kind.SYLLABLE, Kind.MARK))]
        likely = int(np.sum(rows["probabilities"][:, 0] > 0.7))
        good, poor = good + likely, poor + len(rows) - likely
    return poor >= max(FEWEST_DOUBTS, good / 4)
