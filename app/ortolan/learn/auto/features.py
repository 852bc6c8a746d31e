"""A fixed-length description of any segment of a scene."""

import numpy as np

from ortolan.dsp.bands import Floats
from ortolan.learn.auto.candidates import Bounds
from ortolan.learn.auto.scene import Scene
from ortolan.learn.auto.tuning import Tuning

SLICES = 8


def describe(scene: Scene, bounds_s: Bounds, tuning: Tuning) -> Floats:
    length_s = np.maximum(bounds_s[:, 1:] - bounds_s[:, :1], 2 * scene.hop_s)
    around_s = tuning.typical_s * np.array([0.12, 0.35])
    inside_s = bounds_s[:, :1] + length_s * np.linspace(0, 1, SLICES + 1)
    edges = (
        np.hstack([inside_s[:, :1] - around_s[::-1], inside_s, inside_s[:, -1:] + around_s]) - scene.start_s
    ) / scene.hop_s + 0.5
    widths = np.diff(edges).astype(np.float32)
    edges = np.clip(edges, 0, len(scene.sums) - 1.001)
    whole = edges.astype(int)
    sums = scene.sums[whole]
    sums += (scene.sums[whole + 1] - sums) * (edges - whole).astype(np.float32)[..., None]
    cells = np.diff(sums, axis=1) / widths[..., None]
    inside = cells[:, 2:-2]
    inside -= 0.5 * inside.mean(axis=(1, 2), keepdims=True)
    cells[:, :2] *= 0.3
    cells[:, -2:] *= 0.3
    return np.hstack(
        [
            cells.reshape(len(cells), (SLICES + 4) * tuning.layout.count),
            10 * np.log(length_s / tuning.typical_s).astype(np.float32),
        ]
    )
