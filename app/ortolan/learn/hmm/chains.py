"""One left-to-right HMM a syllable type, with a diagonal Gaussian a state, all held in one set of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.gfcc import Frames

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

SCORED_AT_ONCE = 2**22
"""Frames times states."""


class Gaussians(NamedTuple):
    means: Floats
    variances: Floats

    def log_densities(self, frames: NDArray[Any]) -> NDArray[Any]:
        """(frames, Gaussians), in the precision of `frames`."""
        centre = self.means.mean(axis=0)  # the expanded square loses precision far from zero
        means, precisions = self.means - centre, 1 / self.variances
        constants = -0.5 * (means**2 * precisions + np.log(2 * np.pi * self.variances)).sum(axis=1)
        weights = np.vstack([(means * precisions).T, -0.5 * precisions.T, constants]).astype(frames.dtype)
        centred = frames - centre.astype(frames.dtype)
        return np.hstack([centred, np.square(centred), np.ones((len(frames), 1), frames.dtype)]) @ weights


@dataclass(frozen=True, eq=False)
class Chains:
    """A syllable enters at its type's first state, skips none, and leaves from the last."""

    sizes: Indices
    """The number of states of each type. The other arrays have a row for each state, type after type."""
    means: Floats
    variances: Floats
    stay: Floats
    """The probability of staying in a state for another frame."""

    @cached_property
    def firsts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def lengths(self) -> Floats:
        """The mean number of frames of each type."""
        return np.add.reduceat(1 / (1 - self.stay), self.firsts)

    def states(self, kind: int) -> slice:
        return slice(self.firsts[kind], self.firsts[kind] + self.sizes[kind])

    def gaussians(self, states: slice = slice(None)) -> Gaussians:
        return Gaussians(self.means[states], self.variances[states])

    def frame_scores(self, frames: Frames) -> Frames:
        """(frames, states): log density, plus the log probability of staying."""
        scores = self.gaussians().log_densities(frames)
        scores += np.log(self.stay).astype(np.float32)
        return scores

    @cached_property
    def passage_scores(self) -> Floats:
        """What a path through each type adds to its `frame_scores`, since it leaves every state exactly once."""
        return np.add.reduceat(np.log1p(-self.stay) - np.log(self.stay), self.firsts)

    def select(self, kinds: Sequence[int] | Indices) -> "Chains":
        states = np.concatenate([np.arange(len(self.stay))[self.states(kind)] for kind in kinds])
        return Chains(self.sizes[list(kinds)], self.means[states], self.variances[states], self.stay[states])

    def score(self, examples: Sequence[Frames]) -> Floats:
        """(examples, types): the log likelihood per frame of the best path through each type."""
        examples = [stretch(example, int(self.sizes.max())) for example in examples]
        lengths = np.array([len(example) for example in examples], np.intp)
        order = np.argsort(-lengths, kind="stable")
        batches = np.cumsum(lengths[order]) * len(self.stay) // SCORED_AT_ONCE
        scores = np.empty((len(examples), len(self.sizes)))
        for batch in np.unique(batches):
            rows = order[batches == batch]
            scores[rows] = self._best_paths(np.concatenate([examples[row] for row in rows]), lengths[rows])
        return (scores + self.passage_scores) / lengths[:, None]

    def _best_paths(self, frames: Frames, lengths: Indices) -> Frames:
        """Viterbi for many examples in step. They come longest first, so those still running are the top rows."""
        scores, starts = self.frame_scores(frames), np.cumsum(lengths) - lengths
        best = np.full((len(lengths), len(self.stay)), -np.inf, np.float32)
        best[:, self.firsts] = scores[starts][:, self.firsts]
        barrier = np.zeros(len(self.stay), np.float32)
        barrier[self.firsts] = -np.inf
        for time, running in enumerate(np.searchsorted(-lengths, -np.arange(1, lengths[0])).tolist(), 1):
            part = best[:running]
            np.maximum(part[:, 1:], part[:, :-1] + barrier[1:], out=part[:, 1:])
            part += scores[starts[:running] + time]
        return best[:, self.firsts + self.sizes - 1]


def join(parts: Sequence[Chains]) -> Chains:
    fields = ("sizes", "means", "variances", "stay")
    return Chains(*(np.concatenate([getattr(part, field) for part in parts]) for field in fields))


def stretch(frames: Frames, length: int) -> Frames:
    """At least `length` frames, by repeating some, so that a very short syllable can pass through every state."""
    return frames if len(frames) >= length else frames[np.arange(length) * len(frames) // length]
