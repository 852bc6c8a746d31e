from functools import cache

import numpy as np
import pytest
from sklearn.metrics import homogeneity_score, v_measure_score

from ortolan.core.sound import ArraySound
from ortolan.dsp.embedding import SIZE, embeddings
from ortolan.learn.embedding.clustering import clear_members, find_types, split_in_two
from ortolan.learn.embedding.projection import fit_projection, neighbours, oddness
from tests.support.songs import song


def embeddings_of(sound, syllables):
    return embeddings(sound, np.array([each.span for each in syllables]))


@cache
def bird(songs=8, **voice):
    sung = [song(seed, **voice) for seed in range(songs)]
    return np.vstack([embeddings_of(*each) for each in sung]), np.array([e.label for _, row in sung for e in row])


@pytest.mark.parametrize("voice", [{}, {"pitch": 0.7, "tempo": 1.5, "rate_hz": 44_100}])
def test_types_are_found_with_nothing_set(voice):
    vectors, labels = bird(**voice)
    points, clusters = find_types(vectors)
    assert v_measure_score(labels, clusters) > 0.92
    clear = clear_members(points, clusters)[0]
    assert clear.mean() > 0.9
    assert homogeneity_score(labels[clear], clusters[clear]) > 0.97


def test_scattered_noise_does_not_chain_types_together():
    vectors, labels = bird()
    rng = np.random.default_rng(0)
    blends = rng.dirichlet([1, 1], 100) @ vectors[[0, 10]] + rng.normal(0, 0.08, (100, SIZE))
    clusters = find_types(np.vstack([vectors, blends]).astype(np.float32)).clusters
    assert homogeneity_score(labels, clusters[: len(labels)]) > 0.95


@pytest.mark.parametrize("count", [1, 2, 3, 9])
@pytest.mark.parametrize("identical", [False, True])
def test_a_handful_of_sounds_is_ordinary(count, identical):
    vectors = bird()[0][np.arange(count) * (not identical)]
    points, clusters = find_types(vectors)
    assert clear_members(points, clusters)[0].any()
    projection = fit_projection(vectors)
    places = projection.place(projection.landmarks)
    assert places.shape == (count, 2)
    assert ((places > -1e-5) & (places < 1 + 1e-5)).all()


def test_a_mixed_cluster_splits_by_type():
    vectors, labels = bird()
    mixed = np.isin(labels, ["a", "c"])
    assert v_measure_score(labels[mixed], split_in_two(vectors[mixed])) == pytest.approx(1)


def test_a_clump_of_one_mistake_is_oddest():
    vectors, labels = bird()
    chosen = np.r_[np.flatnonzero(labels == "b"), np.flatnonzero(labels == "d")[:6]]
    order = np.argsort(-oddness(vectors[chosen], np.zeros(len(chosen))))
    assert set(labels[chosen][order[:6]]) == {"d"}


def test_new_sounds_land_among_their_type_on_the_map():
    vectors, labels = bird()
    projection = fit_projection(vectors[::2])
    nearest = neighbours(projection.place(projection.projection.points(vectors[1::2])), projection.positions, 3)[0]
    assert np.mean(labels[::2][nearest] == labels[1::2, None]) > 0.95


def test_a_portrait_depends_on_its_own_sound_only():
    sound, syllables = song(0)
    together = embeddings_of(sound, syllables)
    assert np.allclose(embeddings_of(sound, syllables[::-3]), together[::-3], atol=1e-3)
    quieter = embeddings_of(ArraySound(sound.samples / 10, sound.rate_hz), syllables)
    assert np.allclose(quieter[:, :-1], together[:, :-1], atol=1e-3)


def test_silence_points_and_overruns_have_portraits():
    silence = ArraySound(np.zeros(8000, np.float32), 8000)
    assert np.isfinite(embeddings(silence, np.array([[0, 0], [0.2, 0.3], [0.9, 50], [60, 61]]))).all()
