"""A recording in blocks, each heard against its own background noise so that gain does not matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ortolan.core.sound import Sound, duration_s
from ortolan.core.spans import WHOLE, Span
from ortolan.dsp.bands import Floats, band_power
from ortolan.dsp.noise_floor import CELLS_PER_STEP, noise_floor
from ortolan.learn.auto.frontend import BANDS, Frontend

BLOCK_FRAMES = 8000
CACHED_FRAMES = 250_000
CELL_FRAMES = 5
COMPRESSION = 1.5
"""Band levels are logarithmic above this many times the background, and linear below."""
MOST_CONTRAST = 1e6
LASTING_S = 3.0
"""A sound that goes on without a break for this long, and far longer than a syllable, is background."""


@dataclass(frozen=True, eq=False)
class PowerBlock:
    """Band power for a part of a recording, with a margin on both sides."""

    own: Span
    """The part that this block answers for. Blocks meet at quiet moments."""
    start_s: float
    hop_s: float
    power: Floats
    floor: Floats
    """The spectrum of the background."""
    end_s: float
    """Where the recording ends."""


@dataclass(frozen=True, eq=False)
class NormalisedBlock:
    """What the labeller hears in a block."""

    block: PowerBlock
    levels: Floats
    """Compressed (frames, bands)."""
    envelope_db: Floats
    """Each frame's level above the background, and never below 0."""


class BlockCache(dict[tuple[int, Frontend, int], PowerBlock]):
    """The first blocks that a training reads, since it goes through its recordings several times."""

    frames = 0

    def keep(self, key: tuple[int, Frontend, int], block: PowerBlock) -> None:
        if self.frames < CACHED_FRAMES:
            self[key], self.frames = block, self.frames + len(block.power)


def read_blocks(
    sound: Sound, frontend: Frontend, wanted: Sequence[Span] = (WHOLE,), kept: BlockCache | None = None
) -> Iterator[PowerBlock]:
    """The blocks that touch the `wanted` spans. Where a block lies depends on the recording alone."""
    layout, frames = frontend.layout, frontend.layout.frame_count(sound)
    if not frames:
        return
    hop_s = layout.hop(sound.rate_hz) / sound.rate_hz
    slack = int(max(4 * frontend.typical_s, frontend.longest_s) / hop_s) + CELL_FRAMES
    margin = int(max(8 * frontend.typical_s, frontend.longest_s) / hop_s) + 1
    size = max(BLOCK_FRAMES, 4 * slack)
    reach_s = max(LASTING_S / 2, 8 * frontend.typical_s, 2 * frontend.longest_s)
    count = max(1, round(frames / size))

    @cache
    def seam(index: int) -> int:
        if index in (0, count):
            return frames if index else 0
        first = index * size - slack
        level = np.sqrt(band_power(sound, layout, first, first + 2 * slack)).sum(axis=1)
        width = min(slack, int(frontend.typical_s / hop_s / 3) + 1)
        return first + width // 2 + int(np.convolve(level, np.ones(width), "valid").argmin())

    starts_s, stops_s = np.reshape(wanted, (-1, 2)).T

    def is_wanted(first: int, stop: int) -> bool:
        return bool(np.any((starts_s < stop * hop_s) & (stops_s >= first * hop_s)))

    for index in range(count):
        last = index == count - 1
        if not is_wanted(index * size - slack, frames if last else (index + 1) * size + slack):
            continue
        if kept and (block := kept.get((id(sound), frontend, index))):
            if is_wanted(round(block.own[0] / hop_s), round(block.own[1] / hop_s)):
                yield block
        elif is_wanted(seam(index), seam(index + 1)):
            first = max(seam(index) - margin, 0)
            power = band_power(sound, layout, first, min(seam(index + 1) + margin, frames))
            floor = _steadied(power, frontend, int(reach_s / hop_s))
            own = (seam(index) * hop_s, seam(index + 1) * hop_s)
            block = PowerBlock(own, first * hop_s, hop_s, power, floor, duration_s(sound))
            if kept is not None:
                kept.keep((id(sound), frontend, index), block)
            yield block


def normalise(block: PowerBlock) -> NormalisedBlock:
    weights = 2 / _reference(block.floor)
    levels = block.power * (weights / np.float32(COMPRESSION))
    envelope = levels @ np.full(len(weights), COMPRESSION / (weights @ block.floor), np.float32)
    envelope = np.convolve(envelope, np.array([0.25, 0.5, 0.25], np.float32))[1:-1]
    levels += 1
    return NormalisedBlock(block, np.log(levels, out=levels), 10 * np.log10(np.maximum(envelope, 1)))


def _steadied(power: Floats, frontend: Frontend, reach: int) -> Floats:
    """The background's spectrum. Where the background changes, `power` is scaled in place to make up for that."""
    floor, local = noise_floor(power, CELL_FRAMES, reach)
    if local is None:
        return _not_too_clean(floor, power, frontend)
    local = _not_too_clean(local, power, frontend)
    floor, steps = _middle(local.T)[:, 0], np.arange(len(power)) // (CELL_FRAMES * CELLS_PER_STEP)
    power *= (_reference(floor) / _reference(local)).take(steps, axis=0, mode="clip")
    return floor


def _reference(floor: Floats) -> Floats:
    """Twice what each band is heard against. Noisy bands count for less, but unusually clean ones for hardly more."""
    return floor + _middle(floor)


def _not_too_clean(floor: Floats, power: Floats, frontend: Frontend) -> Floats:
    """Raise a background that is far below what was taught, or digitally silent, to a level that can be compared."""
    level = power @ np.full(BANDS, 1 / BANDS, np.float32)
    rank = len(level) - 1 - len(level) // 100
    loud = float(np.partition(level, rank)[rank]) or float(level.max())
    least = max(min(loud / (4 * frontend.contrast), frontend.noise_power / 2), loud / MOST_CONTRAST, 1e-24)
    return floor + np.maximum(np.float32(least) - _middle(floor), 0)


def _middle(spectra: Floats) -> Floats:
    return np.sort(spectra)[..., spectra.shape[-1] // 2, None]
