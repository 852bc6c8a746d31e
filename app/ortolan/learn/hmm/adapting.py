"""Running MLLR on a new individual's syllables: with labels or without, all at once or one recording after another."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.dsp.gfcc import Frames
from ortolan.learn.hmm import mllr
from ortolan.learn.hmm.alignment import Statistics, align, align_evenly
from ortolan.learn.hmm.chains import Chains, Floats, Indices, join
from ortolan.learn.hmm.classifier import Durations, HmmClassifier
from ortolan.learn.hmm.settings import Settings
from ortolan.learn.hmm.training import estimate, fit_sizes

PULL = 3.0
UNSUPERVISED_PULL = 50.0
"""Stronger, or the model would learn its own mistakes."""
ABSENT_PULL = 200.0
MAP_WEIGHT = 15.0
MOST_INCREMENTS = 30
STAGE = "Adapting the syllable models"

Reestimate = Callable[[Chains, Statistics], Chains]
Transcribe = Callable[[Chains, Indices], tuple[Indices, Floats]]
"""Given the present chains and some examples' numbers: their types, and how much each counts."""


def adapt_supervised(
    base: HmmClassifier,
    examples: Sequence[Frames],
    kinds: Indices,
    recordings: Indices,
    settings: Settings,
    progress: Progress,
) -> HmmClassifier:
    """Types numbered past those of `base` are new, and are trained on their own examples."""
    old_types, old_states = len(base.chains.sizes), len(base.chains.stay)
    is_new = kinds >= old_types
    old, new = ([examples[row] for row in np.flatnonzero(chosen).tolist()] for chosen in (~is_new, is_new))
    new_sizes = fit_sizes(new, kinds[is_new], settings.states)
    tree = mllr.build_tree(base.chains, settings.mllr_classes)
    regression = mllr.RegressionTree(
        settings.mllr_occupancy, settings.mllr != "means", 0 if settings.as_paper else PULL
    )
    pooled = base.chains.variances.mean(axis=0)

    def reestimate(current: Chains, statistics: Statistics) -> Chains:
        known = mllr.transform(
            base.chains, current.select(range(old_types)), tree, statistics.of(slice(old_states)), regression
        )
        return join([known, estimate(new_sizes, statistics.of(slice(old_states, None)), pooled)]) if new else known

    start = base.chains
    if new:
        even = align_evenly(new_sizes, new, kinds[is_new] - old_types)
        start = join([start, estimate(new_sizes, even.statistics(), pooled)])
    if settings.mllr_mode == "incremental":
        chains = _incremental(
            start, examples, recordings, reestimate, lambda _, rows: (kinds[rows], np.ones(len(rows))), progress
        )
        alignment = align(chains, examples, kinds)
    else:
        chains = start
        for iteration in range(settings.mllr_iterations):
            progress(STAGE, iteration, settings.mllr_iterations)
            alignment = align(chains, examples, kinds)
            chains = reestimate(chains, alignment.statistics())

    durations = base.durations.adapted(old, kinds[~is_new]) if base.durations else None
    if durations and new:
        added = Durations.fit(new, kinds[is_new] - old_types, len(new_sizes))
        durations = Durations(*map(np.concatenate, zip(durations, added, strict=True)))

    def finish(chains: Chains, statistics: Statistics) -> HmmClassifier:
        rarity = np.zeros(len(chains.sizes))
        if settings.map:
            chains = mllr.map_means(chains, statistics, MAP_WEIGHT)
        if not settings.as_paper:
            chains = _mind_absent_types(base.chains, chains, tree, statistics.of(slice(old_states)), regression)
            rarity = base.calibration.unit * _rarity(statistics.visits[chains.firsts])
        return replace(base, chains=chains, durations=durations, rarity=rarity)

    def refit(weights: Floats) -> tuple[HmmClassifier, NDArray[np.bool_]]:
        statistics = alignment.statistics(weights)
        known = (np.arange(len(start.sizes)) < old_types) | (statistics.visits[start.firsts] > 0)
        return finish(reestimate(start, statistics), statistics), known

    return finish(chains, alignment.statistics()).calibrated(examples, kinds, recordings, refit)


def _mind_absent_types(
    base: Chains, adapted: Chains, tree: mllr.RegressionClass, statistics: Statistics, regression: mllr.RegressionTree
) -> Chains:
    """A transform that is free enough to fit a few types closely throws the others far off. They get a stiffer one."""
    absent = np.flatnonzero(statistics.visits == 0)
    if not len(absent):
        return adapted
    cautious = mllr.transform(base, base, tree, statistics, replace(regression, pull=ABSENT_PULL, variances=False))
    means = adapted.means.copy()
    means[absent] = cautious.means[absent]
    return replace(adapted, means=means)


def _rarity(counts: Floats) -> Floats:
    """The log odds against each type that the labels lack, beside an average one that they have.

    Types seen only once show how much is still unseen (Good-Turing). A few labels therefore count for nothing.
    """
    absent = counts == 0
    if absent.all() or not absent.any():
        return np.zeros(len(counts))
    expected = ((counts == 1).sum() + 1) / absent.sum()
    return absent * max(np.log(counts[~absent].mean() / expected), 0.0)


def adapt_unsupervised(
    base: HmmClassifier, examples: Sequence[Frames], recordings: Indices, settings: Settings, progress: Progress
) -> HmmClassifier:
    """Each iteration starts with a recognition pass. Only the means move, and the confidence stays as cautious."""
    tree = mllr.build_tree(base.chains, settings.mllr_classes)
    pull = 0 if settings.as_paper else UNSUPERVISED_PULL
    regression = mllr.RegressionTree(settings.mllr_occupancy, variances=False, pull=pull)

    def reestimate(current: Chains, statistics: Statistics) -> Chains:
        return mllr.transform(base.chains, current, tree, statistics, regression)

    def transcribe(current: Chains, rows: Indices) -> tuple[Indices, Floats]:
        probabilities = replace(base, chains=current).name([examples[row] for row in rows]).probabilities
        return probabilities.argmax(axis=1), np.ones(len(rows)) if settings.as_paper else probabilities.max(axis=1)

    if settings.mllr_mode == "incremental":
        return replace(base, chains=_incremental(base.chains, examples, recordings, reestimate, transcribe, progress))
    chains = base.chains
    for iteration in range(settings.mllr_iterations):
        progress(STAGE, iteration, settings.mllr_iterations)
        kinds, weights = transcribe(chains, np.arange(len(examples)))
        chains = reestimate(chains, align(chains, examples, kinds).statistics(weights))
    return replace(base, chains=chains)


def _incremental(
    start: Chains,
    examples: Sequence[Frames],
    recordings: Indices,
    reestimate: Reestimate,
    transcribe: Transcribe,
    progress: Progress,
) -> Chains:
    """Each recording is heard once, by the model so far, and its statistics add to those of the earlier ones."""
    numbers = np.unique(recordings)
    increments = np.array_split(numbers, min(len(numbers), MOST_INCREMENTS))
    chains, total = start, None
    for done, increment in enumerate(increments):
        progress(STAGE, done, len(increments))
        rows = np.flatnonzero(np.isin(recordings, increment))
        kinds, weights = transcribe(chains, rows)
        statistics = align(chains, [examples[row] for row in rows.tolist()], kinds).statistics(weights)
        total = total.plus(statistics) if total else statistics
        chains = reestimate(start, total)
    return chains
