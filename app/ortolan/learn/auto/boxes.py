"""The frequency bounds of a segment, as the person who drew the training boxes would set them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.dsp.bands import BandLayout, Floats
from ortolan.learn.auto.features import mean_spectrum

QUANTILES = np.array([0.03, 0.15, 0.5, 0.85, 0.97], np.float32)
RIDGE = 0.03
USUAL_ERROR = 0.03
NARROWEST = 0.02


class BoxModel(NamedTuple):
    """Bounds are on the scale of `to_scale`: a linear function of where the sound lies, plus a learnt remainder."""

    slopes: Floats
    offsets: Floats
    """For each type (types, 2)."""
    boxed: NDArray[np.bool_]
    """The types that people drew boxes for."""

    def estimate(self, quantiles: Floats, kinds: NDArray[np.integer]) -> Floats:
        return np.where(self.boxed[kinds, None], quantiles @ self.slopes + self.offsets[kinds], np.float32(np.nan))


def fit_box_model(vectors: Floats, kinds: NDArray[np.integer], bands: Floats, type_count: int) -> BoxModel:
    drawn = ~np.isnan(bands[:, 0])
    design = np.hstack([spectral_quantiles(vectors[drawn]), np.eye(type_count)[kinds[drawn]]])
    ridge = np.diag(np.append(np.full(len(QUANTILES), RIDGE**2 * drawn.sum()), np.zeros(type_count)) + 1e-6)
    fitted = np.zeros((design.shape[1], 2), np.float32)
    # Least absolute deviations, by reweighting: people take in an upper harmonic in some boxes and not in others.
    for side, targets in enumerate(bands[drawn].T):
        weighted = design
        for _ in range(6):
            fitted[:, side] = np.linalg.solve(weighted.T @ design + ridge, weighted.T @ targets)
            weighted = (
                design * (USUAL_ERROR / np.maximum(np.abs(design @ fitted[:, side] - targets), USUAL_ERROR))[:, None]
            )
    boxed = np.bincount(kinds[drawn], minlength=type_count) > 0
    return BoxModel(fitted[: len(QUANTILES)], fitted[len(QUANTILES) :], boxed)


def spectral_quantiles(vectors: Floats) -> Floats:
    """Where the loud part of each segment lies (n, QUANTILES), from 0 in the lowest band to 1 in the highest."""
    spectra = mean_spectrum(vectors)
    middle, peak = np.median(spectra, axis=1, keepdims=True), spectra.max(axis=1, keepdims=True)
    loud = np.maximum(spectra - 0.25 * peak - 0.6 * middle, 0) + np.float32(1e-4)
    loud /= loud.sum(axis=1, keepdims=True)
    below = np.cumsum(loud, axis=1) - loud
    return np.clip((QUANTILES[:, None, None] - below) / loud, 0, 1).mean(axis=2).T


def to_scale(bands_hz: NDArray[np.float64], layout: BandLayout) -> Floats:
    """0 and 1 are the ends of the layout."""
    low, high = np.log(layout.low_hz + layout.knee_hz), np.log(layout.high_hz + layout.knee_hz)
    return ((np.log(np.maximum(bands_hz, 0) + layout.knee_hz) - low) / (high - low)).astype(np.float32)


def to_hz(bands: Floats, layout: BandLayout) -> NDArray[np.float64]:
    """(0, 0) for NaN."""
    if np.isnan(bands).all():
        return np.zeros(bands.shape)
    low, high = np.log(layout.low_hz + layout.knee_hz), np.log(layout.high_hz + layout.knee_hz)
    bands = np.sort(bands, axis=1) + np.array([-NARROWEST, NARROWEST]) / 2
    return np.nan_to_num(np.maximum(np.exp(low + bands * (high - low)) - layout.knee_hz, (0, 1)))
