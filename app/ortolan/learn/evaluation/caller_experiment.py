"""The experiment of Tao, Johnson and Osiejuk 2008: how well does a model serve an individual that it has not heard?

Each individual's labelled songs are dealt into a test half and an adaptation half. The caller-independent model is
trained on other individuals, and the caller-dependent one on the adaptation half. Adapted ones start from the former.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ortolan.core.errors import OrtolanError
from ortolan.core.songs import separator, song_type, split_songs
from ortolan.learn import methods
from ortolan.learn.adaptation import Configurable
from ortolan.learn.evaluation.caller_sets import SongInRecording, as_training_data, at_most, split_in_halves
from ortolan.learn.evaluation.metrics import pair
from ortolan.learn.labeller import Labeller, Options, TrainingRecording

INDEPENDENT = "Caller-independent"
DEPENDENT = "Caller-dependent"
ADAPTED = "Adapted"
MEANS_ONLY = "Adapted, means only"
UNSUPERVISED = "Adapted without labels"

SHARES = tuple(tenths / 10 for tenths in range(1, 11))
"""Of the adaptation half."""
MOST_SONGS = 30
"""Of one individual and song type, in each of the training, adaptation and test sets."""
MOST_POPULATIONS = 10
"""With more individuals than this, several are left out of each caller-independent model."""
LEAST_RECURRING = 0.5
"""Where fewer songs share their type with another, as in Bengalese finches, syllables are scored instead."""


@dataclass(frozen=True)
class AdaptationCurve:
    """One line of the paper's Figure 5."""

    system: str
    shares: tuple[float, ...]
    """Of each individual's adaptation songs, from 0 to 1."""
    songs: tuple[float, ...]
    """The mean number of adaptation songs for an individual."""
    accuracy: tuple[float, ...]


@dataclass(frozen=True)
class IndividualResult:
    """One row of Table II, with the whole adaptation half in use. Accuracies run from 0 to 1."""

    individual: str
    adaptation_songs: int
    test_songs: int
    song_types: tuple[str, ...]
    types: tuple[str, ...]
    independent: float
    dependent: float
    adapted: float


@dataclass(frozen=True)
class SongTypeResult:
    """One step of Figure 6: the accuracy over the test songs of this type and of all commoner ones."""

    song_type: str
    count: int
    independent: float
    dependent: float
    adapted: float


@dataclass(frozen=True)
class CallerExperiment:
    """The result of the individuals experiment (Tao, Johnson and Osiejuk 2008)."""

    measure: str
    """Either "song-type accuracy" or "syllable accuracy", both from raw audio."""
    curves: tuple[AdaptationCurve, ...]
    individuals: tuple[IndividualResult, ...]
    total: IndividualResult
    song_types: tuple[SongTypeResult, ...]

    @property
    def error_cut(self) -> float | None:
        """The share of the caller-independent errors that adaptation removes, if there are any. The paper's is 0.66."""
        before, after = 1 - self.total.independent, 1 - self.total.adapted
        return 1 - after / before if before else None


class _SongScore(NamedTuple):
    """How one model did on one test song."""

    individual: str
    song_type: tuple[str, ...]
    right: int
    out_of: int


class _Plan(NamedTuple):
    method: str
    options: Options | None
    by_song: bool
    training: dict[str, list[TrainingRecording]]
    """What each individual gives to the caller-independent models of the others."""
    halves: dict[str, tuple[list[SongInRecording], list[SongInRecording]]]
    """Each individual's adaptation songs and test songs."""


Map = Callable[[Callable[[Any, Any], Any], Any, Sequence[Any], str], list[Any]]
"""Given a function, its first argument, its second ones and the name of the stage: the results, in order."""


def _one_by_one(function: Callable[[Any, Any], Any], shared: Any, tasks: Sequence[Any], stage: str) -> list[Any]:
    return [function(shared, task) for task in tasks]


def run_caller_experiment(
    training_data: Sequence[TrainingRecording],
    method: str = "hmm",
    options: Options | None = None,
    map_: Map = _one_by_one,
) -> CallerExperiment:
    """The adapted models are scored as they come, without the safeguards of `adaptation.adapt`, as in the paper."""
    plan = _plan(training_data, method, options)
    names = list(plan.halves)
    groups = [names[first::MOST_POPULATIONS] for first in range(min(len(names), MOST_POPULATIONS))]
    trained = map_(_train_without, plan, groups, "Training on the other individuals")
    bases = {name: base for group, base in zip(groups, trained, strict=True) for name in group}
    counts = {(name, share): _count(plan.halves[name][0], share) for name in names for share in (0.0, *SHARES)}
    # With few songs, several shares come to the same number.
    amounts = sorted({(name, count) for (name, _), count in counts.items()})
    tasks = [(bases[name], name, count) for name, count in amounts]
    tested = dict(zip(amounts, map_(_test_amount, plan, tasks, "Testing individuals"), strict=True))
    scores: dict[tuple[str, float], list[_SongScore]] = defaultdict(list)
    for (name, share), count in counts.items():
        for system, made in tested[name, count].items():
            scores[system, share] += made
    labels = (each.label for recording in training_data for each in recording.syllables)
    return _summarise(plan.halves, scores, plan.by_song, separator(labels))


def _plan(training_data: Sequence[TrainingRecording], method: str, options: Options | None) -> _Plan:
    songs: dict[str, list[SongInRecording]] = defaultdict(list)
    for recording in training_data:
        for song in split_songs(recording.syllables, recording.song_gap_s):
            songs[recording.individual].append(SongInRecording(recording, song))
    if len(songs) < 2 or max(map(len, songs.values())) < 2:
        raise OrtolanError(
            "This experiment needs labelled songs from at least two individuals, and two songs or more from one of "
            "them. If the sub-folders are individuals, say so first."
        )
    counts = Counter(one.song.song_type for each in songs.values() for one in each)
    by_song = sum(count for count in counts.values() if count > 1) >= LEAST_RECURRING * counts.total()
    training = {name: as_training_data(at_most(own, MOST_SONGS, by_song)) for name, own in songs.items()}
    for recording in training_data:
        if not recording.syllables:
            training.setdefault(recording.individual, []).append(recording)
    tested = [name for name in sorted(songs) if len(songs[name]) > 1]
    halves = {name: split_in_halves(at_most(songs[name], 2 * MOST_SONGS, by_song)) for name in tested}
    return _Plan(method, options, by_song, training, halves)


def _train_without(plan: _Plan, left_out: Collection[str]) -> Labeller:
    others = [recording for name, own in plan.training.items() if name not in left_out for recording in own]
    return methods.train(others, plan.method, plan.options)


def _test_amount(plan: _Plan, task: tuple[Labeller, str, int]) -> dict[str, list[_SongScore]]:
    """Each system's scores, given a caller-independent model, an individual and the number of its own songs."""
    base, name, count = task
    adaptation, test = plan.halves[name]
    systems = _systems(base, as_training_data(adaptation[:count]), plan.options) if count else [(INDEPENDENT, base)]
    return {system: _scores(model, test, plan.by_song) for system, model in systems}


def _count(adaptation: Sequence[SongInRecording], share: float) -> int:
    return math.ceil(round(share * len(adaptation), 6))


def _systems(
    base: Labeller, taught: list[TrainingRecording], options: Options | None
) -> Iterator[tuple[str, Labeller]]:
    yield DEPENDENT, methods.train(taught, base.method, options)
    yield ADAPTED, base.adapt(taught, True)
    if isinstance(base, Configurable) and any(option.name == "mllr" for option in base.OPTIONS):
        yield MEANS_ONLY, base.with_options({"mllr": "means"}).adapt(taught, True)
    if not base.adapts_without_labels:
        return
    unlabelled = []
    for recording in taught:
        # Nothing of the labels is given away, not even the bounds: only where each song is.
        spans = [
            SongInRecording(recording, song).span for song in split_songs(recording.syllables, recording.song_gap_s)
        ]
        found = tuple(one.span for span in spans for one in base.propose(recording.sound, span).syllables())
        if found:
            unlabelled.append(TrainingRecording(recording.sound, checked=(), segments=found, name=recording.name))
    yield UNSUPERVISED, base.adapt(unlabelled, False) if unlabelled else base


def _scores(model: Labeller, test: Sequence[SongInRecording], by_song: bool) -> list[_SongScore]:
    scores = []
    for one in test:
        found = model.propose(one.recording.sound, one.span).syllables()
        if by_song:
            right, out_of = int(song_type(one.label for one in found) == one.song.song_type), 1
        else:
            pairs = pair(one.song.syllables, found)
            right, out_of = sum(one.is_right for one in pairs), len(pairs)
        scores.append(_SongScore(one.recording.individual, one.song.song_type, right, out_of))
    return scores


def _accuracy(scores: Iterable[_SongScore]) -> float:
    scores = list(scores)
    return sum(score.right for score in scores) / sum(score.out_of for score in scores)


def _summarise(
    halves: dict[str, tuple[list[SongInRecording], list[SongInRecording]]],
    scores: dict[tuple[str, float], list[_SongScore]],
    by_song: bool,
    between: str,
) -> CallerExperiment:
    final = [scores[INDEPENDENT, 0.0], scores[DEPENDENT, 1.0], scores[ADAPTED, 1.0]]
    songs = tuple(sum(_count(half, share) for half, _ in halves.values()) / len(halves) for share in SHARES)
    start = _accuracy(final[0])
    curves = [AdaptationCurve(INDEPENDENT, (0.0, *SHARES), (0.0, *songs), (start,) * (len(songs) + 1))]
    for system in (DEPENDENT, UNSUPERVISED, MEANS_ONLY, ADAPTED):
        if (system, 1.0) in scores:
            accuracy = tuple(_accuracy(scores[system, share]) for share in SHARES)
            # With no songs, an adapted model is the independent one, and a dependent one does not exist.
            curves.append(
                AdaptationCurve(system, SHARES, songs, accuracy)
                if system == DEPENDENT
                else AdaptationCurve(system, (0.0, *SHARES), (0.0, *songs), (start, *accuracy))
            )

    def row(title: str, names: Collection[str]) -> IndividualResult:
        adaptation, test = ([one for name in names for one in halves[name][half]] for half in (0, 1))
        sung = Counter(one.song.song_type for one in adaptation + test)
        return IndividualResult(
            title,
            len(adaptation),
            len(test),
            tuple(between.join(each) for each, _ in sung.most_common()),
            tuple(sorted({label for each in sung for label in each})),
            *(_accuracy(score for score in system if score.individual in names) for system in final),
        )

    steps, included = [], set()
    for each, count in Counter(score.song_type for score in final[0]).most_common():
        included.add(each)
        accuracies = (_accuracy(score for score in system if score.song_type in included) for system in final)
        steps.append(SongTypeResult(between.join(each), count, *accuracies))
    return CallerExperiment(
        "song-type accuracy" if by_song else "syllable accuracy",
        tuple(curves),
        tuple(row(name, [name]) for name in halves),
        row("Total", halves),
        tuple(steps),
    )
