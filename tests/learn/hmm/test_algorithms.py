"""Forward-backward, Baum-Welch and Viterbi, against brute force and against hmmlearn's dense versions."""

from itertools import combinations, product

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.special import logsumexp
from scipy.stats import norm

from ortolan.core.progress import no_progress
from ortolan.core.songs import song_type
from ortolan.learn.hmm.alignment import align, align_evenly
from ortolan.learn.hmm.chains import Chains
from ortolan.learn.hmm.decoder import best_path
from ortolan.learn.hmm.song_types import constrain
from ortolan.learn.hmm.training import baum_welch
from tests.support.chains import draw, random_chains


def every_path_score(chains, kind, frames):
    one, scores = chains.select([kind]), []
    for cuts in combinations(range(1, len(frames)), one.sizes[0] - 1):
        dwell = np.diff([0, *cuts, len(frames)])
        path = np.repeat(np.arange(len(dwell)), dwell)
        density = norm.logpdf(frames, one.means[path], np.sqrt(one.variances[path])).sum()
        scores.append(density + ((dwell - 1) * np.log(one.stay) + np.log(1 - one.stay)).sum())
    return scores


def test_likelihoods_and_best_paths_match_brute_force():
    rng = np.random.default_rng(0)
    chains = random_chains(rng, types=2, states=3)
    chains = Chains(chains.sizes, chains.means / 10, chains.variances, chains.stay)
    examples, kinds = (
        [rng.normal(size=(length, 3)).astype(np.float32) for length in (5, 8, 3, 6)],
        np.array([0, 1, 1, 0]),
    )
    total = sum(logsumexp(every_path_score(chains, *each)) for each in zip(kinds, examples, strict=True))
    assert align(chains, examples, kinds).log_likelihood == pytest.approx(total)
    best = [[max(every_path_score(chains, kind, one)) / len(one) for kind in (0, 1)] for one in examples]
    assert chains.score(examples) == pytest.approx(np.array(best), abs=1e-4)


def test_a_syllable_shorter_than_its_chain_is_scored_and_aligned():
    chains = random_chains(np.random.default_rng(1))
    frame = [np.zeros((1, 3), np.float32)]
    assert np.isfinite(chains.score(frame)).all()
    assert align(chains, frame, np.array([0])).statistics().occupancy[:5] == pytest.approx(1)


def test_baum_welch_recovers_the_models():
    rng = np.random.default_rng(3)
    truth = random_chains(rng, types=2, states=3)
    examples, kinds = draw(truth, rng, 300)
    chains, _ = baum_welch(align_evenly(truth.sizes, examples, kinds), examples, kinds, no_progress)
    assert chains.means == pytest.approx(truth.means, abs=0.2)
    assert chains.variances == pytest.approx(truth.variances, rel=0.25)
    assert chains.stay == pytest.approx(truth.stay, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_the_decoder_finds_the_same_path_as_a_dense_viterbi(seed):
    rng = np.random.default_rng(seed)
    frames = rng.normal(size=(300, 2))
    # State 0 is the background, then come chains of 2 and 3 states.
    dense = GaussianHMM(6, "diag", init_params="")
    dense.means_, dense.covars_ = rng.normal(size=(6, 2)), np.ones((6, 2))
    dense.startprob_ = np.eye(6)[0]
    dense.transmat_ = 0.5 * np.eye(6)
    dense.transmat_[[0, 0, 1, 2, 3, 4, 5], [1, 3, 2, 0, 4, 5, 0]] = [0.25, 0.25, 0.5, 0.5, 0.5, 0.5, 0.5]
    densities = norm.logpdf(frames[:, None], dense.means_).sum(axis=2)
    densities[[0, -1], 1:] = -1e6
    dense._compute_log_likelihood = lambda _: densities
    path = dense.decode(frames)[1]
    edges = np.flatnonzero(np.diff(path > 0)) + 1
    expected = [[start, stop, int(path[start] > 2)] for start, stop in edges.reshape(-1, 2)]
    found = best_path(densities[:, 1:] - densities[:, :1], np.array([2, 3]), np.log([0.5, 0.5]))
    assert len(expected) > 5
    assert found.tolist() == expected


def test_a_syllable_may_start_and_end_with_the_recording():
    assert best_path(np.ones((4, 2), np.float32), np.array([2]), np.array([-1.0])).tolist() == [[0, 4, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_constraining_gives_the_likeliest_variant_of_a_known_song_type(seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(3), 5)
    known = [(0, 1), (2, 0, 2), (1,), (0, 1, 2, 0, 1, 2)]
    variants = [each for each in product(range(3), repeat=5) if song_type(each) in known]
    best = max(variants, key=lambda each: probabilities[range(5), each].prod())
    limited = constrain(probabilities, known)
    assert tuple(limited.argmax(axis=1)) == best
    assert limited.sum(axis=1) == pytest.approx(1)
    assert constrain(probabilities[:1], known[:2]) is None
