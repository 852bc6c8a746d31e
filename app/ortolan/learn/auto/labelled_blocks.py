"""The blocks of a training recording, each with what people decided about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.spans import Span
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import PowerBlock, read_blocks
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.training_data import ClippedRecording

ANSWER_WEIGHT = 3.0
SOUNDS_PER_BLOCK = 12
OTHER_SOUND = 8
"""The longest, in typical lengths."""


class LabelledBlock(NamedTuple):
    block: PowerBlock
    bounds_s: Bounds
    kinds: NDArray[np.int16]
    weights: NDArray[np.float64]
    bands_hz: NDArray[np.float64]
    checked: tuple[Span, ...]
    rejected: tuple[Span, ...]

    @property
    def sung(self) -> tuple[Span, ...]:
        return spans.union(map(tuple, self.bounds_s.tolist()))

    @property
    def known(self) -> tuple[Span, ...]:
        return spans.union([*self.checked, *self.rejected, *self.sung])

    def other_sounds(self, frontend: Frontend) -> list[Floats]:
        """The loudest stretches that are known to hold no syllable, as power over the background."""
        block, longest_s = self.block, OTHER_SOUND * frontend.typical_s
        margin_s = frontend.typical_s / 2
        near_song = spans.union((start_s - margin_s, stop_s + margin_s) for start_s, stop_s in self.sung)
        shape, sounds = block.floor + np.median(block.floor), []
        for known in spans.intersect(block.own, self.known):
            for start_s, stop_s in spans.subtract(known, near_song):
                edges_s = np.linspace(start_s, stop_s, int((stop_s - start_s) / longest_s) + 2)
                for first, stop in pairwise(((edges_s - block.start_s) / block.hop_s).astype(int)):
                    sound = np.maximum(block.power[first:stop] - 2 * block.floor, 0) / shape
                    loud = np.flatnonzero(sound.mean(axis=1) > 1)
                    if len(loud) * block.hop_s > frontend.typical_s / 4:
                        sounds.append(sound[loud[0] : loud[-1] + 1])
        return sorted(sounds, key=np.sum)[-SOUNDS_PER_BLOCK:]


def labelled_blocks(recording: ClippedRecording, types: Sequence[str], frontend: Frontend) -> Iterator[LabelledBlock]:
    """Each block, cut down to the part of it about which something is known."""
    kinds = np.array([types.index(label) for label in recording.labels], np.int16)
    weights = np.where(recording.answers(), ANSWER_WEIGHT, 1.0)
    known, margin_s = recording.known, max(8 * frontend.typical_s, frontend.longest_s)
    for block in read_blocks(recording.sound, frontend, known, recording.cache):
        parts = spans.intersect(block.own, known)
        if not parts:
            continue
        first = max(int((parts[0][0] - margin_s - block.start_s) / block.hop_s), 0)
        stop = int((parts[-1][1] + margin_s - block.start_s) / block.hop_s) + 1
        cut = replace(block, start_s=block.start_s + first * block.hop_s, power=block.power[first:stop])
        near = (recording.bounds_s[:, 1] > block.own[0]) & (recording.bounds_s[:, 0] < block.own[1])
        own = (recording.bounds_s[near], kinds[near], weights[near], recording.bands_hz[near])
        yield LabelledBlock(cut, *own, recording.checked, recording.rejected)
