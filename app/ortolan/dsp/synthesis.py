"""Finch-like songs with known labels, for the demo and the tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ortolan.core.sound import ArraySound, Samples
from ortolan.core.syllables import State, Syllable


class _Shape(NamedTuple):
    duration_s: float
    pitch_hz: tuple[float, ...]
    """The contour of the fundamental, evenly spaced in time."""
    formant_hz: float
    level: float
    breath: float = 0.03
    """How much of the sound is noise."""
    trill_hz: float = 0.0


_SHAPES = {
    "i": _Shape(0.055, (750, 900, 650), 3000, 0.05, breath=0.5),
    "a": _Shape(0.095, (3600, 3300, 1900, 1500), 3200, 0.16),
    "b": _Shape(0.075, (2250, 2300, 2280), 2600, 0.20),
    "c": _Shape(0.130, (620, 640, 630, 600), 3800, 0.14, breath=0.08),
    "d": _Shape(0.060, (1500, 2600, 3900), 3500, 0.15),
    "e": _Shape(0.110, (1250, 1450, 1200), 4800, 0.12, breath=0.25, trill_hz=65),
    "f": _Shape(0.080, (1650, 1100, 950, 900), 2400, 0.13, breath=0.1),
}
_CALL = _Shape(0.190, (480, 560, 540, 430), 1900, 0.04, breath=0.15)
TYPES = tuple(sorted(_SHAPES))


def generate_song(
    seed: int,
    rate_hz: float = 32_000,
    labels: Sequence[str] | None = None,
    pitch: float = 1.0,
    tempo: float = 1.0,
    noise_db: float = -58.0,
    distractions: bool = True,
) -> tuple[ArraySound, tuple[Syllable, ...]]:
    """One bout and its true syllables.

    `labels`, from `TYPES`, replace the bird's own syntax. `pitch` and `tempo` scale every frequency and speed, to make
    another individual or species. `distractions` adds an unlabelled call and a knock on the cage.
    """
    rng = np.random.default_rng(seed)
    labels = _compose(rng) if labels is None else labels
    sounds, syllables, now = [], [], round(rng.uniform(0.7, 1.0) * rate_hz)
    for label in labels:
        sound = _voice(_SHAPES[label], rng, rate_hz, pitch, tempo)
        sounds.append((now, sound))
        syllables.append(Syllable(now / rate_hz, (now + len(sound)) / rate_hz, label, State.CONFIRMED))
        now += len(sound) + round(rng.uniform(0.025, 0.11 if label == "i" else 0.05) / tempo * rate_hz)
    samples = rng.normal(0, 10 ** (noise_db / 20), now + round(rate_hz * (0.8 + 0.25 / tempo))).astype(np.float32)
    if distractions:
        decay = np.exp(-np.arange(round(0.06 * rate_hz)) / (0.012 * rate_hz))
        knock = (rng.normal(0, 0.03, len(decay)) * decay).astype(np.float32)
        sounds.append((round(rng.uniform(0.1, 0.4) * rate_hz), knock))
        sounds.append((now + round(rng.uniform(0.35, 0.55) * rate_hz), _voice(_CALL, rng, rate_hz, pitch, tempo)))
    for start, sound in sounds:
        samples[start : start + len(sound)] += sound
    return ArraySound(samples, rate_hz), tuple(syllables)


def _compose(rng: np.random.Generator) -> str:
    """Introductory notes, then motifs with a repeat and a branch, as a Bengalese finch sings."""
    song = "i" * rng.integers(3, 6)
    for _ in range(rng.integers(3, 5)):
        song += "a" + "b" * rng.integers(2, 5) + "c" + ("de" if rng.random() < 0.6 else "df") + "i" * rng.integers(2)
    return song


def _voice(shape: _Shape, rng: np.random.Generator, rate_hz: float, pitch: float, tempo: float) -> Samples:
    """One rendition: harmonics and breath under a formant, a little different each time."""
    count = round(shape.duration_s / tempo * rng.normal(1, 0.05) * rate_hz)
    time_s = np.arange(count) / rate_hz
    knots = np.array(shape.pitch_hz) * rng.normal(1, 0.012, len(shape.pitch_hz)) * rng.normal(pitch, 0.015 * pitch)
    fundamental = np.polyval(np.polyfit(np.linspace(0, 1, len(knots)), knots, len(knots) - 1), np.linspace(0, 1, count))
    fundamental *= 1 + 0.08 * np.sin(2 * np.pi * shape.trill_hz * tempo * time_s)
    phase = 2 * np.pi * np.cumsum(fundamental) / rate_hz

    def gain(frequency_hz: np.ndarray) -> np.ndarray:
        octaves = np.log2(np.maximum(frequency_hz, 1) / (shape.formant_hz * pitch))
        return np.exp(-1.6 * octaves**2) * (frequency_hz < 0.48 * rate_hz)

    harmonics = range(1, int(11_000 * pitch / knots.min()) + 1)
    tone = sum(gain(k * fundamental) * np.sin(k * phase + rng.uniform(0, 2 * np.pi)) for k in harmonics)
    breath = np.fft.irfft(np.fft.rfft(rng.normal(size=count)) * gain(np.fft.rfftfreq(count, 1 / rate_hz)), count)
    mix = (1 - shape.breath) * tone / max(np.std(tone), 1e-6) + shape.breath * breath / breath.std()
    ramp = np.minimum(np.minimum(time_s, time_s[::-1]) * tempo / 0.006, 1)
    swell = 0.6 + 0.4 * np.sin(np.linspace(0, np.pi, count))
    return (mix * ramp * swell * shape.level * rng.lognormal(0, 0.15)).astype(np.float32)
