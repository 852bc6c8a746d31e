"""How good a model is: its proposals for labelled songs that were held out of training in turn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ortolan.core.errors import OrtolanError
from ortolan.core.sound import ArraySound
from ortolan.core.spans import Span, contains, overlap, union
from ortolan.core.syllables import DOUBTFUL_BELOW
from ortolan.core.wording import counted
from ortolan.learn.evaluation.metrics import Pair, pair_with_labels, pairs_edit_distance
from ortolan.learn.evaluation.splits import LabelledSong, labelled_songs, only, spread
from ortolan.learn.labeller import Labeller, TrainingRecording

ONE_BY_ONE = 8
"""Up to so many songs, each is a fold of its own in a full test."""
FOLDS, QUICK_FOLDS = 5, 4
MOST_TAUGHT = 150
"""Songs in a fold's training set; more if they are short, up to `MOST_TESTED`."""
MOST_TESTED = 1000
ENOUGH_SYLLABLES = 4500
ENOUGH_EXAMPLES = 10
NOTHING = ""
"""In place of a label: the person left the sound out, or the model did."""

_FRAMES_IN_MEMORY = 20_000_000
_SURE = 0.99
_SAME_BOUNDS = 0.65
_SONG_TYPES = 3
"""So many types among unlabelled sounds in a row are song that the person did not get to."""
_HIGH_ERROR = 0.05
_FEW = 8
"""One rendition in so many, or fewer, is too few for a habit of the model."""
_STRAY = 2
"""A label that was used no more often may be a mistyped key."""


class Fold(NamedTuple):
    taught: list[TrainingRecording]
    tested: list[tuple[TrainingRecording, Span]]


class HeldOutSound(NamedTuple):
    """One sound of a held-out song."""

    recording: str
    span: Span
    true: str
    found: str
    confidence: float
    suspect: bool
    """The model is sure enough of another answer for the label to be in doubt."""


class LabelError(NamedTuple):
    """A person's decision that the rest of their labels speak against."""

    recording: str
    span: Span
    label: str
    suggestion: str
    """`NOTHING` for a stretch of several syllables."""
    confidence: float
    reason: str


class SongResult(NamedTuple):
    cases: list[HeldOutSound]
    edits: int
    unfinished: list[LabelError]


class TypeScore(NamedTuple):
    """How one type did in held-out songs."""

    label: str
    examples: int
    """In all labelled songs, tested or not."""
    tested: int
    misnamed: int
    missed: int
    advice: str
    """Why it needs more examples, if it does."""

    @property
    def error(self) -> float:
        """The share that was misnamed or missed, from 0 to 1."""
        return (self.misnamed + self.missed) / max(self.tested, 1)


def plan_folds(training_data: Sequence[TrainingRecording], quick: bool = False) -> list[Fold]:
    """Each fold's size is bounded, so that time is too, whatever the number of labels."""
    songs = labelled_songs(training_data)
    if len(songs) < 2:
        raise OrtolanError("At least two labelled songs are needed: one to learn from and one to test on.")
    tested = spread(songs, MOST_TESTED)
    count = min(len(songs), QUICK_FOLDS) if quick else len(songs) if len(songs) <= ONE_BY_ONE else FOLDS
    songless = spread(
        [recording for recording in training_data if recording.checked and not recording.syllables], MOST_TAUGHT // 5
    )
    enough = ENOUGH_SYLLABLES * len(songs) // sum(len(song.syllables) for song in songs)
    most_taught, folds = min(max(enough, MOST_TAUGHT), MOST_TESTED), []
    for number in range(count):
        held: list[LabelledSong] = tested[number::count]
        places = {(song.recording, song.span) for song in held}
        taught = only(
            training_data, spread([song for song in songs if (song.recording, song.span) not in places], most_taught)
        )
        folds.append(Fold(taught + songless, [(only(training_data, [song])[0], song.span) for song in held]))
    return folds


def score_quickly(_: None, fold: Fold) -> list[SongResult]:
    """By an `auto` model that is trained with little effort, and like any other only on the fold's taught songs."""
    from ortolan.learn.auto.effort import QUICK
    from ortolan.learn.auto.labeller import AutoLabeller

    taught = fold.taught
    # Training reads the same audio several times, and decoding it would take a fifth of a quick one.
    if sum(each.sound.frames for each in taught) <= _FRAMES_IN_MEMORY:
        taught = [replace(each, sound=ArraySound(each.sound.read(), each.sound.rate_hz)) for each in taught]
    labeller = AutoLabeller.train_with(taught, QUICK)
    return [score_song(labeller, recording, span, {}) for recording, span in fold.tested]


def score_song(labeller: Labeller, recording: TrainingRecording, within: Span, names: Mapping[str, str]) -> SongResult:
    """Compare proposals from raw audio with the person's labels. `names` are what its types are called now."""
    proposed = labeller.propose(recording.sound, within).syllables()
    found = [each._replace(label=names.get(each.label, each.label)) for each in proposed]
    rejected = union(recording.rejected)

    def is_overlooked(one: Pair) -> bool:
        return one.true is None and not contains(rejected, one.syllable.middle_s)

    pairs, unfinished = [], []
    for overlooked, group in groupby(pair_with_labels(recording, found), is_overlooked):
        run = list(group)
        sure = [one.syllable for one in run if overlooked and not one.syllable.is_doubtful]
        if len({each.label for each in sure}) >= _SONG_TYPES:
            reason = f"song without labels, {len(run)} sounds"
            span = run[0].syllable.onset_s, run[-1].syllable.offset_s
            confidence = max(each.confidence or 0.0 for each in sure)
            unfinished.append(LabelError(recording.name, span, NOTHING, NOTHING, confidence, reason))
        else:
            pairs += run
    return SongResult(
        [_case(recording.name, one, is_overlooked(one)) for one in pairs], pairs_edit_distance(pairs), unfinished
    )


def _case(recording: str, one: Pair, overlooked: bool) -> HeldOutSound:
    true, found = one
    confidence = (found.confidence or 0.0) if found else 0.0
    if found is None or found.unfamiliar or one.is_right:
        suspect = False
    elif true is None:
        suspect = overlooked and confidence >= _SURE
    else:
        suspect = bool(confidence >= DOUBTFUL_BELOW and overlap(true.span, found.span) >= _SAME_BOUNDS)
    labels = (side.label if side else NOTHING for side in one)
    return HeldOutSound(recording, one.syllable.span, next(labels), next(labels), confidence, suspect)


@dataclass(frozen=True, eq=False)
class HeldOutReport:
    """How models did on labelled songs that they had not heard, from raw audio."""

    method: str
    songs: int
    """Those that were tested."""
    labelled_songs: int
    edits: int
    """Insertions, deletions and substitutions."""
    examples: Mapping[str, int]
    """The number of people's labels of each type."""
    cells: Mapping[tuple[str, str], Sequence[HeldOutSound]]
    """The confusion matrix, by (true, found). Each cell's surest mistakes, or least sure successes, come first."""
    unfinished: Sequence[LabelError]
    """Stretches of song that have no labels. They do not count as errors."""
    quick: bool = False
    """Whether the models were trained with less effort than a project's, which makes the error an estimate."""

    @classmethod
    def of(
        cls, method: str, training_data: Sequence[TrainingRecording], results: Sequence[SongResult], quick: bool = False
    ) -> "HeldOutReport":
        cells = defaultdict(list)
        for case in (case for result in results for case in result.cases):
            cells[case.true, case.found].append(case)
        for (true, found), cases in cells.items():
            cases.sort(key=lambda case: (case.confidence * (1 if true == found else -1), case.recording, case.span))
        return cls(
            method,
            len(results),
            len(labelled_songs(training_data)),
            sum(result.edits for result in results),
            Counter(each.label for recording in training_data for each in recording.syllables),
            dict(cells),
            [label_error for result in results for label_error in result.unfinished],
            quick,
        )

    @property
    def syllables(self) -> int:
        """Those that were tested."""
        return sum(score.tested for score in self.types)

    @property
    def syllable_error(self) -> float:
        """The edits that turn the proposed sequences into the true ones, for each true syllable."""
        return self.edits / max(self.syllables, 1)

    @property
    def labels(self) -> list[str]:
        """The types in the confusion matrix, sorted."""
        return sorted({label for cell in self.cells for label in cell} - {NOTHING})

    def count(self, true: str, found: str) -> int:
        """One cell of the confusion matrix. `""` as `true` counts extra proposals, and as `found` misses."""
        return len(self.cells.get((true, found), ()))

    @cached_property
    def types(self) -> list[TypeScore]:
        """The errors of each type."""
        outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        for (true, found), cases in self.cells.items():
            outcomes[true][found] = len(cases)
        scores = []
        for label, examples in sorted(self.examples.items()):
            tested, missed = outcomes[label].total(), outcomes[label][NOTHING]
            misnamed = tested - missed - outcomes[label][label]
            advice = _advice(label, examples, outcomes[label])
            scores.append(TypeScore(label, examples, tested, misnamed, missed, advice))
        return scores

    @cached_property
    def slips(self) -> list[LabelError]:
        """Labels that look like slips, the likeliest first."""
        label_errors = list(self.unfinished)
        for (true, found), cases in self.cells.items():
            suspects = [case for case in cases if case.suspect and self.examples.get(found, 0) > _STRAY]
            if true == NOTHING:
                reason = f"has no label, but sounds like {found}"
            elif self.examples[true] <= _STRAY:
                reason = f"a rare {true} that sounds like {found}"
            # A type that few songs have is hardly learnt, but its other renditions are then not taken for this one.
            elif len(suspects) <= max(self.count(true, true), self.examples[true] // _FEW):
                reason = f"labelled {true}, but sounds like {found}"
            else:
                continue  # The model gets most of this type wrong, so the fault is likely its own.
            label_errors += [LabelError(*case[:5], reason) for case in suspects]
        return sorted(
            label_errors,
            key=lambda label_error: (
                label_error.label == NOTHING,
                -label_error.confidence,
                label_error.recording,
                label_error.span,
            ),
        )

    @property
    def summary(self) -> str:
        """The counts of errors, as a sentence."""
        misnamed, missed = (sum(column) for column in zip(*(score[3:5] for score in self.types), strict=True))
        extra = sum(self.count(NOTHING, label) for label in self.labels)
        songs = f"{self.songs:,}" + (f" of {self.labelled_songs:,}" if self.songs < self.labelled_songs else "")
        return (
            f"{misnamed:,} misnamed, {missed:,} missed and {extra:,} extra, "
            f"among {self.syllables:,} syllables in {songs} songs held out in turn."
            + " This is a quick test, with briefly trained models: the real one tends to err a little less."
            * self.quick
        )

    def needing_examples(self) -> Iterable[TypeScore]:
        """The types that have few examples or many errors."""
        return (score for score in self.types if score.advice)


def _advice(label: str, examples: int, outcomes: Counter[str]) -> str:
    if examples < ENOUGH_EXAMPLES:
        return f"only {counted(examples, 'example')}"
    mistakes = Counter({found: count for found, count in outcomes.items() if found != label})
    if mistakes.total() < max(2, _HIGH_ERROR * outcomes.total()):
        return ""
    commonest = min(mistakes, key=lambda found: (-mistakes[found], found))
    return "often missed" if commonest == NOTHING else f"often taken for {commonest}"
