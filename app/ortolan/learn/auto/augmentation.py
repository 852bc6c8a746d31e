"""Other ways in which a taught song might have sounded, so that three songs teach what thirty would show."""

from dataclasses import replace
from functools import cache

import numpy as np

from ortolan.core.sound import ArraySound
from ortolan.dsp.bands import BandLayout, Floats, band_power
from ortolan.learn.auto.blocks import PowerBlock
from ortolan.learn.auto.candidates import Bounds

WARP_BANDS = 0.55
"""How far the pitch moves, at the top of the band."""
COLOUR = 0.1
GAIN_DB = (-6.0, 3.0)
NOISE_DB = (-26.0, -20.0)
"""Added noise, against the median syllable."""


def augment(
    block: PowerBlock, syllables_s: Bounds, layout: BandLayout, index: int, noisy: bool, rng: np.random.Generator
) -> PowerBlock:
    """Shift the pitch (up for odd `index`, else down), and change the colour and each syllable's loudness."""
    bands = np.arange(layout.count)
    centres_hz = layout.edges_hz()[1:-1]
    shift = WARP_BANDS * (-1) ** index * rng.uniform(0.4, 1) * centres_hz / (centres_hz + layout.knee_hz)
    warp = np.maximum(1 - np.abs(bands[:, None] - np.clip(bands + shift, 0, bands[-1])), 0).astype(np.float32)
    power, floor = block.power @ warp, block.floor @ warp

    times_s = block.start_s + block.hop_s * np.arange(len(power))
    middles_s = (syllables_s[1:, 0] + syllables_s[:-1, 1]) / 2
    loudness = 10 ** (rng.uniform(*GAIN_DB, len(middles_s) + 1) / 10)
    colour = np.exp(COLOUR * rng.normal(size=4) @ np.cos(np.outer(np.arange(4), bands * np.pi / bands[-1])))
    gain = np.outer(loudness, colour).astype(np.float32)[np.searchsorted(middles_s, times_s)]
    # The gain reaches only what stands out, since the background stays as it is when the animal is quieter.
    power *= 1 + (gain - 1) * power / (power + 4 * floor)

    if noisy and len(syllables_s):
        level = block.power @ (np.gradient(centres_hz) / np.ptp(centres_hz))
        spans = np.searchsorted(times_s, syllables_s)
        usual = np.median([level[max(first - 1, 0) : stop + 1].mean() for first, stop in spans])
        noise = np.float32(0.7 * usual * 10 ** (rng.uniform(*NOISE_DB) / 10))
        rows = np.arange(len(power)) + rng.integers(1000)
        power += noise * _white_noise(layout).take(rows, axis=0, mode="wrap")
        floor += noise
    return replace(block, power=power, floor=floor)


@cache
def _white_noise(layout: BandLayout) -> Floats:
    """Band power with a mean of 1."""
    rate_hz, frames = 2.2 * layout.high_hz, 2048
    samples = np.random.default_rng(0).standard_normal((frames + 8) * layout.hop(rate_hz), np.float32)
    power = band_power(ArraySound(samples, rate_hz), layout, 4, frames + 4)
    return power / power.mean()
