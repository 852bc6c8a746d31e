"""Viterbi decoding of raw audio: silence, any syllable, silence, any syllable ... No order is preferred."""

import numpy as np

from ortolan.core.sound import Samples
from ortolan.dsp.gfcc import Frames
from ortolan.learn.hmm.chains import Chains, Floats, Gaussians, Indices
from ortolan.learn.hmm.front_end import Heard

SYLLABLE_COST = 20.0
"""Log likelihood that a syllable must gain over the background."""
STRANGE_COST = 25.0
"""The background may take any frame for this much less than the best state, as it must where syllables touch."""


def background_scores(background: Gaussians, heard: Heard) -> Samples:
    """The best of the learnt kinds of silence and noise, and of this recording's own silence."""
    if not len(background.means):
        return heard.silence_scores
    return np.maximum(background.log_densities(heard.frames).max(axis=1), heard.silence_scores)


def decode(chains: Chains, frames: Frames, background: Samples) -> Indices:
    """(syllables, 3): the first frame, the frame after the last, and the type."""
    scores = chains.frame_scores(frames)
    scores -= np.maximum(background, scores.max(axis=1) - STRANGE_COST)[:, None]
    return best_path(scores, chains.sizes, chains.passage_scores - SYLLABLE_COST)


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
