"""The experiment of Tao, Johnson and Osiejuk 2008: how well does a model serve an individual that it has not heard?

Each individual's labelled songs are dealt into a test half and an adaptation half. The caller-independent model is
trained on other individuals, and the caller-dependent one on the adaptation half. Adapted ones start from the former.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.songs import Song, separator, song_type, split_songs
from ortolan.core.spans import Span, subtract, union
from ortolan.core.syllables import in_time_order
from ortolan.learn import methods
from ortolan.learn.adaptation import Configurable, fixed_progress
from ortolan.learn.evaluation.metrics import pair
from ortolan.learn.labeller import Labeller, Options, TrainingRecording

INDEPENDENT = "Caller-independent"
DEPENDENT = "Caller-dependent"
ADAPTED = "Adapted"
MEANS_ONLY = "Adapted, means only"
UNSUPERVISED = "Adapted without labels"

SHARES = (0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
MOST_SONGS = 60
"""Of one individual, in each half."""
MOST_POPULATIONS = 10
"""With more individuals than this, several are left out of each caller-independent model."""
LEAST_RECURRING = 0.5
"""Where fewer songs share their type with another, as in Bengalese finches, syllables are scored instead."""


@dataclass(frozen=True)
class AdaptationCurve:
    """One line of the paper's Figure 5."""

    system: str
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


class _SongInRecording(NamedTuple):
    """One song, and the recording that it is in."""

    recording: TrainingRecording
    song: Song

    @property
    def span(self) -> Span:
        onset_s, offset_s = self.song.span
        margin_s = self.recording.song_gap_s / 2
        return max(onset_s - margin_s, 0.0), offset_s + margin_s


class _SongScore(NamedTuple):
    """How one model did on one test song."""

    individual: str
    song_type: tuple[str, ...]
    right: int
    out_of: int


def run_caller_experiment(
    training_data: Sequence[TrainingRecording],
    method: str = "hmm",
    options: Options | None = None,
    progress: Progress = no_progress,
) -> CallerExperiment:
    """The adapted models are scored as they come, without the safeguards of `adaptation.adapt`, as in the paper."""
    songs: dict[str, list[_SongInRecording]] = defaultdict(list)
    for recording in training_data:
        for song in split_songs(recording.syllables, recording.song_gap_s):
            songs[recording.individual].append(_SongInRecording(recording, song))
    halves = {name: _split(songs[name]) for name in sorted(songs) if len(songs[name]) > 1}
    if len(songs) < 2 or not halves:
        raise OrtolanError(
            "This experiment needs labelled songs from at least two individuals, and two songs or more from one of "
            "them. If the sub-folders are individuals, say so first."
        )
    counts = Counter(one.song.song_type for each in songs.values() for one in each)
    by_song = sum(count for count in counts.values() if count > 1) >= LEAST_RECURRING * counts.total()
    scores: dict[tuple[str, float], list[_SongScore]] = defaultdict(list)
    names, done = list(halves), 0
    for first in range(min(len(names), MOST_POPULATIONS)):
        left_out, steps = names[first::MOST_POPULATIONS], len(names) * len(SHARES)
        others = [recording for recording in training_data if recording.individual not in left_out]
        base = methods.train(others, method, options, fixed_progress(progress, "Testing individuals", done, steps))
        for name in left_out:
            adaptation, test = halves[name]
            scores[INDEPENDENT, 1.0] += _scores(base, test, by_song)
            by_count: dict[int, dict[str, list[_SongScore]]] = {}
            for share in SHARES:
                report, count = fixed_progress(progress, "Testing individuals", done, steps), _count(adaptation, share)
                report("", 0, 0)
                if count not in by_count:
                    systems = _systems(base, _as_training_data(adaptation[:count]), options, report)
                    by_count[count] = {system: _scores(model, test, by_song) for system, model in systems}
                for system, made in by_count[count].items():
                    scores[system, share] += made
                done += 1
    return _summarise(halves, scores, by_song, separator(label for each in counts for label in each))


def _split(songs: list[_SongInRecording]) -> tuple[list[_SongInRecording], list[_SongInRecording]]:
    """Adaptation songs and test songs, with each song type in both where it can be.

    The order is random but repeatable, so that the first few adaptation songs are a fair sample.
    """
    chosen = random.Random(0).sample(songs, min(len(songs), 2 * MOST_SONGS))
    ranks = sorted(range(len(chosen)), key=lambda index: chosen[index].song.song_type)
    return [chosen[index] for index in sorted(ranks[::2])], [chosen[index] for index in ranks[1::2]]


def _count(adaptation: Sequence[_SongInRecording], share: float) -> int:
    return math.ceil(round(share * len(adaptation), 6))


def _as_training_data(songs: Sequence[_SongInRecording]) -> list[TrainingRecording]:
    """Training recordings that hold these songs, and nothing of the other songs in their recordings."""
    by_recording = defaultdict(list)
    for one in songs:
        by_recording[id(one.recording)].append(one)
    training_data = []
    for each in by_recording.values():
        recording, kept = each[0].recording, {one.song.span for one in each}
        hidden = union(
            _SongInRecording(recording, song).span
            for song in split_songs(recording.syllables, recording.song_gap_s)
            if song.span not in kept
        )
        training_data.append(
            replace(
                recording,
                syllables=in_time_order([syllable for one in each for syllable in one.song.syllables]),
                checked=tuple(part for span in recording.checked for part in subtract(span, hidden)),
            )
        )
    return training_data


def _systems(
    base: Labeller, taught: list[TrainingRecording], options: Options | None, progress: Progress
) -> Iterator[tuple[str, Labeller]]:
    yield DEPENDENT, methods.train(taught, base.method, options, progress)
    yield ADAPTED, base.adapt(taught, True, progress)
    if isinstance(base, Configurable) and any(option.name == "mllr" for option in base.OPTIONS):
        yield MEANS_ONLY, base.with_options({"mllr": "means"}).adapt(taught, True, progress)
    unlabelled = []
    for recording in taught:
        # Nothing of the labels is given away, not even the bounds: only where each song is.
        spans = [
            _SongInRecording(recording, song).span for song in split_songs(recording.syllables, recording.song_gap_s)
        ]
        found = tuple(one.span for span in spans for one in base.propose(recording.sound, span).syllables())
        if found:
            unlabelled.append(TrainingRecording(recording.sound, checked=(), segments=found, name=recording.name))
    yield UNSUPERVISED, base.adapt(unlabelled, False, progress) if unlabelled else base


def _scores(model: Labeller, test: Sequence[_SongInRecording], by_song: bool) -> list[_SongScore]:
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
    halves: dict[str, tuple[list[_SongInRecording], list[_SongInRecording]]],
    scores: dict[tuple[str, float], list[_SongScore]],
    by_song: bool,
    between: str,
) -> CallerExperiment:
    final = [scores[system, 1.0] for system in (INDEPENDENT, DEPENDENT, ADAPTED)]
    songs = tuple(sum(_count(half, share) for half, _ in halves.values()) / len(halves) for share in SHARES)
    start = _accuracy(final[0])
    curves = [AdaptationCurve(INDEPENDENT, (0.0, *songs), (start,) * (len(songs) + 1))]
    for system in (DEPENDENT, UNSUPERVISED, MEANS_ONLY, ADAPTED):
        if (system, 1.0) in scores:
            accuracy = tuple(_accuracy(scores[system, share]) for share in SHARES)
            # With no songs, an adapted model is the independent one, and a dependent one does not exist.
            curves.append(
                AdaptationCurve(system, songs, accuracy)
                if system == DEPENDENT
                else AdaptationCurve(system, (0.0, *songs), (start, *accuracy))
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
