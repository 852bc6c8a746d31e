"""How much work goes into a training: all that a model needs, or little enough to repeat it for held-out songs."""

from typing import NamedTuple


class Effort(NamedTuple):
    copied_frames: int
    """Frames of the front end in all the detector's copies of the songs together."""
    updates: tuple[int, int]
    """Of the detector: the fewest and the most. Between them there is one for every two syllables."""
    copies: tuple[int, int]
    """Of each song, for the scorer: varied like other renditions, and disturbed."""
    screening_copies: int
    centres: tuple[int, int]
    """Of a kernel: the fewest and the most."""
    folds: int
    """For the scorer's calibration."""


FULL = Effort(copied_frames=140_000, updates=(200, 500), copies=(4, 5), screening_copies=1, centres=(400, 800), folds=4)
QUICK = Effort(copied_frames=70_000, updates=(140, 140), copies=(1, 0), screening_copies=0, centres=(200, 300), folds=2)
"""Most copies prepare a model for other days and places, which songs held out of the same project seldom need."""
