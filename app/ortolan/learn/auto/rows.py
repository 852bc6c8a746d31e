"""From a block's reading to what the user sees: syllables, blanks, possible misses, and marks.

A mark is a sound in a song that could not be named. Sound like what people left unlabelled gets none.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.proposals import ROW, Kind, Proposals
from ortolan.core.songs import song_starts
from ortolan.core.sound import Sound
from ortolan.core.syllable_table import join
from ortolan.core.syllables import DOUBTFUL_BELOW
from ortolan.dsp.bands import Floats
from ortolan.learn.auto.blocks import NormalisedBlock, normalise, read_blocks
from ortolan.learn.auto.boxes import to_hz
from ortolan.learn.auto.candidates import DIP_DB, EDGE_DB, Bounds
from ortolan.learn.auto.combiner import Combiner, shared_combiner
from ortolan.learn.auto.decoder import POSSIBLE_MISS
from ortolan.learn.auto.evidence import Evidence, find_evidence
from ortolan.learn.auto.examples import NOISE
from ortolan.learn.auto.features import LEVEL, describe
from ortolan.learn.auto.prediction import read
from ortolan.learn.auto.training_data import BLANK, PAUSE
from ortolan.learn.auto.voice import Voice

LIKELY_SUNG, MAYBE_SUNG = 0.15, 0.07
"""The probability of lying on a syllable from which a sound is marked anywhere, and near a song."""
MISFIT, FEWEST_TO_JUDGE = 0.6, 5
"""The median novelty, as a share of an unfamiliar sound's, beyond which a block of so many rows does not fit."""
MOST_MARKED = 0.3
CONVINCING, VERY_NOVEL = 0.95, 1.6
LIKE_NOISE = 0.5
EDGE = 3
"""Typical lengths before and after a song within which a loud sound belongs to it."""
SERIES, SONG = 2, 5
"""Loud sounds in a row that continue a song, and that are one by themselves."""
CLEAR_DB = 24.0
SCRAP, BRIEF = 0.25, 0.33
"""In typical lengths."""
LOUD = 0.5
"""The share of the faint syllables' level in dB from which a sound in a song is marked for its loudness alone."""


def find_rows(sound: Sound, within: spans.Span, voice: Voice) -> NDArray[Any]:
    """One voice's rows, for all the blocks that touch a stretch."""
    parts = []
    for normalised in map(normalise, read_blocks(sound, voice.frontend, [within])):
        evidence = find_evidence(normalised, voice)
        proposals = block_rows(evidence, voice, shared_combiner(len(voice.types)))
        parts.append(_without_known_noise(proposals.rows, normalised, voice))
    return join(parts, ROW)


def _without_known_noise(rows: NDArray[Any], normalised: NormalisedBlock, voice: Voice) -> NDArray[Any]:
    """The marks that rest on loudness alone are described, for guesses and to drop those like known noise."""
    bare = np.flatnonzero((rows["kind"] == Kind.MARK) & (rows["probabilities"][:, 0] == 0))
    if not len(bare):
        return rows
    bounds_s = np.column_stack([rows["onset_s"][bare], rows["offset_s"][bare]])
    scores = voice.scorer.scores(describe(normalised, bounds_s, voice.frontend))
    guesses, bands_hz = MAYBE_SUNG * np.exp(scores.naming), to_hz(scores.bands, voice.frontend.layout)
    rows[bare] = Proposals.from_probabilities(voice.types, bounds_s, guesses, True, Kind.MARK, bands_hz).rows
    return np.delete(rows, bare[(scores.found[:, NOISE] > LIKE_NOISE) | _is_blank(guesses, voice)])


def _is_blank(probabilities: NDArray[np.floating], voice: Voice) -> NDArray[np.bool_]:
    return (probabilities.argmax(axis=1) == 0) & (voice.types[0] == BLANK)


def block_rows(evidence: Evidence, voice: Voice, combiner: Combiner) -> Proposals:
    chosen, bounds_s, probabilities, sung, named = read(evidence, voice, combiner)
    segments, best = evidence.segments, probabilities.argmax(axis=1)
    confidence = probabilities.max(axis=1)
    before_s, after_s = _distances_s(bounds_s, bounds_s[named])
    near = np.minimum(before_s, after_s) < voice.song_gap_s
    marked = ~named & ((sung > LIKELY_SUNG) | (near & (sung > MAYBE_SUNG)))
    # A scrap that touches a syllable only shows that its bounds are a little off.
    scrap_s = SCRAP * voice.frontend.typical_s
    marked &= (bounds_s[:, 1] - bounds_s[:, 0] > scrap_s) | (np.minimum(before_s, after_s) > scrap_s / 2)
    kinds = np.where(named, Kind.SYLLABLE.value, np.where(marked, Kind.MARK.value, Kind.MISS.value))
    is_blank = _is_blank(probabilities, voice)
    kinds[named & is_blank] = Kind.BLANK

    shown = named | marked
    bounds_s[shown] = _corrected(bounds_s[shown], segments.corrections[chosen[shown]], evidence.own, voice)
    unexplained_s = _unexplained(evidence, chosen[named], bounds_s[shown], voice)
    taken_s = np.vstack([bounds_s[shown], unexplained_s])
    possible = ~shown & ~is_blank & (confidence > POSSIBLE_MISS)
    if possible.any():
        bounds_s[possible] = _fenced(bounds_s[possible], taken_s[np.argsort(taken_s[:, 0])])
    keep = shown | (possible & (bounds_s[:, 1] > bounds_s[:, 0]))
    novelty = segments.novelty[chosen, best] / voice.scorer.unfamiliar_from
    # Where most of the song is odd and doubtful, as another bird's is, the few sounds that match do so by chance.
    judged = len(voice.types) > 1 and shown.sum() >= FEWEST_TO_JUDGE
    odd = judged and _most(novelty[shown] > MISFIT) and _most(confidence[shown] < DOUBTFUL_BELOW)
    misfit = odd or (judged and marked.sum() > MOST_MARKED * shown.sum())
    # Slight drift is not undone, so novelty must be greater where everything else speaks for the name.
    unfamiliar = (novelty > np.where(confidence > CONVINCING, VERY_NOVEL, 1)) | misfit
    columns = (bounds_s, probabilities, unfamiliar, kinds, evidence.bands_hz[chosen])
    proposals = Proposals.from_probabilities(voice.types, *(column[keep] for column in columns))
    if not len(unexplained_s):
        return proposals
    guesses = np.zeros((len(unexplained_s), len(voice.types)))
    return Proposals.join(
        [proposals, Proposals.from_probabilities(voice.types, unexplained_s, guesses, True, Kind.MARK)]
    )


def _most(flags: NDArray[np.bool_]) -> bool:
    return 2 * int(np.count_nonzero(flags)) > len(flags)


def _unexplained(evidence: Evidence, named: NDArray[np.intp], shown_s: Bounds, voice: Voice) -> Bounds:
    """Stretches that are about as loud as syllables and lie under no row: in a song, or in a run of their own."""
    block, levels_db, frontend = evidence.normalised.block, evidence.normalised.envelope_db, voice.frontend
    start_s, hop_s = block.start_s, block.hop_s
    usual_db = (
        evidence.segments.level_db[named]
        if len(named) > 1
        else np.exp(voice.scorer.novelty_model.trait_means[:, LEVEL])
    )
    loud = np.zeros(len(levels_db) + 2, bool)
    loud[1:-1] = levels_db > max(LOUD * float(np.sort(usual_db)[len(usual_db) // 5]), EDGE_DB)
    for first, stop in np.maximum((shown_s - start_s) / hop_s + (1, 3), 0).astype(np.intp).tolist():
        loud[first:stop] = False
    runs, typical = np.flatnonzero(loud[1:] != loud[:-1]).reshape(-1, 2), frontend.typical_s / hop_s
    runs = runs[runs[:, 1] - runs[:, 0] > min(max(frontend.shortest_s / hop_s, SCRAP * typical), BRIEF * typical)]
    if not len(runs):
        return np.empty((0, 2))
    runs = runs[[not _is_echo(levels_db, first, stop, int(typical)) for first, stop in runs.tolist()]]
    runs_s = np.clip(start_s + hop_s * (runs - 0.5), *evidence.own)
    runs_s = runs_s[runs_s[:, 1] > runs_s[:, 0]]
    if not len(runs_s):
        return runs_s
    before_s, after_s = _distances_s(runs_s, shown_s)
    nearest_s = np.minimum(before_s, after_s)
    series = np.cumsum(song_starts(runs_s, min(PAUSE * frontend.typical_s, voice.song_gap_s)))
    # Where the song itself hardly stands out, loudness alone does not make or prolong one.
    least = np.where(np.bincount(series, nearest_s < voice.song_gap_s), SERIES, SONG)
    continues = (np.bincount(series) >= least) & _most(usual_db > CLEAR_DB)
    inside = np.maximum(before_s, after_s) < voice.song_gap_s
    return runs_s[inside | continues[series] | (nearest_s < min(EDGE * frontend.typical_s, voice.song_gap_s))]


def _is_echo(levels_db: Floats, first: int, stop: int, typical: int) -> bool:
    """Whether these frames only die away from a louder sound just before them."""
    before_db, own_db = levels_db[max(first - typical, 0) : first], levels_db[max(first - 2, 0) : stop]
    rise_db = np.max(own_db - np.minimum.accumulate(own_db))
    return bool(rise_db < DIP_DB and own_db.mean() < before_db.max(initial=0) - DIP_DB)


def _corrected(bounds_s: Bounds, corrections: NDArray[np.floating], own: spans.Span, voice: Voice) -> Bounds:
    """Bounds moved to where the person would have put them, and past the middle of a gap only where theirs overlap."""
    slack_s, cores_s = voice.overlap_s / 2, bounds_s @ np.array([[0.75, 0.25], [0.25, 0.75]])
    # Where a short row overlaps a long one, it keeps its core.
    middles_s = ((bounds_s[:-1, 1] + bounds_s[1:, 0]) / 2).clip(cores_s[:-1, 1], cores_s[1:, 0])
    fences_s = np.append(own[:1], middles_s - slack_s)[:, None], np.append(middles_s + slack_s, own[1:])[:, None]
    most_s = np.diff(bounds_s) / 3
    moved_s = bounds_s + np.clip(corrections * voice.frontend.typical_s, -most_s, most_s)
    return moved_s.clip(*fences_s).clip(*own)


def _fenced(bounds_s: Bounds, others_s: Bounds) -> Bounds:
    """Segments cut back so that they overlap neither the others nor one another."""
    before_s, after_s = _distances_s(bounds_s, others_s)
    bounds_s = bounds_s + np.minimum(np.column_stack([before_s, after_s]), 0) * (-1, 1)
    bounds_s[1:, 0] = np.maximum(bounds_s[1:, 0], bounds_s[:-1, 1])
    return bounds_s


def _distances_s(bounds_s: Bounds, others_s: Bounds) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """From each segment back to the last of the others, which are in order, and on to the next."""
    after = (others_s[:, 0] + others_s[:, 1]).searchsorted(bounds_s[:, 0] + bounds_s[:, 1])
    padded_s = np.concatenate([[(-np.inf, -np.inf)], others_s, [(np.inf, np.inf)]])
    return bounds_s[:, 0] - padded_s[after, 1], padded_s[after + 1, 0] - bounds_s[:, 1]
