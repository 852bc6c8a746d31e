"""The E step of Baum-Welch, shared by training and adaptation: which state each frame of an example belongs to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ortolan.dsp.gfcc import Frames
from ortolan.learn.hmm.chains import Chains, Floats, Indices, stretch


class Statistics(NamedTuple):
    """All that re-estimation needs to know of the data, with a row for each state."""

    visits: Floats
    """Examples that passed through."""
    occupancy: Floats
    """Expected frames."""
    sums: Floats
    squares: Floats

    def plus(self, other: "Statistics") -> "Statistics":
        return Statistics(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def of(self, states: slice) -> "Statistics":
        return Statistics(*(values[states] for values in self))

    def scatter(self, means: Floats) -> Floats:
        """The summed squared distance of each state's frames from a mean."""
        return np.maximum(self.squares - 2 * means * self.sums + self.occupancy[:, None] * means**2, 0)


class _Part(NamedTuple):
    """The examples of one type, end to end."""

    kind: int
    rows: Indices
    lengths: Indices
    frames: Floats
    posteriors: Floats


@dataclass(frozen=True, eq=False)
class Alignment:
    sizes: Indices
    parts: list[_Part]
    log_likelihood: float

    def statistics(self, weights: Floats | None = None) -> Statistics:
        """With `weights`, each example counts that much: 0 holds it out."""
        count, width = int(self.sizes.sum()), self.parts[0].frames.shape[1]
        total = Statistics(np.zeros(count), np.zeros(count), np.zeros((count, width)), np.zeros((count, width)))
        ends = np.cumsum(self.sizes)
        for kind, rows, lengths, frames, posteriors in self.parts:
            states = slice(ends[kind] - self.sizes[kind], ends[kind])
            shares = np.ones(len(rows)) if weights is None else weights[rows]
            weighted = posteriors.T * np.repeat(shares, lengths)
            total.visits[states], total.occupancy[states] = shares.sum(), weighted.sum(axis=1)
            total.sums[states], total.squares[states] = weighted @ frames, weighted @ frames**2
        return total

    def residuals(self, chains: Chains) -> Floats:
        """Each frame less the mean of its likeliest state."""
        means = [chains.means[chains.states(part.kind)][part.posteriors.argmax(axis=1)] for part in self.parts]
        return np.concatenate([part.frames for part in self.parts]) - np.concatenate(means)


def align_evenly(sizes: Indices, examples: Sequence[Frames], kinds: Indices) -> Alignment:
    """Every state gets an equal share of each example: where training starts."""
    parts = []
    for kind, rows, lengths, frames in _by_type(sizes, examples, kinds):
        states = np.concatenate([np.arange(length) * sizes[kind] // length for length in lengths])
        parts.append(_Part(kind, rows, lengths, frames, np.eye(sizes[kind])[states]))
    return Alignment(sizes, parts, -np.inf)


def align(chains: Chains, examples: Sequence[Frames], kinds: Indices) -> Alignment:
    """Forward-backward for each example through the chain of its type."""
    parts, total = [], 0.0
    for kind, rows, lengths, frames in _by_type(chains.sizes, examples, kinds):
        states = chains.states(kind)
        densities = chains.gaussians(states).log_densities(frames)
        log_likelihood, posteriors = _forward_backward(densities, lengths, chains.stay[states])
        parts.append(_Part(kind, rows, lengths, frames, posteriors))
        total += log_likelihood
    return Alignment(chains.sizes, parts, total)


def _by_type(
    sizes: Indices, examples: Sequence[Frames], kinds: Indices
) -> Iterator[tuple[int, Indices, Indices, Floats]]:
    for kind in np.unique(kinds).tolist():
        rows = np.flatnonzero(kinds == kind)
        chosen = [stretch(examples[row], sizes[kind]) for row in rows.tolist()]
        yield kind, rows, np.array([len(each) for each in chosen]), np.concatenate(chosen, dtype=np.float64)


def _forward_backward(densities: Floats, lengths: Indices, stay: Floats) -> tuple[float, Floats]:
    """The log likelihood of all examples, and the state posteriors of their frames.

    hmmlearn lets a sequence end in any state. So each example is followed by a marker frame, which only an extra
    state after the last can emit. That state leads back to the first, and all examples go through in one call.
    """
    size = len(stay)
    real = np.ones(len(densities) + len(lengths), bool)
    real[np.cumsum(lengths + 1) - 1] = False
    lattice = np.full((len(real), size + 1), -np.inf)
    lattice[real, :size], lattice[~real, size] = densities, 0.0
    model = _lattice_hmm()(size + 1)
    model.startprob_ = np.eye(size + 1)[0]
    model.transmat_ = np.diag([*stay, 0.0]) + np.roll(np.diag([*(1 - stay), 1.0]), 1, axis=1)
    # hmmlearn accepts only finite observations, so it is given frame numbers.
    model.lattice = lattice
    log_likelihood, posteriors = model.score_samples(np.arange(len(lattice))[:, None])
    return log_likelihood, posteriors[real, :size]


@cache
def _lattice_hmm() -> Any:
    from hmmlearn.base import BaseHMM

    class LatticeHmm(BaseHMM):
        lattice: Floats

        def _compute_log_likelihood(self, frame_numbers: Indices) -> Floats:
            return self.lattice[frame_numbers[:, 0]]

    return LatticeHmm
