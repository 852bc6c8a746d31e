"""Viterbi decoding of raw audio: silence, any syllable, silence, any syllable ... No order is preferred."""

import numpy as np

from ortolan.core.sound import Samples
from ortolan.dsp.gfcc import Frames
from ortolan.learn.hmm.chains import Chains, Floats, Gaussians, Indices
from ortolan.learn.hmm.frontend import LOUD, FrameBlock

SYLLABLE_COST = 20.0
"""Log likelihood that a syllable must gain over the background."""
NOVELTY_COST = 25.0
"""The background may take any frame for this much less than the best state, as it must where syllables touch."""
PROMISING_LEAD = 2.0
"""Of the best state over the background, in a frame that may belong to a syllable."""
LEAST_REACH = 25


def background_scores(background: Gaussians, block: FrameBlock) -> Samples:
    """The best of the learnt kinds of silence and noise, and of this recording's own silence."""
    if not len(background.means):
        return block.silence_scores
    return np.maximum(background.log_densities(block.frames).max(axis=1), block.silence_scores)


def decode(chains: Chains, frames: Frames, background: Samples) -> Indices:
    """(syllables, 3): the first frame, the frame after the last, and the type."""
    scores = chains.frame_scores(frames)
    best = scores.max(axis=1)
    # Most of a recording is silence. Only its edges are searched, as far in as a pause within a syllable could go.
    reach = max(LEAST_REACH, round(chains.lengths.max() / 2))
    promising = np.convolve(best - background > PROMISING_LEAD, np.ones(2 * reach + 1))
    kept = np.flatnonzero(promising[reach:-reach])
    scores = scores[kept] - np.maximum(background, best - NOVELTY_COST)[kept, None]
    scores[1:][np.diff(kept) > 1] = -np.inf
    found = best_path(scores, chains.sizes, chains.passage_scores - SYLLABLE_COST)
    return np.column_stack([kept[found[:, 0]], kept[found[:, 1] - 1] + 1, found[:, 2]])


def leftovers(block: FrameBlock, found: Indices, lengths: tuple[float, float]) -> Indices:
    """The frame ranges of the loud sounds between the syllables `found`, with a number of frames between `lengths`."""
    loud = block.loudness >= LOUD
    for start, stop in found:
        loud[max(start - 1, 0) : stop + 1] = False
    runs = np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2)
    sizes = runs[:, 1] - runs[:, 0]
    return runs[(lengths[0] <= sizes) & (sizes <= lengths[1])]


def best_path(scores: Frames, sizes: Indices, passage_scores: Floats) -> Indices:
    """As `decode`, from (frames, states) scores relative to the background's.

    A state is reached only from itself or the one before, so a step is one shifted maximum. hmmlearn's Viterbi tries
    every pair of states, which is a hundred times the work. Each chain has a gate in front, which holds the score of
    entering it from the background.
    """
    lasts = np.cumsum(sizes + 1) - 1
    gates = lasts - sizes
    lattice = np.zeros((len(scores) + 1, lasts[-1] + 1))
    lattice[0] = -np.inf
    for kind, (gate, last) in enumerate(zip(gates, lasts, strict=True)):
        lattice[1:, gate + 1 : last + 1] = scores[:, gate - kind : last - kind]
    resting, entries = 0.0, passage_scores
    lattice[0, gates] = entries
    endings, reached = [], np.empty(lattice.shape[1] - 1)
    rows = zip(lattice[:-1], lattice[:-1, 1:], lattice[:-1, :-1], lattice[1:], lattice[1:, 1:], strict=True)
    for time, (before, stayed, moved, now, states) in enumerate(rows):
        states += np.maximum(stayed, moved, out=reached)
        exits = before[lasts]
        kind = exits.argmax()
        if exits[kind] > resting:
            resting = exits[kind]
            entries = passage_scores + resting
            endings.append((time, kind))
        now[gates] = entries
    if lattice[-1, lasts].max() > resting:
        endings.append((len(scores), lattice[-1, lasts].argmax()))
    found, free_until, score = [], len(scores) + 1, lattice.item
    for stop, kind in reversed(endings):
        if stop < free_until:
            time, state, gate = stop, int(lasts[kind]), int(gates[kind])
            while state > gate:
                time -= 1
                state -= score(time, state - 1) > score(time, state)
            found.append((time, stop, kind))
            free_until = time
    return np.array(found[::-1], np.intp).reshape(-1, 3)
