"""Other ways in which a taught song might have sounded, so that three songs teach what thirty would show."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ortolan.core.sound import ArraySound
from ortolan.dsp.bands import BandLayout, Floats, band_power
from ortolan.dsp.noise_floor import TINY
from ortolan.learn.auto.blocks import PowerBlock
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.frontend import Frontend

Reals = NDArray[np.floating]

WARP_BANDS = 0.55
"""How far the pitch moves between renditions, at the top of the band."""
COLOUR = 0.1
GAIN_DB = (-6.0, 3.0)
NOISE_DB = (-26.0, -20.0)
"""Added noise, against the median syllable."""

DRIFT = 0.16
"""How far tempo and pitch drift, in natural logarithms."""
BACKGROUND_DB = (-36.0, -10.0)
"""Against the loudest band of the median syllable."""
ECHO_DB, ECHO_S = (-16.0, -3.0), (0.01, 0.08)
INTRUDER_DB = (-12.0, 10.0)
INTRUDER_SPACING = (1.5, 9.0)
"""Typical lengths from one intruding sound to the next."""
INTRUDED, ECHOING, NOISY = 0.7, 0.4, 0.6
"""Shares of the disturbed copies."""
INTRUDERS = 200
KNOWN_SOUNDS, CALLS = 0.25, 0.4
"""Shares of the intruders. The rest are bursts of noise."""


def vary(
    block: PowerBlock, syllables_s: Bounds, layout: BandLayout, index: int, noisy: bool, rng: np.random.Generator
) -> PowerBlock:
    """As other renditions: another pitch (higher for odd `index`), colour, and loudness of each syllable."""
    centres_hz = layout.edges_hz()[1:-1]
    shift = WARP_BANDS * (-1) ** index * rng.uniform(0.4, 1) * centres_hz / (centres_hz + layout.knee_hz)
    varied = _recoloured(block, syllables_s, _warp(np.arange(layout.count) + shift), COLOUR, rng)
    if not noisy or not len(syllables_s):
        return varied
    level = block.power @ (np.gradient(centres_hz) / np.ptp(centres_hz))
    noise = np.float32(0.7 * _usual(level, block, syllables_s) * _gain(NOISE_DB, rng))
    power = varied.power + noise * _noise(layout, len(block.power), rng)
    return replace(varied, power=power, floor=varied.floor + noise)


def disturb(
    block: PowerBlock, syllables_s: Bounds, frontend: Frontend, others: Sequence[Floats], rng: np.random.Generator
) -> tuple[PowerBlock, Frontend]:
    """As on another day in another place: drift, echoes, weather, insects and other animals.

    `others` come from `intruders`. Times keep their meaning, so a change of tempo comes back as a change of the front
    end's time scale.
    """
    layout = frontend.layout
    tempo = float(np.exp(rng.uniform(-DRIFT, DRIFT)))
    pitch = tempo if rng.random() < 0.5 else float(np.exp(rng.uniform(-DRIFT, DRIFT)))
    frames = np.arange(0.5, len(block.power) - 0.49, tempo).astype(np.intp)
    block = replace(block, power=block.power[frames], hop_s=block.hop_s * tempo)
    block = _recoloured(block, syllables_s, pitch_warp(layout, pitch), 3 * COLOUR, rng)
    frontend = frontend.stretched(tempo)
    power, floor = block.power, block.floor
    # Levels are set against the background's own shape, in which the labeller hears them.
    shape = floor + np.median(floor)
    usual = _usual(power @ (1 / shape) / layout.count, block, syllables_s) if len(syllables_s) else 30.0
    peak = _usual((power[::3] / shape).max(axis=1).repeat(3), block, syllables_s) if len(syllables_s) else 100.0
    if rng.random() < INTRUDED:
        _add_intruders(block, frontend, others, shape * np.float32(usual), rng)
    if rng.random() < ECHOING:
        power += _echo(np.maximum(power - 2 * floor, 0), block.hop_s, rng) * _noise(layout, len(power), rng)
    if rng.random() < NOISY:
        colour = _colour(layout.count, 0.8, rng)
        spectrum = (shape * colour / colour.mean() * peak * _gain(BACKGROUND_DB, rng)).astype(np.float32)
        background = _background(layout, len(power), frontend.typical_s / block.hop_s, rng)
        power += background * spectrum
        floor = floor + spectrum
    return replace(block, power=power, floor=floor), frontend


@lru_cache(maxsize=64)
def pitch_warp(layout: BandLayout, ratio: float) -> Floats:
    """The matrix that multiplies every frequency of a spectrum by `ratio`."""
    centres_hz = layout.edges_hz()[1:-1]
    return _warp(np.interp(centres_hz / ratio, centres_hz, np.arange(layout.count)))


def _warp(sources: Reals) -> Floats:
    bands = np.arange(len(sources))
    return np.maximum(1 - np.abs(bands[:, None] - np.clip(sources, 0, bands[-1])), 0).astype(np.float32)


def _recoloured(
    block: PowerBlock, syllables_s: Bounds, warp: Floats, colour: float, rng: np.random.Generator
) -> PowerBlock:
    power, floor = block.power @ warp, block.floor @ warp
    times_s = block.start_s + block.hop_s * np.arange(len(power))
    middles_s = np.sort(syllables_s[1:, 0] + syllables_s[:-1, 1]) / 2
    loudness = 10 ** (rng.uniform(*GAIN_DB, len(middles_s) + 1) / 10)
    gain = np.outer(loudness, _colour(len(floor), colour, rng)).astype(np.float32)[np.searchsorted(middles_s, times_s)]
    # The gain reaches only what stands out, since the background stays as it is when the animal is quieter.
    power *= 1 + (gain - 1) * power / (power + (4 * floor + TINY))
    return replace(block, power=power, floor=floor)


def _echo(power: Floats, hop_s: float, rng: np.random.Generator) -> Floats:
    """A tail that dies away exponentially. Each pass doubles its length."""
    decay = float(np.exp(-hop_s / np.exp(rng.uniform(*np.log(ECHO_S)))))
    power *= np.float32(_gain(ECHO_DB, rng) * (1 - decay))
    delay = 1
    while decay**delay > 1e-4 and delay < len(power):
        power[delay:] += np.float32(decay**delay) * power[:-delay]
        delay *= 2
    return power


def _background(layout: BandLayout, frames: int, typical: float, rng: np.random.Generator) -> Floats:
    """Noise of about 1 at its quietest, which gusts like wind and may pulse in one band like an insect."""
    steps = np.arange(frames)
    knots = np.arange(0, frames + 1, typical * rng.uniform(2, 10))
    gusts = np.interp(steps, knots, np.exp(rng.uniform(0, 1) * np.abs(rng.normal(size=len(knots)))))
    pulses = np.maximum(np.sin(steps * (2 * np.pi / (typical * np.exp(rng.uniform(-1.5, 1.5))))), 0)
    insect = _bump(layout.count, rng.uniform(0, layout.count), rng.uniform(0.7, 3)) * rng.choice([0, 0, 3, 15])
    levels = np.column_stack([gusts, pulses]).astype(np.float32) @ np.array([np.ones_like(insect), insect], np.float32)
    return levels * _noise(layout, frames, rng)


def _add_intruders(
    block: PowerBlock, frontend: Frontend, others: Sequence[Floats], usual: Floats, rng: np.random.Generator
) -> None:
    """At random moments, over the song and beside it."""
    power, typical = block.power, frontend.typical_s / block.hop_s
    spacing = typical * np.exp(rng.uniform(*np.log(INTRUDER_SPACING)))
    starts = rng.integers(len(power), size=min(int(len(power) / spacing) + 1, 120))
    gains = 10 ** (rng.uniform(*INTRUDER_DB, (len(starts), 1)) / 10) * usual
    for start, choice, gain in zip(
        starts.tolist(), rng.integers(len(others), size=len(starts)), gains.astype(np.float32), strict=True
    ):
        part = power[start : start + len(others[choice])]
        part += others[choice][: len(part)] * gain


def intruders(known: Sequence[Floats], frontend: Frontend) -> list[Floats]:
    """Sounds to lay over the song, all equally loud: `known` ones, bursts of noise, whistles and calls."""
    rng, layout = np.random.default_rng(0), frontend.layout
    sounds = []
    for choice in np.linspace(0, 1, INTRUDERS):
        length = int(frontend.typical_s / layout.hop_s * np.exp(rng.uniform(-1.5, 1.1))) + 2
        sound: Reals
        if known and choice < KNOWN_SOUNDS:
            sound = known[int(rng.integers(len(known)))]
        elif choice > 1 - CALLS:
            sound = _call(layout, length, rng)
        else:
            fade = np.exp(np.linspace(0, -6 * rng.integers(2), length))
            sound = np.outer(fade, _colour(layout.count, 0.8, rng)) * _noise(layout, length, rng)
        sounds.append((sound / (_loud_level(sound) + 1e-9)).astype(np.float32))
    return sounds


def _loud_level(power: Reals) -> float:
    """The mean level of a sound's frames, in which the silent ones hardly count."""
    level = power.sum(axis=1) / power.shape[1]
    weights = np.sqrt(level)
    return float(weights @ level / (weights.sum() + 1e-9))


def _call(layout: BandLayout, length: int, rng: np.random.Generator) -> Reals:
    """A whistle or a harmonic stack, on a random contour."""
    centres_hz, along = layout.edges_hz()[1:-1], np.linspace(-1, 1, length)
    contour = np.exp(rng.normal(0, 0.15) * along + rng.normal(0, 0.1) * along**2)[:, None]
    if rng.random() < 0.5:
        place = np.interp(rng.choice(centres_hz) * contour, centres_hz, np.arange(layout.count))
        spectra = _bump(layout.count, place, rng.uniform(0.5, 1.5))
    else:
        phases = centres_hz / (layout.high_hz / rng.uniform(5, 20) * contour)
        spectra = (0.03 + np.cos(np.pi * phases) ** 6) * _colour(layout.count, 1.2, rng)
    return spectra * (1.02 - along[:, None] ** 4) * np.sqrt(_noise(layout, length, rng))


def _bump(count: int, centre: Reals | float, width: float) -> Reals:
    return np.exp(-np.minimum(0.5 * ((np.arange(count) - centre) / width) ** 2, 20))


def _colour(count: int, strength: float, rng: np.random.Generator) -> Reals:
    """A smooth random filter."""
    return np.exp(strength * rng.normal(size=4) @ np.cos(np.outer(np.arange(4), np.linspace(0, np.pi, count))))


def _gain(range_db: tuple[float, float], rng: np.random.Generator) -> float:
    return float(10 ** (rng.uniform(*range_db) / 10))


def _usual(level: Reals, block: PowerBlock, syllables_s: Bounds) -> float:
    """The median over syllables of their mean `level`."""
    frames = np.ceil((syllables_s - block.start_s) / block.hop_s).astype(np.intp) + np.array([-1, 1])
    frames = np.clip(frames, (0, 1), (len(level) - 1, len(level)))
    return float(np.median(np.diff(np.append(0, np.cumsum(level, dtype=float))[frames]) / np.diff(frames)))


def _noise(layout: BandLayout, frames: int, rng: np.random.Generator) -> Floats:
    return _white_noise(layout).take(np.arange(frames) + rng.integers(2048), axis=0, mode="wrap")


@cache
def _white_noise(layout: BandLayout) -> Floats:
    """Band power with a mean of 1."""
    rate_hz, frames = 2.2 * layout.high_hz, 2048
    samples = np.random.default_rng(0).standard_normal((frames + 8) * layout.hop(rate_hz), np.float32)
    power = band_power(ArraySound(samples, rate_hz), layout, 4, frames + 4)
    return power / power.mean()
