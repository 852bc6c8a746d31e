"""Gathering frames from lessons, in memory that does not grow with their number."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ortolan.core.progress import Progress
from ortolan.core.spans import Span, subtract, union
from ortolan.dsp.gfcc import Frames
from ortolan.learn.evaluation.splits import spread
from ortolan.learn.hmm.frontend import FrontEnd, Heard, Listener
from ortolan.learn.labeller import Lesson

BACKGROUND_RECORDINGS = 12
BACKGROUND_FRAMES = 60_000
LONGEST_STRETCH = 4000


@dataclass
class Examples:
    frames: list[Frames] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    lessons: list[int] = field(default_factory=list)
    """Which lesson each came from, in rising order."""
    unlabelled: list[Heard] = field(default_factory=list)
    """Checked stretches without a label."""
    rejected: list[Heard] = field(default_factory=list)

    def rotate(self, rotation: Frames) -> None:
        self.frames = [frames @ rotation for frames in self.frames]
        shift = np.float32(-np.linalg.slogdet(rotation)[1])  # a density changes with the volume
        for stretches in (self.unlabelled, self.rejected):
            stretches[:] = [Heard(one.frames @ rotation, one.loudness, one.silence_scores + shift) for one in stretches]


def gather(front_end: FrontEnd, lessons: Sequence[Lesson], most_per_type: int, progress: Progress) -> Examples:
    """Of a common type, the examples are spread evenly over all the lessons."""
    by_label = defaultdict(list)
    for index, lesson in enumerate(lessons):
        for syllable in lesson.syllables:
            by_label[syllable.label].append((index, syllable.span))
    wanted: dict[int, list[tuple[Span, str]]] = defaultdict(list)
    for label, places in by_label.items():
        for index, span in spread(places, most_per_type):
            wanted[index].append((span, label))
    checked = spread([index for index, lesson in enumerate(lessons) if lesson.checked], BACKGROUND_RECORDINGS)
    rejected = spread(
        [(index, span) for index, lesson in enumerate(lessons) for span in lesson.rejected], most_per_type
    )
    examples, indices = Examples(), sorted({*wanted, *checked, *(index for index, _ in rejected)})
    for done, index in enumerate(indices):
        progress("Reading the examples", done, len(indices))
        listener = Listener(front_end, lessons[index].sound)
        for span, label in sorted(wanted[index]):
            examples.frames.append(listener.example(span))
            examples.labels.append(label)
            examples.lessons.append(index)
        for start, stop in (listener.frame_range(span) for owner, span in rejected if owner == index):
            examples.rejected.append(listener.hear(start, min(stop, start + LONGEST_STRETCH // 10)))
        if index in checked:
            examples.unlabelled += _unlabelled(listener, lessons[index], BACKGROUND_FRAMES // len(checked))
    return examples


def _unlabelled(listener: Listener, lesson: Lesson, most_frames: int) -> list[Heard]:
    taken = union([*(syllable.span for syllable in lesson.syllables), *lesson.rejected])
    ranges = []
    for start_s, stop_s in (part for span in union(lesson.checked) for part in subtract(span, taken)):
        if min(stop_s, listener.count * listener.hop_s) - start_s >= listener.hop_s:
            start, stop = listener.frame_range((start_s, stop_s))
            ranges += [(first, min(first + LONGEST_STRETCH, stop)) for first in range(start, stop, LONGEST_STRETCH)]
    total = sum(stop - start for start, stop in ranges)
    return [listener.hear(*each) for each in spread(ranges, max(1, len(ranges) * most_frames // max(total, 1)))]
