"""The weights that all models share: how much each kind of evidence counts.

A few songs hold too few mistakes to fit these. `python -m tests.benchmarks.combiner` fits them on many species.
"""

import json
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import Floats
from ortolan.io.places import resource
from ortolan.learn.auto.scorer import log_softmax

WEIGHTS_FILE = "combiner.json"
ONE_TYPE, SEVERAL_TYPES = "one type", "several types"


class Perceptron(NamedTuple):
    """A linear model plus one small hidden layer."""

    direct: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def logits(self, inputs: Floats) -> Floats:
        return inputs @ self.direct + np.tanh(inputs @ self.hidden + self.hidden_bias) @ self.output + self.bias


class Combiner(NamedTuple):
    naming: Floats
    """The weight of each kind of evidence for a type (conditions, kinds of evidence)."""
    candidates: Perceptron
    """The log odds that a candidate is a syllable, cut right."""
    rows: Perceptron
    """The log odds that a decoded row is right, and that it lies on a syllable at all."""
    renaming: Floats
    """As `naming`, for the second look at a row in doubt."""
    doubts: Perceptron
    """As `rows`, after that look."""


def shared_combiner(type_count: int) -> Combiner:
    """Finding one kind of sound among others, and telling types apart, call for different weights."""
    return load_combiner(ONE_TYPE if type_count == 1 else SEVERAL_TYPES)


@cache
def load_combiner(purpose: str) -> Combiner:
    data = json.loads(resource(WEIGHTS_FILE).read_text(encoding="utf-8"))[purpose]
    naming, renaming = (np.array(data[name], np.float32) for name in ("naming", "renaming"))
    candidates, rows, doubts = (
        Perceptron(**{name: np.array(values, np.float32) for name, values in data[part].items()})
        for part in ("candidates", "rows", "doubts")
    )
    return Combiner(naming, candidates, rows, renaming, doubts)


def weigh_types(conditions: Floats, parts: Floats, weights: Floats) -> Floats:
    """The log probability of each type, from the kinds of evidence for it (n, types, kinds)."""
    return log_softmax((parts @ (conditions @ weights)[:, :, None])[:, :, 0])


def logit(probabilities: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.log((probabilities + 2e-4) / (1.0002 - probabilities))
