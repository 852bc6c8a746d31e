"""The silence model: Gaussians for the quiet between syllables, and for calls and noise that are not song."""

import math

import numpy as np
from numpy.typing import NDArray

from ortolan.core.songs import song_slices
from ortolan.dsp.gfcc import FEATURES, Frames
from ortolan.learn.hmm.chains import Floats, Gaussians
from ortolan.learn.hmm.classifier import HmmClassifier
from ortolan.learn.hmm.decoder import background_scores, decode
from ortolan.learn.hmm.examples import FrameExamples
from ortolan.learn.hmm.frontend import LOUD, FrameBlock

NO_BACKGROUND = Gaussians(np.empty((0, FEATURES)), np.empty((0, FEATURES)))
QUIET_GAUSSIANS = 6
LOUD_GAUSSIANS = 16
MOST_GAUSSIANS = 64
FRAMES_PER_GAUSSIAN = 25
MOST_FRAMES = 3000
POOLED_FRAMES = 10.0
SONG_SYLLABLES = 3


def fit_background(
    classifier: HmmClassifier, examples: FrameExamples, hop_s: float, earlier: Gaussians = NO_BACKGROUND
) -> Gaussians:
    """People abandon files half way, so what a first fit hears as song is not taken for noise."""
    pooled, stretches = classifier.chains.variances.mean(axis=0), examples.unlabelled
    quiet = _mixture([one.frames[one.loudness < LOUD] for one in stretches], QUIET_GAUSSIANS, pooled)
    first = _together(quiet, earlier)
    noises = [one.frames[(one.loudness >= LOUD) & ~_song_frames(classifier, first, one, hop_s)] for one in stretches]
    rejected = _mixture([one.frames for one in examples.rejected], LOUD_GAUSSIANS, pooled)
    return _together(rejected, _mixture(noises, LOUD_GAUSSIANS, pooled), first)


def _together(*parts: Gaussians) -> Gaussians:
    return Gaussians(*(np.concatenate(arrays)[:MOST_GAUSSIANS] for arrays in zip(*parts, strict=True)))


def _song_frames(
    classifier: HmmClassifier, background: Gaussians, block: FrameBlock, hop_s: float
) -> NDArray[np.bool_]:
    """Where three familiar syllables come in a row, and not all of one type, as calls may."""
    sung = np.zeros(len(block.frames), bool)
    if (block.loudness >= LOUD).sum() < SONG_SYLLABLES * np.median(classifier.chains.sizes):
        return sung
    found = decode(classifier.chains, block.frames, background_scores(background, block))
    if len(found) >= SONG_SYLLABLES:
        familiar = ~classifier.name([block.frames[start:stop] for start, stop, _ in found]).unfamiliar
        for song in song_slices((found[:, :2] * hop_s).tolist()):
            kinds = found[song, 2][familiar[song]]
            if len(kinds) >= SONG_SYLLABLES and len(set(kinds)) >= min(2, len(classifier.chains.sizes)):
                sung[found[song.start, 0] : found[song.stop - 1, 1]] = True
    return sung


def _mixture(stretches: list[Frames], most: int, pooled: Floats) -> Gaussians:
    if not sum(map(len, stretches)):
        return NO_BACKGROUND
    from scipy.cluster.vq import kmeans, vq

    frames = np.concatenate(stretches)
    frames = frames[:: math.ceil(len(frames) / MOST_FRAMES)].astype(np.float64)
    count = min(most, len(frames) // FRAMES_PER_GAUSSIAN + 1)
    points = frames / np.sqrt(pooled)
    seeds = np.random.default_rng(0).choice(points, count, replace=False)
    nearest = vq(points, kmeans(points, seeds, thresh=0.005)[0])[0]
    groups = [frames[nearest == index] for index in np.unique(nearest)]
    variances = [(len(one) * one.var(axis=0) + POOLED_FRAMES * pooled) / (len(one) + POOLED_FRAMES) for one in groups]
    return Gaussians(np.array([one.mean(axis=0) for one in groups]), np.array(variances))
