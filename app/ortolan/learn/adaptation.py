"""Adapting any labeller to a new individual, day or microphone, without ever making it worse in silence."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple, Protocol, runtime_checkable

from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.sound import duration_s
from ortolan.core.spans import Span, contains, subtract, union
from ortolan.core.syllables import Syllable
from ortolan.core.wording import counted
from ortolan.learn import methods
from ortolan.learn.evaluation.metrics import Pair, pair
from ortolan.learn.labeller import Labeller, Options, TrainingRecording

FOLDS = 3
LONGEST_PIECE = 40
"""Syllables that are held out together."""
ENOUGH_HELD_OUT = 90
MOST_HELD_OUT = 300
EVIDENCE_Z = 2.0
"""How clearly a new model must beat the adapted model, in a sign test: 4 to 0 is enough, and so is 7 to 1."""
HARM_Z = 1.4
"""The same for the original: 2 to 0 is enough, and so is 5 to 1."""
NEARLY_ALL = 0.8
PIECE_MARGIN_S = 0.05

GUARD_RECORDINGS = 30
GUARD_STRETCH_S = 60.0
MOST_OVERTURNED = 0.15
LEAST_VARIETY_KEPT = 0.7
MOST_GAINED_UNFAMILIAR = 0.1


class Choice(StrEnum):
    ADAPTED = "adapted"
    ORIGINAL = "original"
    OWN = "own"
    """Trained on the new labels alone."""


@dataclass(frozen=True)
class Adaptation:
    labeller: Labeller
    choice: Choice
    summary: str
    """Which model is used and why, for the user."""


@runtime_checkable
class Configurable(Protocol):
    """A labeller that remembers its options, some of which say how it adapts."""

    @property
    def options(self) -> Options: ...

    def with_options(self, changes: Options) -> Labeller: ...


_Mistakes = Counter[tuple[int, int, int]]
"""For each held-out sound, by fold, piece and number: in how many ways a model got it wrong."""


class _Piece(NamedTuple):
    """A run of one training recording's syllables."""

    recording: int
    syllables: tuple[Syllable, ...]

    @property
    def span(self) -> Span:
        last_s = max(syllable.offset_s for syllable in self.syllables)
        return max(self.syllables[0].onset_s - PIECE_MARGIN_S, 0.0), last_s + PIECE_MARGIN_S


def adapt(
    base: Labeller,
    training_data: Sequence[TrainingRecording],
    supervised: bool,
    options: Options | None = None,
    progress: Progress = no_progress,
) -> Adaptation:
    """The best model for the source of `training_data`: `base` adapted, `base` itself, or a new one from their labels.

    `options` are the method's own. They add to those that `base` remembers.
    """
    if options and isinstance(base, Configurable):
        base = base.with_options(options)
    if not supervised:
        return _adapt_without_labels(base, training_data, progress)
    if not any(recording.syllables for recording in training_data):
        raise OrtolanError("There are no labelled syllables to adapt to. Label a few songs, or adapt without labels.")
    return _adapt_with_labels(
        base, training_data, base.options if isinstance(base, Configurable) else options, progress
    )


def _adapt_with_labels(
    base: Labeller, training_data: Sequence[TrainingRecording], options: Options | None, progress: Progress
) -> Adaptation:
    def build(choice: Choice, taught: Sequence[TrainingRecording], report: Progress) -> Labeller:
        if choice is Choice.ADAPTED:
            return base.adapt(taught, True, report)
        return methods.train(taught, base.method, options, report) if choice is Choice.OWN else base

    folds, labels = _held_out_folds(training_data), _labels(training_data)
    complete = len(labels.intersection(base.types)) >= NEARLY_ALL * len(base.types)
    taught = [_without(training_data, held_out) for held_out in folds]
    # Types that a fold lacks show what becomes of those that the labels lack. If none do, they only mislead.
    excused = [labels - _labels(each) if complete else set() for each in taught]
    mistakes: dict[Choice, _Mistakes] = {}
    for done, choice in enumerate(Choice):
        if choice is Choice.OWN and not _clearly_fewer(_Mistakes(), mistakes[Choice.ADAPTED]):
            break  # Not even a faultless one would be chosen, so its trainings are spared.
        mistakes[choice] = _Mistakes()
        for fold, held_out in enumerate(folds):
            report = _fixed_progress(progress, "Comparing models", done * len(folds) + fold, len(Choice) * len(folds))
            report("", 0, 0)
            model = build(choice, taught[fold], report)
            for index, piece in enumerate(held_out):
                made = _mistakes(model, training_data[piece.recording], piece, excused[fold])
                mistakes[choice].update((fold, index, sound) for sound in made)
    rivals = [choice for choice, made in mistakes.items() if _clearly_fewer(made, mistakes[Choice.ADAPTED])]
    # Adapting has to earn its place, unless only it can know a new type.
    if labels.issubset(base.types) and _clearly_fewer(mistakes[Choice.ORIGINAL], mistakes[Choice.ADAPTED], HARM_Z):
        rivals.append(Choice.ORIGINAL)
    choice = min(rivals, key=lambda rival: mistakes[rival].total(), default=Choice.ADAPTED)
    labeller = build(choice, training_data, progress)
    tested = sum(
        each.label not in excused[fold] for fold, own in enumerate(folds) for piece in own for each in piece.syllables
    )
    summary = _verdict(choice, {each: len(made) for each, made in mistakes.items()}, tested)
    if lacking := sorted({*labels, *base.types} - set(labeller.types)):
        summary += f" It does not know {', '.join(lacking)}."
    return Adaptation(labeller, choice, summary)


def _labels(training_data: Sequence[TrainingRecording]) -> set[str]:
    return {syllable.label for recording in training_data for syllable in recording.syllables}


def _fixed_progress(progress: Progress, stage: str, done: int, total: int) -> Progress:
    """Keeps inner work open to cancelling, without its stages flickering past the user."""
    return lambda *_: progress(stage, done, total)


def _held_out_folds(training_data: Sequence[TrainingRecording]) -> list[list[_Piece]]:
    """Few labels are all held out in turn. Of many, one sample is enough, spread over the recordings."""
    total = sum(len(recording.syllables) for recording in training_data)
    size = min(math.ceil(total / (2 * FOLDS)), LONGEST_PIECE)
    pieces = []
    for index, recording in enumerate(training_data):
        if count := len(recording.syllables):
            parts = math.ceil(count / size)
            edges = [count * part // parts for part in range(parts + 1)]
            pieces += [_Piece(index, recording.syllables[start:stop]) for start, stop in pairwise(edges)]
    if len(pieces) < 2:
        return []
    stride = max(FOLDS, math.ceil(total / MOST_HELD_OUT))
    folds: list[list[_Piece]] = []
    for first in range(min(stride, len(pieces))):
        if sum(len(piece.syllables) for fold in folds for piece in fold) < ENOUGH_HELD_OUT:
            folds.append(pieces[first::stride])
    return folds


def _without(training_data: Sequence[TrainingRecording], held_out: Sequence[_Piece]) -> list[TrainingRecording]:
    """The training recordings as if nobody had looked at these pieces."""
    taught = list(training_data)
    for piece in held_out:
        recording, hidden = taught[piece.recording], set(map(id, piece.syllables))
        taught[piece.recording] = replace(
            recording,
            syllables=tuple(syllable for syllable in recording.syllables if id(syllable) not in hidden),
            checked=tuple(part for span in recording.checked for part in subtract(span, [piece.span])),
        )
    return taught


def _mistakes(model: Labeller, recording: TrainingRecording, piece: _Piece, excused: set[str]) -> Iterator[int]:
    """Numbers for the syllables that are misnamed on their own bounds, those wrong in raw audio, and extra ones.

    A syllable can come twice, or poor cuts in raw audio would hide that the names have got worse.
    """
    named = model.name(recording.sound, [syllable.span for syllable in piece.syllables]).syllables()
    pairs = pair(recording.syllables, model.propose(recording.sound, piece.span).syllables())
    found = {id(one.true) for one in pairs if one.is_right}
    for index, (true, given) in enumerate(zip(piece.syllables, named, strict=True)):
        if true.label in excused:
            continue
        if given.label != true.label:
            yield index
        if id(true) not in found:
            yield index
    known = union([*recording.checked, *recording.rejected])
    yield from range(-sum(one.true is None and contains(known, one.syllable.middle_s) for one in pairs), 0)


def _clearly_fewer(rival: _Mistakes, adapted: _Mistakes, z: float = EVIDENCE_Z) -> bool:
    """A sign test over sounds. A misnamed syllable is mostly wrong in raw audio too, which is no second witness."""
    wins, losses = len(adapted - rival), len(rival - adapted)
    return wins > losses and wins - losses >= z * math.sqrt(wins + losses)


def _verdict(choice: Choice, counts: dict[Choice, int], tested: int) -> str:
    if not tested:
        return "Using the adapted model. The labels are too few to compare it with the original."
    names = {
        Choice.ADAPTED: "the adapted model",
        Choice.ORIGINAL: "the original model",
        Choice.OWN: "a model trained on the new labels alone",
    }
    others = " and ".join(f"{counts[other]} for {names[other]}" for other in counts if other is not choice)
    made = counted(counts[choice], "mistake")
    doubt = " That difference could be chance." if min(counts.values()) < counts[choice] else ""
    return f"Using {names[choice]}: it made {made} on {tested} held-out syllables, against {others}.{doubt}"


def _adapt_without_labels(base: Labeller, training_data: Sequence[TrainingRecording], progress: Progress) -> Adaptation:
    if not training_data:
        raise OrtolanError("There are no recordings to adapt to.")
    if not base.adapts_without_labels:
        return Adaptation(
            base,
            Choice.ORIGINAL,
            "Using the original model: this method already allows for drift in pitch and tempo, and gains nothing "
            "from recordings without labels. Label a few songs to adapt.",
        )
    adapted = base.adapt(training_data, False, progress)
    watched = training_data[:: math.ceil(len(training_data) / GUARD_RECORDINGS)]
    pairs: list[Pair] = []
    for done, recording in enumerate(watched):
        progress("Checking the adapted model", done, len(watched))
        pairs += pair(_sample_proposals(base, recording), _sample_proposals(adapted, recording))
    if objection := _objection(pairs):
        return Adaptation(base, Choice.ORIGINAL, f"Using the original model: {objection}. Label a few songs to adapt.")
    changed = sum(not one.is_right for one in pairs)
    return Adaptation(
        adapted,
        Choice.ADAPTED,
        f"Using the model adapted without labels: it changed {changed} of {len(pairs)} proposals, and kept to what "
        "the original was sure of. Only labels can show that it is better.",
    )


def _sample_proposals(model: Labeller, recording: TrainingRecording) -> list[Syllable]:
    if recording.segments:
        return model.name(recording.sound, recording.segments[:MOST_HELD_OUT]).syllables()
    start_s = max(0.0, (duration_s(recording.sound) - GUARD_STRETCH_S) / 2)
    return model.propose(recording.sound, (start_s, start_s + GUARD_STRETCH_S)).syllables()


def _objection(pairs: Sequence[Pair]) -> str:
    """Why not to trust a model that taught itself, from what it (`found`) and the original (`true`) propose.

    Its own confidence is no evidence, since self-training raises that whether it is right or wrong.
    """
    before, after = [one.true for one in pairs if one.true], [one.found for one in pairs if one.found]
    sure = [one for one in pairs if one.true and not one.true.is_doubtful]
    if not sure:
        return "it is sure of nothing in these recordings, so it cannot teach itself"
    if (overturned := sum(not one.is_right for one in sure)) > max(1, MOST_OVERTURNED * len(sure)):
        return f"adapting without labels changed {overturned} of the {len(sure)} syllables that it was sure of"
    if _variety(after) < LEAST_VARIETY_KEPT * _variety(before):
        return "adapting without labels merged types that it tells apart"
    gained = sum(each.unfamiliar for each in after) - sum(each.unfamiliar for each in before)
    if gained > max(1, MOST_GAINED_UNFAMILIAR * len(before)):
        return f"adapting without labels made {gained} more sounds unfamiliar"
    return ""


def _variety(syllables: Sequence[Syllable]) -> float:
    """The effective number of types in use."""
    shares = [count / len(syllables) for count in Counter(syllable.label for syllable in syllables).values()]
    return math.exp(-sum(share * math.log(share) for share in shares))
