"""The weights that all models share: how much each kind of evidence counts.

A few songs hold too few mistakes to fit these. `python -m tests.benchmarks.combiner` fits them on many species.
"""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from ortolan.dsp.bands import Floats
from ortolan.io.places import resource

WEIGHTS_FILE = "combiner.json"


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


@cache
def shared_combiner() -> Combiner:
    data = json.loads(resource(WEIGHTS_FILE).read_text(encoding="utf-8"))
    candidates, rows = (
        Perceptron(**{name: np.array(values, np.float32) for name, values in data[part].items()})
        for part in ("candidates", "rows")
    )
    return Combiner(np.array(data["naming"], np.float32), candidates, rows)
