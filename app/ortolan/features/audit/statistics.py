"""Sampling stretches of audio, and estimating from them how many syllables are wrong."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from ortolan.core.spans import Span

MOST_SYLLABLES = 10
"""In one stretch. Errors come in clusters, so many short stretches tell more than a few long ones."""
FEWEST_SYLLABLES = 500
"""Before it is safe to stop. A lucky start gives a narrow interval, and stopping on it would bias the result."""

_SONG_LENGTHS, _QUIET_LENGTHS, _MARGIN_LENGTHS = 45, 120, 3
"""In typical syllables: the longest stretch with labels and without, and the silence kept around song."""
_MOST_QUIET_SHARE = 0.2
_TAIL = 0.025
_MOST_SYLLABLES_NEEDED = 1e9


def cut(span: Span, bounds_s: NDArray[Any], typical_s: float) -> NDArray[np.float64]:
    """The edges of stretches that cover all of `span`, and cut through none of the syllables (n, 2) inside it."""
    edges, margin_s, reached_s, count = [span[0]], _MARGIN_LENGTHS * typical_s, span[0], 0

    def quiet_until(stop_s: float) -> None:
        pieces = math.ceil((stop_s - edges[-1]) / (_QUIET_LENGTHS * typical_s))
        edges.extend(np.linspace(edges[-1], stop_s, pieces + 1)[1:].tolist())

    for onset_s, offset_s in [*bounds_s.tolist(), (span[1] + margin_s, math.inf)]:
        gap_s = onset_s - reached_s
        is_full = count >= MOST_SYLLABLES or offset_s - edges[-1] > _SONG_LENGTHS * typical_s
        if gap_s > 5 * margin_s:
            if count:
                edges.append(reached_s + margin_s)
            quiet_until(onset_s - margin_s)
            count = 0
        elif gap_s >= 0 and count and is_full and offset_s < math.inf:
            edges.append(reached_s + gap_s / 2)
            count = 0
        reached_s, count = max(reached_s, offset_s), count + 1
    return np.array([*(edge for edge in edges if edge < span[1] - 1e-6 or edge == span[0]), span[1]])


def draw(quiet: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.intp]:
    """A random order of stretches, any start of which is a sample. Quiet ones are thinned if they would swamp it."""
    with_song, without = rng.permutation(np.flatnonzero(~quiet)), rng.permutation(np.flatnonzero(quiet))
    share = min(len(without) / max(len(quiet), 1), _MOST_QUIET_SHARE) or 1.0
    turns = (np.arange(len(with_song)) + 0.5) / max(1 - share, 1e-9), (np.arange(len(without)) + 0.5) / share
    return np.concatenate([with_song, without])[np.argsort(np.concatenate(turns), kind="stable")]


class StretchErrors(NamedTuple):
    """What a person found in one stretch."""

    quiet: bool
    """It had no labels or proposals."""
    syllables: int
    misnamed: int
    missed: int
    extra: int

    @classmethod
    def of(cls, before: Sequence[str], after: Sequence[str]) -> "StretchErrors":
        """The fewest edits that turn the labels as they were into those that the person left."""
        codes = {label: code for code, label in enumerate({*before, *after})}
        edits = Levenshtein.editops([codes[label] for label in before], [codes[label] for label in after])
        tags = [edit.tag for edit in edits]
        return cls(not before, len(after), tags.count("replace"), tags.count("insert"), tags.count("delete"))


class Estimate(NamedTuple):
    """Errors for each true syllable, with an interval from the gamma distribution that fits their weighted count.

    Stretches are the units, so errors that come together widen it. With one error to a stretch and equal weights, it
    is the exact Poisson interval.
    """

    error: float
    variance: float
    step: float
    """How much one more error would add."""
    syllables: int

    @classmethod
    def of(cls, findings: Sequence[StretchErrors], with_song: int, quiet: int) -> "Estimate | None":
        """From a sample of `with_song` and `quiet` stretches in all. None until it holds a syllable."""
        table = np.array(findings, float).reshape(-1, len(StretchErrors._fields))
        is_quiet, syllables, errors = table[:, 0] > 0, table[:, 1], table[:, 2:].sum(axis=1)
        if not syllables.any():
            return None
        weights = np.where(is_quiet, quiet / max(is_quiet.sum(), 1), with_song / max((~is_quiet).sum(), 1))
        shares = weights / (weights @ syllables)
        # The next error is likeliest to lie where the syllables are, and to be as large as those seen so far.
        step = float(np.average(shares, weights=syllables)) * (errors @ errors + 1) / (errors.sum() + 1)
        return cls(float(shares @ errors), float(np.sum((shares * errors) ** 2)), step, int(syllables.sum()))

    @property
    def interval(self) -> tuple[float, float]:
        """Of 95 %."""
        low = _gamma_quantile(self.error, self.variance, _TAIL) if self.error else 0.0
        return low, _gamma_quantile(self.error + self.step, self.variance + self.step**2, 1 - _TAIL)

    @property
    def width(self) -> float:
        return self.interval[1] - self.interval[0]

    def more_for(self, width: float) -> int:
        """About how many more syllables narrow the interval to `width`, if errors go on as they have."""
        least = max(FEWEST_SYLLABLES - self.syllables, 0)
        if self.width <= width:
            return least
        low, high = 1.0, _MOST_SYLLABLES_NEEDED / self.syllables
        while high > 1.001 * low:
            times = math.sqrt(low * high)
            larger = self._replace(variance=self.variance / times, step=self.step / times)
            low, high = (low, times) if larger.width <= width else (times, high)
        return max(math.ceil((high - 1) * self.syllables), least)


def _gamma_quantile(mean: float, variance: float, share: float) -> float:
    from scipy.special import gammaincinv

    return float(gammaincinv(mean**2 / variance, share) * variance / mean)
