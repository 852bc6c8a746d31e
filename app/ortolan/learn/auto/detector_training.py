"""Training the frame detector on labelled blocks and on changed copies of them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress
from ortolan.core.spans import share_inside
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.augmentation import disturb, vary
from ortolan.learn.auto.blocks import NormalisedBlock, normalise
from ortolan.learn.auto.candidates import AUDIBLE_DB
from ortolan.learn.auto.detector import Detector
from ortolan.learn.auto.effort import Effort
from ortolan.learn.auto.frame_features import ABOVE_STEADY, FRAME_SIZE, SLOW, cell_rises, frame_features
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.labelled_blocks import LabelledBlock
from ortolan.learn.auto.network import INSIDE, Batch, Network

STEPS_PER_SYLLABLE = 10
MOST_COPIES = 24
CROPS, CROP = 12, 64
MOST_MISSED, SECOND_PACE = 0.06, 0.5
EDGE_WEIGHT, REJECTED_WEIGHT = 2.0, 2.0
UNCHECKED_WEIGHT = 0.3
"""Of quiet moments that nobody checked."""
INPUT_NOISE = 0.25


def fit_detector(
    blocks: Sequence[LabelledBlock],
    others: Sequence[Floats],
    frontend: Frontend,
    type_count: int,
    progress: Progress,
    effort: Effort,
    start: Detector | None = None,
) -> Detector:
    """A new detector, or `start` trained further."""
    rng = np.random.default_rng(0)
    lengths_s = np.concatenate([np.diff(each.bounds_s)[:, 0] for each in blocks])
    step_s = min(frontend.typical_s / STEPS_PER_SYLLABLE, float(np.quantile(lengths_s, 0.1)) / 3)
    step = start.step if start else max(1, round(step_s / frontend.layout.hop_s))
    copies = int(np.clip(effort.copied_frames // sum(len(each.block.power) for each in blocks), 3, MOST_COPIES))
    parts, rises = [], []
    for done, labelled in enumerate(blocks):
        plain = normalise(labelled.block)
        rises += _syllable_rises(plain, labelled, step)
        for copy in range(copies):
            progress("Learning", done, len(blocks))
            changed = labelled.block
            if copy % 4 == 1:
                changed = vary(changed, labelled.bounds_s, frontend.layout, copy // 4, False, rng)
            elif copy:
                changed = disturb(changed, labelled.bounds_s, frontend, others, rng)[0]
            part = _steps(normalise(changed) if copy else plain, plain, labelled, step, type_count)
            parts.append(_reordered(part, rng) if type_count > 1 and copy % 3 else part)
    table = Batch(*map(np.concatenate, zip(*parts, strict=True)))
    network = start.network if start else Network.random(FRAME_SIZE, type_count, rng)
    absent = np.setdiff1d(np.arange(type_count), np.concatenate([each.kinds for each in blocks]))
    updates = int(np.clip(len(lengths_s) // 2, *effort.updates)) // (3 if start else 1)
    network = network.trained(_batches(table, updates, progress, rng), updates)
    # Faint syllables drown in the disturbed copies. Where they do, the copies that are close to the original go again.
    if _missed_share(network, parts[::copies]) > MOST_MISSED:
        close = [part for index, part in enumerate(parts) if index % copies % 4 == 1 or index % copies < 4]
        table = Batch(*map(np.concatenate, zip(*close, *parts[::copies] * 2, strict=True)))
        network = network.trained(_batches(table, updates, progress, rng), updates, SECOND_PACE)
    # Training on alone would forget the types that the new labels lack.
    if start and len(absent):
        network = Network(*((new + old) / 2 for new, old in zip(network, start.network, strict=True)))
    least_rise = min(start.least_rise if start else ABOVE_STEADY, sorted([*rises, np.inf])[len(rises) // 100] - 0.1)
    return Detector(network, step, least_rise, tuple(absent.tolist()), bool(start and start.phrases))


def _syllable_rises(plain: NormalisedBlock, labelled: LabelledBlock, step: int) -> list[float]:
    rises = cell_rises(plain, step)
    cells = ((labelled.bounds_s - plain.block.start_s) / (plain.block.hop_s * step * SLOW)).astype(np.intp)
    return [float(rises[first : last + 1].max()) for first, last in cells.clip(0, len(rises) - 1)]


def _missed_share(network: Network, originals: Sequence[Batch]) -> float:
    """Of the steps within syllables, those that the network takes for none."""
    logits = [network.logits(each.inputs)[0][each.targets[:, INSIDE] > 0.9, INSIDE] for each in originals]
    return float(np.mean(np.concatenate([[1.0], *logits]) < 0.5))


def _steps(
    normalised: NormalisedBlock, plain: NormalisedBlock, labelled: LabelledBlock, step: int, type_count: int
) -> Batch:
    """Every step of a block, with what is known about it."""
    inputs, block = frame_features(normalised.levels, step), normalised.block
    step_s = step * block.hop_s
    edges_s = block.start_s - block.hop_s / 2 + step_s * np.arange(len(inputs) + 1)
    cells_s, middles_s = np.column_stack([edges_s[:-1], edges_s[1:]]), edges_s[:-1] + step_s / 2
    inside = share_inside(cells_s, labelled.sung)
    near = [np.maximum(1 - _distance(middles_s, times_s) / (1.5 * step_s), 0) for times_s in labelled.bounds_s.T]
    known = (share_inside(cells_s, labelled.known) > 0.5) | (near[0] + near[1] > 0)
    frames = ((middles_s - block.start_s) / plain.block.hop_s).astype(np.intp)
    quiet = plain.envelope_db.take(frames, mode="clip") < AUDIBLE_DB
    weights = np.where(known, 1, UNCHECKED_WEIGHT * quiet) * ((middles_s >= block.own[0]) & (middles_s < block.own[1]))
    weights *= np.where(share_inside(cells_s, labelled.rejected) > 0.5, REJECTED_WEIGHT, 1)
    types = np.zeros((len(inputs), type_count), np.float32)
    if len(labelled.kinds):
        latest = np.maximum(np.searchsorted(labelled.bounds_s[:, 0], middles_s) - 1, 0)
        types[np.arange(len(types)), labelled.kinds[latest]] = (inside > 0.6) * weights
    targets = np.column_stack([inside, *near]).astype(np.float32)
    return Batch(
        np.ascontiguousarray(inputs),
        targets,
        np.outer(weights, (1, EDGE_WEIGHT, EDGE_WEIGHT)).astype(np.float32),
        types,
    )


def _reordered(steps: Batch, rng: np.random.Generator) -> Batch:
    """With the syllables in a random order, so that the usual neighbours are no evidence for a syllable."""
    inside = np.flatnonzero(steps.targets[:, INSIDE] > 0.5)
    gaps = np.flatnonzero(np.diff(inside) > 1)
    pieces = np.split(np.arange(len(steps.targets)), (inside[gaps] + inside[gaps + 1] + 1) // 2)
    order = np.concatenate([pieces[index] for index in rng.permutation(len(pieces))])
    return Batch(*(column[order] for column in steps))


def _distance(times_s: NDArray[np.float64], others_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """From each time to the nearest of the others."""
    others_s = np.concatenate([[-np.inf], np.sort(others_s), [np.inf]])
    after = np.searchsorted(others_s, times_s)
    return np.minimum(others_s[after] - times_s, times_s - others_s[after - 1])


def _batches(table: Batch, updates: int, progress: Progress, rng: np.random.Generator) -> Iterator[Batch]:
    """Short stretches joined end to end: some around syllables, more so of rare types, and some around other sound."""
    counts = table.types.sum(axis=0)
    sung = table.types @ (1 / np.sqrt(counts + 1))
    other = table.weights[:, 0] * (1 - table.targets[:, 0]) * np.clip(table.inputs[:, -2] + 0.8, 0.1, 1)
    chances = np.cumsum(0.55 * sung / (sung.sum() + 1e-9) + 0.45 * other / (other.sum() + 1e-9), dtype=float)
    centres = np.searchsorted(chances, rng.random((updates, CROPS, 1)) * chances[-1])
    taper = np.tile(np.minimum(np.minimum(np.arange(CROP), np.arange(CROP)[::-1]) / 5, 1), CROPS).astype(np.float32)
    noise = INPUT_NOISE * rng.standard_normal((2 * CROPS * CROP, FRAME_SIZE), np.float32)
    for done, rows in enumerate(centres):
        progress("Fitting", done, updates)
        rows = (rows + np.arange(CROP) - CROP // 2).ravel()
        inputs, targets, weights, types = (column.take(rows, axis=0, mode="wrap") for column in table)
        inputs += noise[rng.integers(len(rows)) :][: len(rows)]
        yield Batch(inputs, targets, weights * taper[:, None], types)
