"""Screening people's labels before training, for song that they left unlabelled and for slips of the keyboard.

A quick first model does it. That learns only from within songs, where nobody can have given up.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.progress import Progress
from ortolan.core.songs import song_slices
from ortolan.core.spans import share_inside
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock, normalise
from ortolan.learn.auto.candidates import Bounds, find_candidates
from ortolan.learn.auto.decoder import decode
from ortolan.learn.auto.effort import Effort
from ortolan.learn.auto.features import describe
from ortolan.learn.auto.frontend import Frontend
from ortolan.learn.auto.labelled_blocks import LabelledBlock, labelled_blocks
from ortolan.learn.auto.novelty import EMPHASIS
from ortolan.learn.auto.sampling import gather
from ortolan.learn.auto.scorer import UNFAMILIAR, Scorer, fit_scorer
from ortolan.learn.auto.training_data import BLANK, PAUSE, ClippedRecording, most_informative

FIRST_SYLLABLES = 300
STRAY_USES = 2
COMMON_USES = 8
"""A label is rare only beside types that are mostly used this often."""
STRAY_NOVELTY = 0.6
LEAST_BLANKS, LEAST_BLANK_SHARE = 5, 0.25
"""With fewer unlabelled segments in the songs, they are noise rather than syllables that are left out on purpose."""


class Screening(NamedTuple):
    recordings: list[ClippedRecording]
    strays: tuple[str, ...]


def screen(
    recordings: Sequence[ClippedRecording],
    frontend: Frontend,
    progress: Progress,
    effort: Effort,
    taught: Collection[str] = (),
) -> Screening:
    """The types that a model was already `taught` are never strays."""
    counts = Counter(label for recording in recordings for label in recording.labels)
    common = [count for count in counts.values() if count > STRAY_USES]
    rare = {label for label, count in counts.items() if count <= STRAY_USES and label not in taught}
    # A label that was given on its own, as in answer to a question, is meant.
    rare -= {label for each in recordings for label in compress(each.labels, each.answers())}
    if not common or np.median(common) < COMMON_USES:
        rare = set()
    if not counts or not (rare or any(recording.checked for recording in recordings)):
        return Screening(list(recordings), ())
    within = [
        each.hiding(rare).near_labels(frontend.typical_s) for each in most_informative(recordings, FIRST_SYLLABLES)
    ]
    within = [each for each in _with_blanks(within) if each.labels]
    types = sorted({label for recording in within for label in recording.labels})
    examples = gather(within, types, frontend, None, (), (effort.screening_copies, 0), progress)
    scorer = fit_scorer(examples, len(types), progress, effort._replace(folds=2))

    names, screened = sorted(counts), []
    in_song: dict[str, list[Floats]] = defaultdict(list)
    for done, recording in enumerate(recordings):
        times_s: list[float] = []
        for truth in labelled_blocks(recording, names, frontend):
            progress("Listening", done, len(recordings))
            normalised = normalise(truth.block)
            times_s += _unlabelled_song(truth, normalised, frontend, scorer, types)
            own = np.flatnonzero([names[kind] in rare for kind in truth.kinds])
            own = own[~_is_alone(truth.bounds_s[own], recording)]
            for kind, vector in zip(truth.kinds[own], describe(normalised, truth.bounds_s[own], frontend), strict=True):
                in_song[names[kind]].append(vector)
        screened.append(recording.without(times_s))
    usual = examples.vectors[examples.plain & (examples.kinds >= 0)]
    strays = rare - {label for label, vectors in in_song.items() if _is_distinct(np.array(vectors), usual, scorer)}
    return Screening(
        [each for each in _with_blanks([each.hiding(strays) for each in screened]) if each.known], tuple(sorted(strays))
    )


def _with_blanks(recordings: Sequence[ClippedRecording]) -> list[ClippedRecording]:
    """With the unlabelled segments of their songs as the type `BLANK`, if people left them so on purpose."""
    chosen, beside_labels = [], 0
    for recording in recordings:
        blanks_s = recording.blanks_s[share_inside(recording.blanks_s, recording.checked) > 0.5]
        bounds_s = np.vstack([blanks_s, recording.bounds_s])
        order, sung = np.argsort(bounds_s[:, 0]), np.zeros(len(bounds_s), bool)
        for song in (order[part] for part in song_slices(bounds_s[order], recording.song_gap_s)):
            labelled = np.any(song >= len(blanks_s))
            sung[song] = labelled or len(song) >= LEAST_BLANKS
            beside_labels += int(labelled * np.sum(song < len(blanks_s)))
        chosen.append(blanks_s[sung[: len(blanks_s)]])
    if beside_labels < max(LEAST_BLANKS, LEAST_BLANK_SHARE * sum(len(each.labels) for each in recordings)):
        return list(recordings)
    return [recording.adding(blanks_s, BLANK) for recording, blanks_s in zip(recordings, chosen, strict=True)]


def _is_distinct(vectors: Floats, usual: Floats, scorer: Scorer) -> bool:
    """Whether a label's one or two sounds are unlike the common types, or more like each other than like those."""
    if scorer.novelty_model.novelty(vectors).min(axis=1).max() > STRAY_NOVELTY:
        return True
    distances = np.linalg.norm((vectors[:, None] - np.vstack([vectors[::-1], usual])) * EMPHASIS, axis=2)
    return len(vectors) == 2 and distances[0, 0] < distances[:, 2:].min(axis=1).max()


def _is_alone(bounds_s: Bounds, recording: ClippedRecording) -> NDArray[np.bool_]:
    """Which of a recording's syllables lie in a checked stretch with no other, far from the song."""
    around_s = bounds_s + np.multiply((-1, 1), recording.song_gap_s)
    company = np.sum(spans.shared_s(around_s[:, None], recording.bounds_s) > 0, axis=1)
    return (company == 1) & (share_inside(around_s, recording.checked) > 0.7)


def _unlabelled_song(
    truth: LabelledBlock, normalised: NormalisedBlock, frontend: Frontend, scorer: Scorer, types: Sequence[str]
) -> list[float]:
    """Times at which the model hears song that has no labels: three clear syllables in a row, not all of one type.

    A run of one type may be calls, unless it is long or there is no other type.
    """
    decided = spans.union([*truth.sung, *truth.rejected])
    bounds_s = find_candidates(normalised, frontend)
    bounds_s = bounds_s[share_inside(bounds_s, decided) == 0]
    scores = scorer.scores(describe(normalised, bounds_s, frontend))
    chosen, probabilities, offered = decode(bounds_s, scores.naming + scores.presence[:, None])
    kinds = probabilities.argmax(axis=1)
    clear = offered & (probabilities.max(axis=1) > 0.9) & (scores.novelty[chosen, kinds] < UNFAMILIAR)
    clear &= np.array(types)[kinds] != BLANK
    heard_s, kinds = bounds_s[chosen[clear]], kinds[clear]
    gaps_s = np.column_stack([heard_s[:-1, 1], heard_s[1:, 0]])
    breaks = (np.diff(gaps_s)[:, 0] > PAUSE * frontend.typical_s) | (share_inside(gaps_s, decided) > 0)
    runs = np.split(np.arange(len(kinds)), np.flatnonzero(breaks) + 1)
    monotone = 3 if len(types) == 1 else 6
    songs = [run for run in runs if len(run) >= monotone or (len(run) >= 3 and np.ptp(kinds[run]))]
    return [float(heard_s[index].mean()) for run in songs for index in run]
