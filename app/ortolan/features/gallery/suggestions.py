"""A start with no labels: suggested types, and which song to label next."""

import itertools
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.core import spans
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.project_syllables import Indices, ProjectSyllables
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, REJECTED
from ortolan.core.syllables import State
from ortolan.features.gallery.gallery import Gallery
from ortolan.features.gallery.survey import Survey, Surveyor
from ortolan.learn.embedding.clustering import ASSORTED, clear_members, split_in_two
from ortolan.project.editing.draft import Draft
from ortolan.project.editing.editor import Editor, check_label
from ortolan.project.project import Project
from ortolan.project.settings import PAUSES
from ortolan.project.views import Status, Views
from ortolan.tasks.pool import Pool

NOISE = ""
"""The answer that a row is not a syllable."""

SHOWN = 20
"""So many of a row's sounds are put before the person, and an answer covers no others."""

_IN_SONG_FROM = 4
"""So many sounds in a row make a song."""
_EFFORT_OF_A_RECORDING = 30
"""What opening and finishing a recording costs, in syllables typed."""


class Row(NamedTuple):
    """One suggested type. Its indices are into the survey's tiles."""

    name: str
    """A name to offer; blank for the row of assorted sounds."""
    known: bool
    """Whether the name is what such sounds are called already, and not just a free letter."""
    clear: Indices
    """The undecided sounds that plainly belong, most typical first."""
    unclear: Indices
    in_song: bool

    @property
    def shown(self) -> Indices:
        """The sounds that an answer decides. They are spread over all the clear ones, so a mixed row looks mixed."""
        return self.clear[np.linspace(0, len(self.clear) - 1, min(SHOWN, len(self.clear))).round().astype(int)]


@dataclass(frozen=True)
class Suggested:
    """Proposals only: nothing of it is stored until a row is answered."""

    survey: Survey
    rows: tuple[Row, ...]

    @property
    def tiles(self) -> ProjectSyllables:
        return self.survey.tiles


class Suggestions:
    def __init__(
        self, project: Project, views: Views, editor: Editor, gallery: Gallery, surveyor: Surveyor, pool: Pool
    ) -> None:
        self._project, self._views, self._editor = project, views, editor
        self._gallery, self._surveyor, self._pool = gallery, surveyor, pool

    def types(self, progress: Progress = no_progress) -> Suggested:
        """Cluster a sample of the project's sounds, in workers. Rows come in the order in which they are sung."""
        survey = self._surveyor.survey(progress)
        for recording in self._views.outdated():  # So that no letter in use is offered.
            self._views.summary(recording)
        undecided = survey.tiles.rows["state"] < CONFIRMED
        groups = [np.flatnonzero(survey.clusters == cluster) for cluster in _in_sung_order(survey)]
        rows = self._rows(survey, [group for group in groups if undecided[group].any()], (), survey.clusters)
        if not rows:
            raise OrtolanError("The sounds that were sampled all have labels already, so there is nothing to suggest.")
        return Suggested(survey, tuple(sorted(rows, key=lambda row: (not row.name, not row.in_song))))

    def is_stale(self, suggested: Suggested) -> bool:
        """Whether the threshold, a channel or the audio has changed, so that the rows' sounds are no longer there."""
        return any(self._surveyor.basis(id_) != basis for id_, basis in suggested.survey.bases.items())

    def merge(self, suggested: Suggested, rows: Sequence[int]) -> Suggested:
        """Make the rows one, in the place of the first."""
        if len(set(rows)) < 2:
            raise OrtolanError("Select two or more rows to merge them.")
        parts = [suggested.rows[index] for index in sorted(set(rows))]
        # Taking turns keeps every part in sight among the typical tiles.
        turns = np.concatenate([np.linspace(0, 1, len(part.clear)) for part in parts])
        clear = np.concatenate([part.clear for part in parts])[np.argsort(turns, kind="stable")]
        merged = parts[0]._replace(clear=clear, unclear=np.concatenate([part.unclear for part in parts]))
        kept = [(index, row) for index, row in enumerate(suggested.rows) if index == min(rows) or index not in rows]
        return replace(suggested, rows=tuple(merged if index == min(rows) else row for index, row in kept))

    def split(self, suggested: Suggested, row: int, progress: Progress = no_progress) -> Suggested:
        """Cut a row in two where its sounds differ most, in a worker."""
        survey, old = suggested.survey, suggested.rows[row]
        if len(old.clear) < 2:
            raise OrtolanError("A row needs two or more sounds to be split.")
        members = np.concatenate([old.clear, old.unclear])
        halves = self._pool.run(split_in_two, survey.points[members], progress=progress)
        if not halves.any():
            raise OrtolanError("The sounds of this row are all the same.")
        clusters = survey.clusters.copy()
        clusters[members] = clusters.max() + 1 + halves
        groups = sorted((members[halves == half] for half in (0, 1)), key=len, reverse=True)
        others = [each.name for index, each in enumerate(suggested.rows) if index != row]
        new = self._rows(survey, groups, others, clusters)
        return replace(suggested, rows=(*suggested.rows[:row], *new, *suggested.rows[row + 1 :]))

    def with_free_names(self, suggested: Suggested) -> Suggested:
        """Replace offered letters that have been given to other sounds since: accepting one would merge two types."""
        rows, answers = list(suggested.rows), self.answers(suggested)
        in_use = {*self._names_in_use(), *filter(None, answers)}
        free = _free_names(in_use | {row.name for row, answer in zip(rows, answers, strict=True) if answer is None})
        for index, row in enumerate(rows):
            if answers[index] is None and row.name in in_use and not row.known:
                rows[index] = row._replace(name=next(free))
        return replace(suggested, rows=tuple(rows))

    def answers(self, suggested: Suggested) -> list[str | None]:
        """For each row, the label that most of its shown sounds now have, or `NOISE`; None while most are undecided."""
        now = self._gallery.decided_since(suggested.tiles)
        return [_answer(now.take(row.shown)) for row in suggested.rows]

    def answer(self, suggested: Suggested, labels: dict[int, str]) -> int:
        """Give the `shown` sounds of rows their labels, or `NOISE`, as one edit, and return how many that decided.

        Rows with the same label become one type. Sounds that were given another answer than their row's keep it.
        """
        if self.is_stale(suggested):
            raise OrtolanError("The threshold or the audio has changed since these rows were made. Suggest again.")
        for label in set(labels.values()) - {NOISE}:
            check_label(label)
        now, count = self._gallery.decided_since(suggested.tiles), 0
        given = set(labels.values())
        title = "Accept types" if len(given) > 1 else "Not a syllable" if NOISE in given else f"Label {''.join(given)}"
        with self._editor.drafting(title) as draft:
            for index, label in labels.items():
                tiles = now.take(shown := suggested.rows[index].shown)
                follows = tiles.rows["state"] < CONFIRMED
                if (before := _answer(tiles)) is not None:
                    follows |= tiles.rows["label"] == tiles.vocabulary.code(before)
                state = State.CONFIRMED if label else State.REJECTED
                for recording, syllables in tiles.take(follows).selection().items():
                    answered = [each._replace(label=label, state=state) for each in syllables]
                    count += len(self._editor.decide_in(draft, recording, answered))
                _note_pauses(draft, suggested.survey, shown[follows])
                draft.place = draft.place or tiles.place(0)
        return count

    def next_song(self, progress: Progress = no_progress) -> int:
        """The recording that teaches most for the typing that it costs: it has the types with the fewest labels.

        With proposals, doubts count too, and it answers from memory. Without, it listens to a sample in workers.
        """
        waiting = [one.id for one in self._project.recordings() if one.usable and not one.done]
        summaries = {one.id: self._views.summary(one.id) for one in self._project.recordings()}
        proposed = [id_ for id_ in waiting if summaries[id_].status in (Status.PROPOSED, Status.STARTED)]
        offers: dict[int, tuple[Counter[str], int]] = {
            id_: (summaries[id_].proposed, summaries[id_].doubts) for id_ in proposed if summaries[id_].proposed
        }
        labelled = self._views.known_counts()[0]
        if waiting and not offers:
            labelled, offers = _offers(self._surveyor.survey(progress), waiting)
        if not offers:
            raise OrtolanError("No song is left to label.")
        return max(offers, key=lambda id_: _worth(labelled, *offers[id_]))

    def _names_in_use(self) -> list[str]:
        return [name for counts in self._views.known_counts() for name in counts]

    def _rows(self, survey: Survey, groups: list[Indices], taken: Iterable[str], clusters: Indices) -> list[Row]:
        rows, tiles = [], survey.tiles
        clear, odd = clear_members(survey.points, clusters)
        undecided, in_song = tiles.rows["state"] < CONFIRMED, survey.song_sizes >= _IN_SONG_FROM
        names = _free_names({*taken, *self._names_in_use()})
        for group in groups:
            members = group[undecided[group]]
            members = members[np.argsort(odd[members], kind="stable")]
            plain = clear[members] if clear[members].any() else np.ones(len(members), bool)
            usual = _usual_label(tiles.take(group))
            name = "" if clusters[group[0]] == ASSORTED else usual or next(names)
            # Where the recordings hold single calls, being outside song says nothing.
            sung = in_song[group].mean() >= 0.5 or in_song.mean() < 0.3
            rows.append(Row(name, bool(usual), members[plain], members[~plain], bool(sung)))
        return rows


def _note_pauses(draft: Draft, survey: Survey, chosen: Indices) -> None:
    """Taking threshold segments for syllables says that what lies under the threshold beside them is none.

    That is for training only. Nobody has seen those pauses, so they are not checked, and proposals can fall in them.
    """
    pauses: dict[int, list[spans.Span]] = defaultdict(list)
    ids, bounds_s, room_s = (
        each[chosen].tolist() for each in (survey.tiles.recordings, survey.tiles.bounds_s, survey.room_s)
    )
    for id_, (onset_s, offset_s), (start_s, stop_s) in zip(ids, bounds_s, room_s, strict=True):
        pauses[id_] += (start_s, onset_s), (offset_s, stop_s)
    for id_, new in pauses.items():
        draft.check(id_, new, PAUSES)


def _answer(tiles: ProjectSyllables) -> str | None:
    decided = tiles.rows["label"][np.isin(tiles.rows["state"], (CONFIRMED, REJECTED))]
    return tiles.vocabulary.names[np.bincount(decided).argmax()] if 2 * len(decided) > len(tiles) else None


def _usual_label(tiles: ProjectSyllables) -> str:
    """What people call these sounds elsewhere in the project, else what the model does."""
    for state in (CONFIRMED, PROPOSED):
        counts = np.bincount(tiles.rows["label"][tiles.rows["state"] == state], minlength=1)
        if counts.max() >= 2 and counts.max() > counts.sum() / 2:
            return tiles.vocabulary.names[counts.argmax()]
    return ""


def _free_names(taken: set[str]) -> Iterator[str]:
    names = itertools.chain(string.ascii_letters, (f"type {number}" for number in itertools.count(53)))
    return (name for name in names if name not in taken)


def _in_sung_order(survey: Survey) -> list[int]:
    """Clusters by how early they first come in a song, with those that are seldom in one last."""
    clusters = survey.clusters - ASSORTED
    sung = np.flatnonzero(survey.song_sizes >= _IN_SONG_FROM)
    firsts = sung[np.unique(survey.songs[sung] * (clusters.max() + 1) + clusters[sung], return_index=True)[1]]
    places: NDArray[np.intp] = firsts - np.searchsorted(survey.songs, survey.songs[firsts])

    def key(cluster: int) -> tuple[bool, float]:
        own = places[clusters[firsts] == cluster]
        seldom = np.mean(survey.song_sizes[clusters == cluster] >= _IN_SONG_FROM) < 0.5
        return bool(seldom), float(np.median(own)) if len(own) else 0.0

    return [cluster + ASSORTED for cluster in sorted(np.unique(clusters).tolist(), key=key)]


def _offers(survey: Survey, waiting: list[int]) -> tuple[Counter[str], dict[int, tuple[Counter[str], int]]]:
    """Clusters stand in for types: how many of each are labelled, and how many each recording would add."""
    tiles, typed = survey.tiles, survey.clusters != ASSORTED
    if (in_song := survey.song_sizes >= _IN_SONG_FROM).any():
        typed &= in_song
    confirmed, names = tiles.rows["state"] == CONFIRMED, survey.clusters.astype(str)
    fresh = typed & ~confirmed & np.isin(tiles.recordings, waiting)
    ids = np.unique(tiles.recordings[fresh]).tolist()
    offers = {id_: (Counter(names[fresh & (tiles.recordings == id_)].tolist()), 0) for id_ in ids}
    return Counter(names[confirmed].tolist()), offers


def _worth(labelled: Counter[str], offered: Counter[str], doubts: int) -> float:
    """A type's first examples are worth most. Doubts count only beside sure syllables, or noise would win."""
    total = offered.total()
    gain = sum((labelled[name] + 1) ** -0.5 - (labelled[name] + 1 + count) ** -0.5 for name, count in offered.items())
    return (gain + 0.02 * min(doubts, total - doubts)) / (total + _EFFORT_OF_A_RECORDING) ** 0.25
