"""Gathering frames from training recordings, in memory that does not grow with their number."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ortolan.core.progress import Progress
from ortolan.core.spans import Span, subtract, union
from ortolan.dsp.gfcc import Frames
from ortolan.learn.evaluation.splits import spread
from ortolan.learn.hmm.frontend import FrameBlock, FrameReader, GfccFrontend
from ortolan.learn.labeller import TrainingRecording

BACKGROUND_RECORDINGS = 12
BACKGROUND_FRAMES = 60_000
LONGEST_STRETCH = 4000


@dataclass
class FrameExamples:
    frames: list[Frames] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    recordings: list[int] = field(default_factory=list)
    """Which training recording each came from, in rising order."""
    unlabelled: list[FrameBlock] = field(default_factory=list)
    """Checked stretches without a label."""
    rejected: list[FrameBlock] = field(default_factory=list)

    def rotate(self, rotation: Frames) -> None:
        self.frames = [frames @ rotation for frames in self.frames]
        shift = np.float32(-np.linalg.slogdet(rotation)[1])  # a density changes with the volume
        for stretches in (self.unlabelled, self.rejected):
            stretches[:] = [
                FrameBlock(one.frames @ rotation, one.loudness, one.silence_scores + shift) for one in stretches
            ]


def gather(
    frontend: GfccFrontend, training_data: Sequence[TrainingRecording], most_per_type: int, progress: Progress
) -> FrameExamples:
    """Of a common type, the examples are spread evenly over all the training recordings."""
    by_label = defaultdict(list)
    for index, recording in enumerate(training_data):
        for syllable in recording.syllables:
            by_label[syllable.label].append((index, syllable.span))
    wanted: dict[int, list[tuple[Span, str]]] = defaultdict(list)
    for label, places in by_label.items():
        for index, span in spread(places, most_per_type):
            wanted[index].append((span, label))
    checked = spread(
        [index for index, recording in enumerate(training_data) if recording.checked], BACKGROUND_RECORDINGS
    )
    rejected = spread(
        [(index, span) for index, recording in enumerate(training_data) for span in recording.rejected], most_per_type
    )
    examples, indices = FrameExamples(), sorted({*wanted, *checked, *(index for index, _ in rejected)})
    for done, index in enumerate(indices):
        progress("Reading the examples", done, len(indices))
        reader = FrameReader(frontend, training_data[index].sound)
        for span, label in sorted(wanted[index]):
            examples.frames.append(reader.example(span))
            examples.labels.append(label)
            examples.recordings.append(index)
        for start, stop in (reader.frame_range(span) for owner, span in rejected if owner == index):
            examples.rejected.append(reader.read(start, min(stop, start + LONGEST_STRETCH // 10)))
        if index in checked:
            examples.unlabelled += _unlabelled(reader, training_data[index], BACKGROUND_FRAMES // len(checked))
    return examples


def _unlabelled(reader: FrameReader, recording: TrainingRecording, most_frames: int) -> list[FrameBlock]:
    taken = union([*(syllable.span for syllable in recording.syllables), *recording.rejected])
    ranges = []
    for start_s, stop_s in (part for span in union(recording.checked) for part in subtract(span, taken)):
        if min(stop_s, reader.count * reader.hop_s) - start_s >= reader.hop_s:
            start, stop = reader.frame_range((start_s, stop_s))
            ranges += [(first, min(first + LONGEST_STRETCH, stop)) for first in range(start, stop, LONGEST_STRETCH)]
    total = sum(stop - start for start, stop in ranges)
    return [reader.read(*each) for each in spread(ranges, max(1, len(ranges) * most_frames // max(total, 1)))]
