"""Noticing that a model suits the latest day's song less well than it did at first."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from ortolan.analysis.feedback import under_feedback
from ortolan.core.errors import BadFile
from ortolan.core.syllables import Syllable
from ortolan.io.audio.evtaf import Rec
from ortolan.project.recordings import Recording

FEWEST_SYLLABLES = 200
"""A day with fewer says too little."""

_FEWEST_RECORDINGS = 3
_BASELINE_DAYS = 3
_LEAST_RISE, _LEAST_FACTOR, _LEAST_DEVIATIONS = 0.03, 1.5, 3.0


class Tally(NamedTuple):
    """One recording's proposals, as the model made them: what people have answered since must not count."""

    individual: str
    day: str
    proposals: int
    doubtful: int

    @classmethod
    def of(cls, one: Recording, proposals: Sequence[Syllable], log: Rec | BadFile | None, feedback_ms: float) -> Self:
        """Those under feedback noise are left out. They are doubtful by the experiment's design."""
        onsets_s, offsets_s = np.reshape([each.span for each in proposals], (-1, 2)).T
        masked = under_feedback(log if isinstance(log, Rec) else None, onsets_s, offsets_s, feedback_ms / 1000)
        doubts = [each.is_doubtful for each in compress(proposals, ~masked)]
        return cls(one.individual, one.day, len(doubts), sum(doubts))


def drift_warnings(tallies: Iterable[Tally]) -> list[str]:
    """A sentence for each individual whose latest day has clearly more doubtful syllables than its first days."""
    by_day: dict[str, dict[str, list[Tally]]] = defaultdict(lambda: defaultdict(list))
    for tally in tallies:
        if tally.proposals:
            by_day[tally.individual][tally.day].append(tally)
    warnings = []
    for individual, days in sorted(by_day.items()):
        full = [day for day, own in sorted(days.items()) if _says_enough(own)]
        if len(full) < 2:
            continue
        first = full[: min(_BASELINE_DAYS, len(full) // 2)]
        (was, was_variance), (now, variance) = _share([t for day in first for t in days[day]]), _share(days[full[-1]])
        least = max(_LEAST_RISE, (_LEAST_FACTOR - 1) * was, _LEAST_DEVIATIONS * math.sqrt(variance + was_variance))
        if now - was >= least:
            then = first[0] if len(first) == 1 else f"{first[0]} to {first[-1]}"
            warnings.append(
                f"Confidence has fallen{f' for {individual}' if individual else ''}: {now:.0%} of syllables are "
                f"doubtful on {full[-1]}, against {was:.0%} on {then}. Label a song of that day. If nothing new "
                "was played to the bird, check the microphone too."
            )
    return warnings


def _says_enough(tallies: list[Tally]) -> bool:
    return len(tallies) >= _FEWEST_RECORDINGS and sum(tally.proposals for tally in tallies) >= FEWEST_SYLLABLES


def _share(tallies: list[Tally]) -> tuple[float, float]:
    """The doubtful share and its variance. Recordings are the units, so one noisy file is no drift."""
    proposals, doubtful = np.array([tally[2:] for tally in tallies], float).T
    share = doubtful.sum() / proposals.sum()
    scatter = np.sum((doubtful - share * proposals) ** 2) * len(tallies) / (len(tallies) - 1)
    return float(share), float(scatter / proposals.sum() ** 2)
