"""A small temporal convolutional network (Lea et al. 2017) in plain NumPy, which trains in about a second."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from ortolan.dsp.bands import Floats

WIDTH, CHANNELS = 64, 32
DILATIONS = (1, 3, 8, 20)
INSIDE, ONSET, OFFSET = range(3)
LEARNING_RATE, WEIGHT_DECAY = 0.012, 0.1


class Batch(NamedTuple):
    inputs: Floats
    """(frames, features)"""
    targets: Floats
    """INSIDE, ONSET and OFFSET (frames, 3), from 0 to 1."""
    weights: Floats
    types: Floats
    """One-hot (frames, types), scaled by each frame's weight."""


class Network(NamedTuple):
    """Types are read from each frame alone, so that a neighbour cannot name a syllable. Bounds use the context."""

    first: Floats
    first_bias: Floats
    naming: Floats
    naming_bias: Floats
    narrowing: Floats
    filters: Floats
    filter_biases: Floats
    last: Floats
    last_bias: Floats

    @classmethod
    def random(cls, features: int, types: int, rng: np.random.Generator) -> Self:
        def weights(*shape: int, gain: float = 1) -> Floats:
            return (rng.normal(size=shape) * gain / np.sqrt(shape[-2])).astype(np.float32)

        def zeros(*shape: int) -> Floats:
            return np.zeros(shape, np.float32)

        return cls(
            weights(features, WIDTH),
            zeros(WIDTH),
            zeros(WIDTH, types),
            zeros(types),
            weights(WIDTH, CHANNELS),
            weights(len(DILATIONS), 3, CHANNELS, CHANNELS, gain=0.4),
            zeros(len(DILATIONS), CHANNELS),
            zeros(CHANNELS, 3),
            np.array([-1, -3, -3], np.float32),
        )

    def logits(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Of INSIDE, ONSET and OFFSET (frames, 3), and of the types (frames, types)."""
        hidden, states, _ = self._forward(inputs)
        return states[-1] @ self.last + self.last_bias, hidden @ self.naming + self.naming_bias

    def trained(self, batches: Iterable[Batch], steps: int, pace: float = 1.0) -> Self:
        """By AdamW, with a rate that rises briefly and then falls to nothing."""
        flat = np.concatenate([part.ravel() for part in self])
        parts = np.split(flat, np.cumsum([part.size for part in self])[:-1])
        network = type(self)(*(part.reshape(own.shape) for part, own in zip(parts, self, strict=True)))
        mean, square = np.zeros_like(flat), np.zeros_like(flat)
        for step, batch in zip(range(1, steps + 1), batches, strict=False):
            gradient = np.concatenate([part.ravel() for part in network._gradient(batch)])
            mean += 0.15 * (gradient - mean)
            square += 0.02 * (gradient * gradient + 1e-16 - square)
            rate = pace * LEARNING_RATE * min(step / 10, 1, 1.5 * (1 - step / (steps + 1)))
            flat *= 1 - rate * WEIGHT_DECAY
            flat -= rate * (1 - 0.98**step) ** 0.5 / (1 - 0.85**step) * mean / (np.sqrt(square) + 1e-6)
        return network

    def _forward(self, inputs: Floats) -> tuple[Floats, list[Floats], list[Floats]]:
        hidden = inputs @ self.first
        hidden += self.first_bias
        np.maximum(hidden, 0, out=hidden)
        states, changes = [hidden @ self.narrowing], []
        for step, (before, own, after), bias in zip(DILATIONS, self.filters, self.filter_biases, strict=True):
            state = states[-1]
            change = state @ own
            change[step:] += state[:-step] @ before
            change[:-step] += state[step:] @ after
            change += bias
            changes.append(np.maximum(change, 0, out=change))
            states.append(state + change)
        return hidden, states, changes

    def _gradient(self, batch: Batch) -> Self:
        """Of the cross-entropy of all outputs."""
        hidden, states, changes = self._forward(batch.inputs)
        mean = np.full(len(hidden), 1 / len(hidden), np.float32)
        errors = (sigmoid(states[-1] @ self.last + self.last_bias) - batch.targets) * batch.weights
        ones = np.ones((len(self.naming_bias), 1), np.float32)
        shares = np.exp(np.clip(hidden @ self.naming + self.naming_bias, -25, 25))
        misnamed = shares * (batch.types @ ones / (shares @ ones)) - batch.types
        back = errors @ self.last.T
        filters, biases = np.empty_like(self.filters), np.empty_like(self.filter_biases)
        for layer, step in reversed(list(enumerate(DILATIONS))):
            state, active = states[layer], back * (changes[layer] > 0)
            filters[layer] = state[:-step].T @ active[step:], state.T @ active, state[step:].T @ active[:-step]
            biases[layer] = mean @ active
            before, own, after = self.filters[layer].transpose(0, 2, 1).copy()
            back += active @ own
            back[:-step] += active[step:] @ before
            back[step:] += active[:-step] @ after
        active = back @ self.narrowing.T
        active += misnamed @ self.naming.T
        active *= hidden > 0
        return type(self)(
            batch.inputs.T @ active * mean[0],
            mean @ active,
            hidden.T @ misnamed * mean[0],
            mean @ misnamed,
            hidden.T @ back * mean[0],
            filters * mean[0],
            biases,
            states[-1].T @ errors * mean[0],
            mean @ errors,
        )


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(logits, -20, 20)))
