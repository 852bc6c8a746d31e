"""The band, window and time scale of an animal, fitted from its syllables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.progress import Progress, no_progress
from ortolan.core.sound import Sound
from ortolan.dsp.bands import BandLayout, band_power
from ortolan.dsp.noise_floor import noise_floor

BANDS = 40
HOPS_PER_SYLLABLE = 13
"""Windows overlap by half, or by two thirds where a typical syllable would have fewer frames than this."""
LONGEST_NOTE_S = 0.12
"""A longer label is likely to be a phrase or a trill, whose fine rhythm needs as short a window."""
CLEAR = 20.0
"""How many times the background a band must hold for the syllable to show where it lies."""
SURVEYED = 80
"""Syllables whose spectra decide the band, shared evenly among the types."""


class SyllableClip(NamedTuple):
    """One syllable. Where types are not known, give them all the same label."""

    sound: Sound
    onset_s: float
    offset_s: float
    label: str
    band_hz: tuple[float, float] = (np.nan, np.nan)


@dataclass(frozen=True)
class Frontend:
    layout: BandLayout
    typical_s: float
    """The median length of a syllable, which is the unit of every other time."""
    shortest_s: float
    longest_s: float
    noise_power: float
    """The usual background of the taught recordings."""
    contrast: float
    """How many times louder than that background their loud syllables are."""

    def covering(self, other: Self) -> Self:
        """The same features, for the syllables of both and the recordings of `other`."""
        shortest_s, longest_s = min(self.shortest_s, other.shortest_s), max(self.longest_s, other.longest_s)
        return replace(other, layout=self.layout, typical_s=self.typical_s, shortest_s=shortest_s, longest_s=longest_s)

    def stretched(self, factor: float) -> Self:
        """For syllables that last `factor` times as long."""
        lengths_s = {name: getattr(self, name) * factor for name in ("typical_s", "shortest_s", "longest_s")}
        return replace(self, **lengths_s)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(**{**data, "layout": BandLayout(**data["layout"])})


def fit_frontend(clips: Sequence[SyllableClip], progress: Progress = no_progress) -> Frontend:
    by_type = defaultdict(list)
    for clip in clips:
        by_type[clip.label].append(clip)
    lengths_s = [np.array([each.offset_s - each.onset_s for each in group]) for group in by_type.values()]
    typical_s = max(float(np.median(np.concatenate(lengths_s))), 1e-3)
    shortest_s = min(float(np.quantile(lengths, 0.03)) for lengths in lengths_s)
    longest_s = min(max(float(np.quantile(lengths, 0.99)) for lengths in lengths_s), 40 * typical_s)

    nyquist_hz = min(clip.sound.rate_hz for clip in clips) / 2
    window_s = min(typical_s / 4, 0.032)
    survey = BandLayout(0.0, nyquist_hz, nyquist_hz / 20, 96, window_s, window_s)
    quota = max(2, SURVEYED // len(by_type))
    spectra, sung_s = [], defaultdict(list)
    for clip in clips:
        sung_s[id(clip.sound)].append((clip.onset_s, clip.offset_s))
    labelled = {sound: spans.union(bounds_s) for sound, bounds_s in sung_s.items()}
    for done, group in enumerate(by_type.values()):
        progress("Listening", done, len(by_type))
        chosen = group[:: -(-len(group) // quota)]
        spectra.append(
            np.array([_spectra(each, labelled[id(each.sound)], survey, typical_s) for each in chosen], float)
        )
    low_hz, high_hz = _band(spectra, survey)
    boxes_hz = np.array([clip.band_hz for clip in clips if clip.band_hz[1] < 0.9 * nyquist_hz]).reshape(-1, 2)
    if len(boxes_hz) > len(clips) / 2:
        high_hz = min(1.2 * float(np.quantile(boxes_hz[:, 1], 0.9)), 0.95 * nyquist_hz)
        low_hz = float(np.clip(0.7 * np.quantile(boxes_hz[:, 0], 0.05), high_hz / 40, high_hz / 2))

    # 8 ms suits a finch. Slower and deeper voices take a longer window; powers of two keep the FFT fast at usual rates.
    window_s = 0.008 * (min(typical_s, LONGEST_NOTE_S) / 0.07) ** 0.25 * (9000 / high_hz) ** 0.6
    window_s = 0.008 * 2.0 ** round(
        np.log2(np.clip(window_s, min(typical_s, LONGEST_NOTE_S) / 30, typical_s / 4) / 0.008)
    )
    hop_s = window_s / (2 if typical_s > HOPS_PER_SYLLABLE * window_s / 2 else 3)
    layout = BandLayout(low_hz, high_hz, high_hz / 4, BANDS, window_s, hop_s)
    inside = (survey.edges_hz()[2:] > low_hz) & (survey.edges_hz()[:-2] < high_hz)
    sung, quiet, _ = np.concatenate(spectra)[..., inside].transpose(1, 0, 2)
    noise_power = float(np.median(quiet))
    contrast = float(np.quantile(sung.mean(axis=1), 0.9)) / max(noise_power, 1e-30)
    return Frontend(layout, typical_s, shortest_s, longest_s, noise_power, max(contrast, 1.0))


def _spectra(
    clip: SyllableClip, labelled: Sequence[spans.Span], survey: BandLayout, typical_s: float
) -> NDArray[np.float32]:
    """The mean spectrum of a syllable, that of the background near it, and that of all else near it."""
    sound = clip.sound
    hop_s = survey.hop(sound.rate_hz) / sound.rate_hz
    onset = min(int(clip.onset_s / hop_s + 0.5), survey.frame_count(sound) - 1)
    offset = max(int(min(clip.offset_s, clip.onset_s + 10 * typical_s) / hop_s + 0.5), onset + 1)
    around = int(6 * typical_s / hop_s)
    first = max(onset - around, 0)
    power = band_power(sound, survey, first, min(offset + around, survey.frame_count(sound)))
    times_s, floor = hop_s * (first + np.arange(len(power))), noise_floor(power, 1)[0]
    others = power[spans.share_inside(times_s[:, None] + (-2 * hop_s, hop_s), labelled) == 0]
    usual = np.median(others, axis=0) if len(others) else floor
    return np.stack([power[onset - first : offset - first].mean(axis=0), floor, usual])


def _band(spectra: list[NDArray[np.float64]], survey: BandLayout) -> tuple[float, float]:
    """The frequencies that hold nearly all of what the syllables add to the background."""
    edges_hz = survey.edges_hz()
    centres_hz, widths_hz = edges_hz[1:-1], np.gradient(edges_hz)[1:-1]

    added = [_added(group[:, 0], group[:, 1:].max(axis=1)) for group in spectra]

    def shares(weights: NDArray[np.float64], quantile: float = 0.5) -> NDArray[np.float64]:
        """The share of each type's sound below each frequency."""
        below = (np.cumsum(each * weights, axis=1) for each in added)
        return np.array([np.quantile(each / each[:, -1:], quantile, axis=0) for each in below])

    # Upper harmonics are weak but tell types apart, so they count for more.
    upper, lower = shares(widths_hz * centres_hz**2), shares(widths_hz)
    top_hz = max(np.interp(0.95, upper.mean(axis=0), centres_hz), np.interp(0.8, upper.min(axis=0), centres_hz))
    # The highest renditions of a type that varies must fit as well.
    top_hz = max(top_hz, 1.15 * np.interp(0.8, shares(widths_hz, 0.15).min(axis=0), centres_hz))
    high_hz = min(1.1 * float(top_hz), 0.95 * survey.high_hz)
    low_hz = 0.4 * np.interp(0.03, lower.max(axis=0), centres_hz)
    return float(np.clip(low_hz, high_hz / 40, high_hz / 2)), float(high_hz)


def _added(sung: NDArray[np.float64], background: NDArray[np.float64]) -> NDArray[np.float64]:
    """What stands out of the background, in the clearer syllables. In the faintest, chance stands out as much."""
    clearest = (sung / (background + 1e-6 * sung.max(axis=1, keepdims=True) + 1e-30)).max(axis=1, keepdims=True)
    least = np.clip(np.sqrt(clearest), np.minimum(0.7 * clearest, 3), 10)
    return (np.maximum(sung - least * background, 0) + 1e-30)[clearest[:, 0] >= min(np.median(clearest), CLEAR)]
