"""Hidden Markov models with known parameters, and examples drawn from them."""

import numpy as np

from ortolan.learn.hmm.chains import Chains


def random_chains(rng, types=6, states=5, width=3):
    count = types * states
    means, variances = rng.normal(0, 6, (count, width)), rng.uniform(0.5, 1.5, (count, width))
    return Chains(np.full(types, states), means, variances, rng.uniform(0.6, 0.85, count))


def draw(chains, rng, each, kinds=None):
    """`each` examples of every one of `kinds`, and their types."""
    kinds = np.tile(np.arange(len(chains.sizes)) if kinds is None else kinds, each)
    examples = []
    for kind in kinds:
        states = np.arange(len(chains.stay))[chains.states(kind)]
        path = np.repeat(states, rng.geometric(1 - chains.stay[states]))
        examples.append(rng.normal(chains.means[path], np.sqrt(chains.variances[path])).astype(np.float32))
    return examples, kinds
