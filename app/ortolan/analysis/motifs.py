"""Phrases, motifs, and a guess at each type's role."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis import syntax
from ortolan.analysis.song_dataset import SongDataset
from ortolan.core.songs import Role, find_motifs, song_starts

_LONGEST_CALLING = 3
"""Syllables in a bout. A longer one of several types is song."""
_FEWEST_CASES = 3
_USUALLY = 2 / 3


def guess_roles(dataset: SongDataset) -> dict[str, Role]:
    """For the types without a role that do not look like song.

    A call comes alone, and otherwise mostly at the edges of a few songs. An introductory note starts many songs, is
    repeated there, and leads to several other types.
    """
    rows, types = dataset.rows, len(dataset.types)
    labels, track = rows["label"].astype(np.intp), rows["recording"] << 8 | rows["channel"]
    starts = song_starts(np.column_stack([rows["onset_s"], rows["offset_s"]]), dataset.song_gap_s, track)
    bout, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
    with_type, of_type = syntax.count_pairs(bout, labels)[:2]
    variety = np.bincount(with_type, minlength=len(firsts))
    lengths = np.bincount(bout)
    songs = (lengths > _LONGEST_CALLING) & (variety > 1)
    # Where short sequences of several types outweigh the long ones, they are its songs too, as a bunting's are.
    if lengths[songs].sum() <= lengths[~songs & (variety > 1)].sum():
        return {}
    alone, at_edge = (
        np.bincount(labels, each, types) for each in (~songs[bout], songs[bout] & (starts | np.roll(starts, -1)))
    )
    occasional = np.bincount(of_type, songs[with_type], types) < songs.sum() / 2
    calls = (alone > dataset.type_counts / 2) | (occasional & (alone > 1) & (alone + at_edge > dataset.type_counts / 3))
    if calls[labels].all():  # Its songs are short, as a hermit's are.
        return {}
    # A call before a song does not hide its first note.
    labels, bout = (each[songs[bout] & ~calls[labels]] for each in (labels, bout))
    runs = np.flatnonzero((np.diff(bout, prepend=-1) > 0) | (np.diff(labels, prepend=-1) != 0))
    leading = np.diff(bout[runs], prepend=-1) > 0
    led = np.bincount(labels[runs[leading]], minlength=types)
    notes = np.bincount(labels[runs[leading]], np.diff(runs, append=len(labels))[leading], types)
    introductory = (led >= max(songs.sum() / 3, _FEWEST_CASES)) & (notes >= 1.5 * led) & (np.median(variety[songs]) > 3)
    guesses = {dataset.types[code]: Role.INTRODUCTORY for code in np.flatnonzero(introductory)}
    guesses |= {
        dataset.types[code]: Role.CALL for code in np.flatnonzero(calls & (dataset.type_counts >= _FEWEST_CASES))
    }
    return {name: role for name, role in sorted(guesses.items()) if name not in dataset.roles}


def with_motifs(dataset: SongDataset, named: Sequence[Sequence[str]]) -> SongDataset:
    """Fills in the measures of phrases and motifs. Without `named` motifs, each individual's usual one serves."""
    motifs = {}
    for individual, own in dataset.by_individual():
        runs, rows, places = syntax.runs(own), own.sung, own.sung_at
        onsets_s, offsets_s = rows["onset_s"][runs.first], rows["offset_s"][runs.first + runs.length - 1]
        own.rows["phrase_ms"][places[runs.first[runs.whole]]] = 1000 * (offsets_s - onsets_s)[runs.whole]
        own.rows["phrase_syllables"][places[runs.first[runs.whole]]] = runs.length[runs.whole]
        motifs[individual] = [tuple(each) for each in named] or _usual_motif(own, runs)
        # A named motif is matched exactly, as in its tier. In the usual one, any type may be repeated.
        each = np.arange(len(rows))
        steps = syntax.Runs(each, np.ones_like(each), rows["label"], each >= 0) if named else runs
        first, last = _occurrences(own, motifs[individual], steps)
        own.rows["motif_ms"][places[first]] = 1000 * (rows["offset_s"][last] - rows["onset_s"][first])
    return replace(dataset, motifs=motifs)


def _usual_motif(dataset: SongDataset, runs: syntax.Runs) -> list[tuple[str, ...]]:
    """Of the chains of song types in which each leads to the next two times in three, the one that is sung most."""
    guessed, whole = guess_roles(dataset), np.bincount(runs.label[runs.whole], minlength=len(dataset.types))
    is_song = dataset.has_role(Role.SONG) & np.array([name not in guessed for name in dataset.types], bool)
    leads = runs.whole & np.roll(dataset.sung["follows"][runs.first], -1)
    first, second, counts = syntax.count_pairs(runs.label[leads], np.roll(runs.label, -1)[leads])
    usual = is_song[first] & is_song[second] & (counts >= _USUALLY * whole[first])
    links = {one: (other, count) for one, other, count in np.column_stack([first, second, counts])[usual].tolist()}
    chains = []
    for start in links:
        chain, sung = [start], links[start][1]
        while chain[-1] in links and links[chain[-1]][0] not in chain:
            sung = min(sung, links[chain[-1]][1])
            chain.append(links[chain[-1]][0])
        chains.append((sung * len(chain), chain))
    return [tuple(dataset.types[code] for code in max(chains, key=lambda each: each[0])[1])] if chains else []


def _occurrences(dataset: SongDataset, motifs: Sequence[Sequence[str]], steps: syntax.Runs) -> NDArray[np.intp]:
    """The first and last syllables of the complete ones."""
    codes = [list(map(dataset.types.index, each)) for each in motifs if set(each) <= set(dataset.types)]
    first, stop, _ = find_motifs(np.where(steps.whole, steps.label, -1), dataset.sung["follows"][steps.first], codes)
    return np.array([steps.first[first], steps.first[stop - 1] + steps.length[stop - 1] - 1])
