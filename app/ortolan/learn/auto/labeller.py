"""The default labeller."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.progress import Progress, no_progress
from ortolan.core.proposals import Proposals
from ortolan.core.sound import Sound
from ortolan.core.spans import WHOLE, Span
from ortolan.dsp.bands import band_power
from ortolan.learn.auto.candidates import find_candidates, overlaps
from ortolan.learn.auto.decoder import decode
from ortolan.learn.auto.features import describe
from ortolan.learn.auto.scene import Scene, hear
from ortolan.learn.auto.tuning import Tuning, fit_tuning, labelled_bounds
from ortolan.learn.labeller import Labeller, Lesson, Options

BLOCK = 1 << 14
MARGIN = 1 << 10
MOST_EXAMPLES = 2000


class AutoLabeller(Labeller):
    method = "auto"

    def __init__(self, types: Sequence[str], tuning: Tuning, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.types, self.tuning, self.arrays = tuple(types), tuning, dict(arrays)

    @classmethod
    def train(cls, lessons: Sequence[Lesson], method: str, options: Options, progress: Progress = no_progress) -> Self:
        tuning = fit_tuning(lessons)
        return cls._fit(tuning, *_examples(lessons, tuning, progress))

    @classmethod
    def _fit(cls, tuning: Tuning, features: NDArray[Any], labels: list[str]) -> Self:
        types = sorted(set(labels) - {""})
        classes = np.array([types.index(label) if label else -1 for label in labels])
        rng = np.random.default_rng(0)
        rank = np.empty(len(classes))
        for kind in np.unique(classes):
            rank[classes == kind] = rng.permutation(np.sum(classes == kind)) / (len(types) if kind < 0 else 1)
        keep = np.argsort(rank, kind="stable")[:MOST_EXAMPLES]
        features, classes = features[keep], classes[keep]
        targets = (classes[:, None] == np.arange(len(types))).astype(float)
        means = targets.T @ features / targets.sum(axis=0)[:, None]
        spread = (features - means[classes])[classes >= 0]
        values, vectors = np.linalg.eigh(spread.T @ spread / len(spread))
        projection = (vectors / np.sqrt(values + 3 * values.mean() + 1e-3)).astype(np.float32)
        points = features @ projection
        projection /= np.sqrt(2 * points[classes >= 0].var(axis=0).sum() + 1)
        points = features @ projection
        weights = np.linalg.solve(_kernel(points, points) + 0.05 * np.eye(len(points)), targets).astype(np.float32)
        arrays = {"projection": projection, "points": points, "weights": weights, "classes": classes}
        return cls(types, tuning, arrays | {"features": features.astype(np.float16)})

    def _log_odds(self, scene: Scene, bounds_s: NDArray[Any]) -> NDArray[Any]:
        points = describe(scene, bounds_s, self.tuning) @ self.arrays["projection"]
        scores = _kernel(points, self.arrays["points"]) @ self.arrays["weights"]
        return 10 * (scores - 1 + scores.sum(axis=1, keepdims=True))

    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        parts = [Proposals.from_probabilities(self.types, np.empty((0, 2)), np.empty(0))]
        for start_s, stop_s, scene in _scenes(sound, self.tuning, within):
            bounds_s = find_candidates(scene, self.tuning)
            chosen, probabilities, offered = decode(bounds_s, self._log_odds(scene, bounds_s))
            bounds_s = np.clip(bounds_s[chosen], 0, sound.frames / sound.rate_hz)
            own = (bounds_s[:, 0] >= max(start_s, within[0])) & (bounds_s[:, 0] < min(stop_s, within[1]))
            parts.append(
                Proposals.from_probabilities(self.types, bounds_s[own], probabilities[own], False, offered[own])
            )
        return Proposals.join(parts)

    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        bounds = np.array(bounds_s, float).reshape(-1, 2)
        odds = np.ones((len(bounds), len(self.types)))
        for start_s, stop_s, scene in _scenes(sound, self.tuning, WHOLE):
            own = (bounds[:, 0] >= start_s) & (bounds[:, 0] < stop_s)
            odds[own] = np.exp(self._log_odds(scene, bounds[own]))
        return Proposals.from_probabilities(self.types, bounds, odds / odds.sum(axis=1, keepdims=True))

    def adapt(self, lessons: Sequence[Lesson], supervised: bool, progress: Progress = no_progress) -> Self:
        if not supervised:
            found = [self.name(x.sound, x.segments) if x.segments else self.propose(x.sound) for x in lessons]
            lessons = [
                replace(x, syllables=tuple(f.syllables()), checked=()) for x, f in zip(lessons, found, strict=True)
            ]
        features, labels = _examples(lessons, self.tuning, progress)
        old = [(*self.types, "")[kind] for kind in self.arrays["classes"]]
        return self._fit(self.tuning, np.vstack([features, self.arrays["features"]]), labels + old)

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"types": list(self.types), "tuning": self.tuning.to_json()}, self.arrays

    @classmethod
    def from_state(cls, data: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int) -> Self:
        return cls(data["types"], Tuning.from_json(data["tuning"]), arrays)


def _kernel(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    return np.exp(2 * first @ second.T - (first**2).sum(axis=1)[:, None] - (second**2).sum(axis=1))


def _scenes(sound: Sound, tuning: Tuning, within: Span) -> Any:
    hop_s, count = tuning.layout.hop(sound.rate_hz) / sound.rate_hz, tuning.layout.frame_count(sound)
    for block in range(0, count, BLOCK):
        if block * hop_s < within[1] and (block + BLOCK) * hop_s > within[0]:
            first = max(block - MARGIN, 0)
            power = band_power(sound, tuning.layout, first, min(block + BLOCK + MARGIN, count))
            yield block * hop_s, (block + BLOCK) * hop_s, hear(power, first * hop_s, hop_s, tuning)


def _examples(lessons: Sequence[Lesson], tuning: Tuning, progress: Progress) -> tuple[NDArray[Any], list[str]]:
    features, labels = [], []
    for done, lesson in enumerate(lessons):
        progress("Learning", done, len(lessons))
        truth, names = labelled_bounds(lesson)
        known = spans.union([*lesson.checked, *lesson.rejected, *map(tuple, truth.tolist())])
        for start_s, stop_s, scene in _scenes(lesson.sound, tuning, WHOLE):
            bounds = np.vstack([truth, find_candidates(scene, tuning)])
            bounds = bounds[(bounds[:, 0] >= start_s) & (bounds[:, 0] < stop_s)]
            shares = overlaps(bounds, np.vstack([truth, [[-2, -1]]]))
            best = shares.max(axis=1)
            keep = (best > 0.8) | (
                (best < 0.65) & np.array([spans.contains(known, t) for t in bounds.mean(axis=1)], bool)
            )
            features.append(describe(scene, bounds[keep], tuning))
            labels += [
                names[i] if share > 0.8 else ""
                for i, share in zip(shares.argmax(axis=1)[keep], best[keep], strict=True)
            ]
    return np.vstack(features), labels
