"""The experiment of Nicholson 2016: accuracy against the number of training songs, for methods side by side."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import OrtolanError
from ortolan.learn import methods
from ortolan.learn.evaluation.splits import LabelledSong, labelled_songs, only, spread
from ortolan.learn.labeller import Options, TrainingRecording

SIZES = (3, 6, 9, 12, 15, 18, 21, 24, 27, 33, 39)
DRAWS = 5
MOST_TESTED = 40
FEWEST_EXAMPLES = 10
"""A rarer type, such as a stray letter, would sway an average over types."""
WORTHWHILE_GAIN = 0.002

_Naming = Callable[[Sequence[LabelledSong], Sequence[LabelledSong]], list[str]]
"""Learns from some songs, and names every syllable of others on the person's bounds."""


@dataclass(frozen=True, eq=False)
class CurvePlan:
    training_data: Mapping[int, TrainingRecording]
    draws: Sequence[Sequence[LabelledSong]]
    """Each in random order. Taking the first so many makes a draw's larger sets hold its smaller ones."""
    tests: Sequence[Sequence[LabelledSong]]
    sizes: tuple[int, ...]
    left_out: frozenset[str]
    scored: frozenset[str]
    setup: str
    """What was trained and tested on, for the user."""


class LearningCurve(NamedTuple):
    """The accuracy of one method on people's bounds."""

    method: str
    accuracies: NDArray[np.float64]
    """(draws, sizes), each averaged over types, from 0 to 1."""

    @property
    def mean(self) -> NDArray[np.float64]:
        """Over draws, for each size."""
        return self.accuracies.mean(axis=0)

    @property
    def deviation(self) -> NDArray[np.float64]:
        """The standard deviation over draws, for each size."""
        return self.accuracies.std(axis=0, ddof=1)


class LearningCurves(NamedTuple):
    """The result of the learning-curve experiment (Nicholson 2016)."""

    sizes: tuple[int, ...]
    """The numbers of training songs."""
    curves: list[LearningCurve]
    setup: str
    """What was trained and tested on."""

    @property
    def verdict(self) -> str:
        """Whether more labels will pay with the first method, from what the last doubling of the songs gave."""
        sizes, curve = self.sizes, self.curves[0]
        if len(sizes) < 2:
            return "Too few songs are labelled to show a trend. Label one or two more."
        half = int(np.abs(np.array(sizes[:-1]) - sizes[-1] / 2).argmin())
        gains, before, after = curve.accuracies[:, -1] - curve.accuracies[:, half], curve.mean[half], curve.mean[-1]
        change = (
            f"from {sizes[half]} to {sizes[-1]} songs, the accuracy of {curve.method} went from "
            f"{100 * before:.1f} % to {100 * after:.1f} %"
        )
        if gains.mean() < WORTHWHILE_GAIN or after > 1 - WORTHWHILE_GAIN:
            hint = " Look for slips and rare types instead." if after < 0.98 else ""
            return f"Labelling more songs is unlikely to pay: {change}.{hint}"
        if gains.mean() < gains.std(ddof=1) / np.sqrt(len(gains)):
            return f"Labelling more songs may pay: {change}, but that varies with the songs drawn."
        return f"Labelling more songs should still pay: {change}."


def plan_curve(training_data: Sequence[TrainingRecording], left_out: Collection[str] = ()) -> CurvePlan:
    songs = labelled_songs(training_data)
    if unknown := sorted(set(left_out) - {each.label for song in songs for each in song.syllables}):
        raise OrtolanError(f"No syllable is labelled {', '.join(map(repr, unknown))}, so it cannot be left out.")
    songs = [song for song in songs if any(each.label not in left_out for each in song.syllables)]
    individuals = Counter(training_data[song.recording].individual for song in songs)
    individual = max(individuals, key=individuals.__getitem__, default="")
    songs = [song for song in songs if training_data[song.recording].individual == individual]
    if len(songs) < 2:
        raise OrtolanError("At least two labelled songs of one individual are needed for a learning curve.")

    pool, others = _split_by_day(training_data, songs)
    sizes = _sizes(len(pool) if others else len(pool) - max(1, len(pool) // 4))
    orders = [np.random.default_rng(draw).permutation(len(pool)) for draw in range(DRAWS)]
    draws = [[pool[index] for index in order[: sizes[-1] + MOST_TESTED]] for order in orders]
    tests = [spread(others, MOST_TESTED) or draw[sizes[-1] :] for draw in draws]
    draws = [draw[: sizes[-1]] for draw in draws]

    counts = Counter(each.label for song in songs for each in song.syllables if each.label not in left_out)
    rare = sorted(label for label, count in counts.items() if count < min(FEWEST_EXAMPLES, max(counts.values()) / 4))
    if not all(
        any(counts[each.label] and each.label not in rare for s in test for each in s.syllables) for test in tests
    ):
        rare = []
    tested = f"{len(tests[0])} {'of other days' if others else 'that were not drawn'}"
    setup = [
        f"{DRAWS} draws from {len(pool):,} songs{f' of {individual}' if len(individuals) > 1 else ''}, "
        f"tested on {tested}, on your own bounds."
    ]
    setup += [f"Left out: {', '.join(sorted(left_out))}."] if left_out else []
    setup += [f"Too rare to score: {', '.join(rare)}."] if rare else []
    used = {song.recording: training_data[song.recording] for part in draws + tests for song in part}
    return CurvePlan(used, draws, tests, sizes, frozenset(left_out), frozenset(counts.keys() - rare), " ".join(setup))


def run_draw(plan: CurvePlan, task: tuple[str, Options, int]) -> list[float]:
    """The accuracy of one (method, options, draw) at each size."""
    from ortolan.learn.classic.classifiers import CLASSIFIERS

    method, options, draw = task
    name = (_classic_naming if method in CLASSIFIERS else _naming)(plan, method, options)
    truth = np.array([each.label for song in plan.tests[draw] for each in song.syllables])
    accuracies = []
    for size in plan.sizes:
        right = np.array(name(plan.draws[draw][:size], plan.tests[draw])) == truth
        accuracies.append(float(np.mean([right[truth == label].mean() for label in sorted(plan.scored & {*truth})])))
    return accuracies


def _split_by_day(
    training_data: Sequence[TrainingRecording], songs: list[LabelledSong]
) -> tuple[list[LabelledSong], list[LabelledSong]]:
    """The fullest days, up to half of the songs, and the rest. With one day, or too few songs, there is no rest."""
    days = defaultdict(list)
    for song in songs:
        days[training_data[song.recording].day].append(song)
    pool: list[LabelledSong] = []
    for own in sorted(days.values(), key=len, reverse=True)[:-1]:
        if len(pool) < min(len(songs) / 2, 2 * SIZES[-1]):
            pool += own
    drawn = {(song.recording, song.span) for song in pool}
    return (
        (pool, [song for song in songs if (song.recording, song.span) not in drawn]) if len(pool) >= 2 else (songs, [])
    )


def _sizes(most: int) -> tuple[int, ...]:
    """The paper's steps, and smaller ones where too few of those fit."""
    steps = {size for size in SIZES if size <= most}
    return tuple(sorted(steps if len(steps) >= 3 else {size for size in (1, 2, most, *steps) if size <= most}))


def _bounds(song: LabelledSong) -> list[tuple[float, float]]:
    return [each.span for each in song.syllables]


def _naming(plan: CurvePlan, method: str, options: Options) -> _Naming:
    def name(taught: Sequence[LabelledSong], tested: Sequence[LabelledSong]) -> list[str]:
        labeller = methods.train(only(plan.training_data, taught, plan.left_out), method, options)
        named = (labeller.name(plan.training_data[song.recording].sound, _bounds(song)) for song in tested)
        return [each.label for part in named for each in part.syllables()]

    return name


def _classic_naming(plan: CurvePlan, method: str, options: Options) -> _Naming:
    """These features do not depend on training, so each song is measured once for all sizes."""
    from ortolan.learn.classic.calibrated import MOST_EXAMPLES, CalibratedClassifier, FeatureExamples, fair_sample
    from ortolan.learn.classic.features import FEATURE_SETS
    from ortolan.learn.classic.labeller import ClassicLabeller, common_rate_hz

    features = FEATURE_SETS[ClassicLabeller.feature_set(method, options)]
    rate_hz = common_rate_hz(list(plan.training_data.values()))

    @cache
    def measured(recording: int, bounds: tuple[tuple[float, float], ...]) -> NDArray[np.float32]:
        return features.describe(plan.training_data[recording].sound, rate_hz, np.array(bounds), np.array(bounds))

    def table(songs: Sequence[LabelledSong]) -> NDArray[np.float32]:
        return np.vstack([measured(song.recording, tuple(_bounds(song))) for song in songs])

    def name(taught: Sequence[LabelledSong], tested: Sequence[LabelledSong]) -> list[str]:
        labels = np.array([each.label for song in taught for each in song.syllables])
        numbers = np.repeat(np.arange(len(taught)), [len(song.syllables) for song in taught])
        examples = FeatureExamples(table(taught), labels, numbers).take(
            np.flatnonzero(~np.isin(labels, list(plan.left_out)))
        )
        classifier = CalibratedClassifier.train(method, examples.take(fair_sample(examples.labels, MOST_EXAMPLES)))
        return [classifier.types[best] for best in classifier.probabilities(table(tested)).argmax(axis=1)]

    return name
