from dataclasses import replace

import numpy as np
import pytest

from ortolan.core.progress import no_progress
from ortolan.learn.hmm.adapting import adapt_supervised, adapt_unsupervised
from ortolan.learn.hmm.alignment import align
from ortolan.learn.hmm.classifier import HmmClassifier
from ortolan.learn.hmm.mllr import RegressionTree, build_tree, map_means, transform
from ortolan.learn.hmm.settings import Settings
from tests.support.chains import draw, random_chains

MATRIX = np.array([[1.1, 0.1, 0.0], [-0.1, 0.9, 0.05], [0.0, 0.1, 1.05]])
BIAS = np.array([0.8, -0.6, 0.4])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def moved(chains, variance_ratios=1.0):
    return replace(chains, means=chains.means @ MATRIX.T + BIAS, variances=chains.variances * variance_ratios)


def run(base, data, regression, leaves=1, iterations=4):
    """The adapted chains, and the log likelihood before each iteration."""
    tree, chains, likelihoods = build_tree(base, leaves), base, []
    for _ in range(iterations):
        alignment = align(chains, *data)
        likelihoods.append(alignment.log_likelihood)
        chains = transform(base, chains, tree, alignment.statistics(), regression)
    return chains, likelihoods


def two_families(rng):
    """Types 0 to 3 lie far from types 4 to 7."""
    base = random_chains(rng, types=8)
    base.means[20:, 0] += 80
    return base


def test_a_known_transform_is_recovered_for_absent_types_too(rng):
    base = random_chains(rng)
    truth = moved(base, np.array([0.5, 1.0, 2.0]))
    adapted, _ = run(base, draw(truth, rng, 100, kinds=[0, 1, 2, 3]), RegressionTree(100))
    assert np.abs(base.means - truth.means)[20:].max() > 1.5
    assert adapted.means == pytest.approx(truth.means, abs=0.15)
    assert adapted.variances == pytest.approx(truth.variances, rel=0.08)


def test_one_step_is_the_papers_equations_2_and_4(rng):
    base = random_chains(rng)
    statistics = align(base, *draw(moved(base), rng, 5)).statistics()
    extended, means = np.column_stack([np.ones(30), base.means]), np.empty((30, 3))
    for row in range(3):
        gram = sum(
            n / v * np.outer(m, m)
            for n, v, m in zip(statistics.occupancy, base.variances[:, row], extended, strict=True)
        )
        means[:, row] = extended @ np.linalg.solve(gram, statistics.sums[:, row] / base.variances[:, row] @ extended)
    ratios = (statistics.scatter(means) / base.variances).sum(axis=0) / statistics.occupancy.sum()
    adapted = transform(base, base, build_tree(base, 1), statistics, RegressionTree(0))
    assert adapted.means == pytest.approx(means, abs=1e-4)
    assert adapted.variances == pytest.approx(base.variances * ratios, rel=1e-4)


def test_the_tree_groups_close_states_and_its_leaves_share_them_out(rng):
    tree = build_tree(two_families(rng), 5)
    assert sorted(child.states.tolist() for child in tree.children) == [list(range(20)), list(range(20, 40))]

    def leaves(node):
        return [leaf for child in node.children for leaf in leaves(child)] or [node.states]

    assert len(leaves(tree)) == 5
    assert sorted(np.concatenate(leaves(tree))) == list(range(40))


def test_the_occupancy_threshold_decides_how_many_transforms_there_are(rng):
    base = two_families(rng)
    truth = replace(base, means=np.vstack([base.means[:20] @ MATRIX, base.means[20:] + BIAS]))
    data = draw(truth, rng, 60)
    frames = sum(map(len, data[0]))
    each, shared, none = (
        run(base, data, RegressionTree(least), leaves=2)[0] for least in (100, 0.8 * frames, 2 * frames)
    )
    assert each.means == pytest.approx(truth.means, abs=0.15)
    assert shared.means == pytest.approx(run(base, data, RegressionTree(100), leaves=1)[0].means)
    assert np.abs(shared.means - truth.means).max() > 0.5
    assert (none.means == base.means).all()


def test_means_only_leaves_the_variances(rng):
    base = random_chains(rng)
    adapted, _ = run(base, draw(moved(base, 2.0), rng, 10), RegressionTree(10, variances=False))
    assert (adapted.variances == base.variances).all()


@pytest.mark.parametrize(
    "regression", [RegressionTree(0), RegressionTree(60, variances=False), RegressionTree(30, pull=3.0)]
)
@pytest.mark.parametrize("each", [1, 10])
def test_no_iteration_lowers_the_likelihood(rng, regression, each):
    base = random_chains(rng)
    base = replace(base, means=base.means / 4)  # states that overlap keep the alignment changing
    stranger = replace(moved(base, 1.5), means=base.means + rng.normal(0, 1, base.means.shape))
    _, likelihoods = run(base, draw(stranger, rng, each, kinds=[0, 2, 3, 5]), regression, leaves=4, iterations=10)
    assert np.diff(likelihoods).min() > -1e-6
    assert likelihoods[-1] > likelihoods[0] + 10


def test_map_moves_seen_means_toward_their_examples(rng):
    base = random_chains(rng)
    truth = replace(base, means=base.means + 1)
    adapted = map_means(base, align(truth, *draw(truth, rng, 200, kinds=[0])).statistics(), weight=200)
    assert adapted.means[:5] == pytest.approx(base.means[:5] + 0.5, abs=0.1)
    assert (adapted.means[5:] == base.means[5:]).all()


@pytest.mark.parametrize("mode", ["static", "incremental"])
@pytest.mark.parametrize("supervised", [True, False])
def test_every_mode_recovers_a_known_transform(rng, mode, supervised):
    base = random_chains(rng)
    truth = moved(base)
    examples, kinds = draw(truth, rng, 50)
    settings = Settings.from_options({"preset": "paper", "mllr_mode": mode, "mllr_classes": 1, "mllr_occupancy": 100})
    rest = (np.arange(len(kinds)) // 30, settings, no_progress)
    classifier = HmmClassifier(base, None, np.zeros(6))
    adapted = (
        adapt_supervised(classifier, examples, kinds, *rest)
        if supervised
        else adapt_unsupervised(classifier, examples, *rest)
    )
    assert adapted.chains.means == pytest.approx(truth.means, abs=0.2)


def test_a_close_fit_to_a_few_types_does_not_throw_the_others_off(rng):
    base = random_chains(rng, width=12)
    stranger = replace(base, means=base.means + 1 + rng.normal(0, 1, base.means.shape))
    examples, kinds = draw(stranger, rng, 20, kinds=[0, 1])
    start = HmmClassifier(base, None, np.zeros(6))
    adapted = adapt_supervised(start, examples, kinds, np.arange(40), Settings(), no_progress)
    before, after = ((each.chains.means - stranger.means) ** 2 for each in (start, adapted))
    assert after[:10].mean() < 0.2 * before[:10].mean()
    assert after[10:].mean() < before[10:].mean()
    assert (adapted.rarity > 0).tolist() == [False, False, True, True, True, True]
