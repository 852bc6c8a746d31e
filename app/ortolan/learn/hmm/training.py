"""Baum-Welch training of the syllable models."""

from collections.abc import Sequence

import numpy as np

from ortolan.core.progress import Progress
from ortolan.dsp.gfcc import Frames
from ortolan.learn.hmm.alignment import Alignment, Statistics, align, align_evenly
from ortolan.learn.hmm.chains import Chains, Floats, Indices

MOST_STATES = 15
FRAMES_PER_STATE = 1.4
"""In a type's shorter examples. The slack lets a faster singer through."""
POOLED_WEIGHT = 3.0
"""The variance pooled over all states counts as this many examples, so a type with one example has a sound one."""
LEAST_VARIANCE = 1e-4
MOST_ITERATIONS = 8
CONVERGED_GAIN = 0.1
"""Log likelihood per frame."""
DECORRELATION = 0.7


def fit_sizes(examples: Sequence[Frames], kinds: Indices, states: int | None) -> Indices:
    """The number of states for each type: never more than its usual example has frames."""
    lengths = np.array([len(example) for example in examples])
    by_type = [lengths[kinds == kind] for kind in np.unique(kinds)]
    if states:
        return np.array([min(states, int(np.median(each))) for each in by_type], np.intp)
    return np.array([np.quantile(each, 0.1) / FRAMES_PER_STATE for each in by_type], np.intp).clip(1, MOST_STATES)


def estimate(sizes: Indices, statistics: Statistics, pooled: Floats | None = None) -> Chains:
    """The M step. A state without frames gets finite values that mean nothing."""
    occupancy = np.maximum(statistics.occupancy, 1e-9)
    means = statistics.sums / occupancy[:, None]
    scatter, visits = statistics.scatter(means), statistics.visits[:, None]
    if pooled is None:
        # With one example a type, a state's few frames say little, so the spread of all frames has a say too.
        overall = (
            statistics.squares.sum(axis=0) / occupancy.sum() - (statistics.sums.sum(axis=0) / occupancy.sum()) ** 2
        )
        pooled = (scatter.sum(axis=0) + 0.2 * overall * len(means)) / occupancy.sum()
    variances = (visits * scatter / occupancy[:, None] + POOLED_WEIGHT * pooled) / (visits + POOLED_WEIGHT)
    stay = (1 - statistics.visits / occupancy).clip(0.05, 0.999)
    return Chains(sizes, means, np.maximum(variances, LEAST_VARIANCE), stay)


def baum_welch(
    start: Alignment, examples: Sequence[Frames], kinds: Indices, progress: Progress
) -> tuple[Chains, Alignment]:
    """The trained models, and the alignment that they were estimated from."""
    alignment, frame_count = start, sum(map(len, examples))
    for iteration in range(MOST_ITERATIONS):
        progress("Training the syllable models", iteration, MOST_ITERATIONS)
        previous, alignment = alignment, align(estimate(start.sizes, alignment.statistics()), examples, kinds)
        if alignment.log_likelihood - previous.log_likelihood < CONVERGED_GAIN * frame_count:
            break
    return estimate(start.sizes, alignment.statistics()), alignment


def decorrelate(sizes: Indices, examples: Sequence[Frames], kinds: Indices) -> tuple[Frames, Alignment]:
    """A matrix that weakens the correlations within states, and a first alignment of the frames that it gives."""
    chains = estimate(sizes, align_evenly(sizes, examples, kinds).statistics())
    alignment = align(chains, examples, kinds)
    residuals, scales = alignment.residuals(chains), np.sqrt(chains.variances.mean(axis=0))
    trust = DECORRELATION * len(residuals) / (len(residuals) + 5 * len(scales))
    correlations = (residuals / scales).T @ (residuals / scales) / len(residuals)
    values, vectors = np.linalg.eigh(trust * correlations + (1 - trust) * np.eye(len(scales)))
    # The symmetric root keeps each new feature as near as it can be to its old one.
    rotation = ((vectors / np.sqrt(values)) @ vectors.T / scales[:, None]).astype(np.float32)
    parts = [part._replace(frames=part.frames @ rotation) for part in alignment.parts]
    return rotation, Alignment(sizes, parts, -np.inf)
