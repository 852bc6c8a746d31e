"""Syllables of one kind from the whole project: gathering, comparing and sorting them, and deciding many at once."""

from collections.abc import Callable, Collection, Iterable
from enum import Enum
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.conditions import EVERYTHING, Condition
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.project_syllables import ProjectSyllables
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, REJECTED, UNLABELLED, take
from ortolan.dsp.bands import Floats
from ortolan.features.gallery.embedding_cache import embed
from ortolan.learn.embedding.projection import DIMENSIONS, SoundProjection, fit_projection, oddness, spread
from ortolan.project.editing.editor import Editor
from ortolan.project.project import Project
from ortolan.project.views import Views
from ortolan.tasks.activities import Activities
from ortolan.tasks.pool import Pool

_LANDMARKS = 2000
_EXAMPLES_FROM = 100


class Show(Enum):
    ALL = "Proposed and confirmed"
    PROPOSED = "Proposed"
    DOUBTFUL = "Doubtful"
    CONFIRMED = "Confirmed"
    UNLABELLED = "Unlabelled"
    REJECTED = "Not syllables"

    def admits(self, tiles: ProjectSyllables) -> NDArray[np.bool_]:
        return tiles.doubtful if self is Show.DOUBTFUL else np.isin(tiles.rows["state"], _STATES[self])


class Order(Enum):
    CONFIDENCE = "Least sure first"
    ODDNESS = "Oddest first"
    SIMILARITY = "Most like a tile"
    SHORTEST = "Shortest first"
    LONGEST = "Longest first"
    TIME = "In order of time"


_STATES = {
    Show.ALL: (PROPOSED, CONFIRMED),
    Show.PROPOSED: (PROPOSED,),
    Show.CONFIRMED: (CONFIRMED,),
    Show.UNLABELLED: (UNLABELLED,),
    Show.REJECTED: (REJECTED,),
}


class TileEmbedding(NamedTuple):
    """Where some tiles lie among each other."""

    tiles: ProjectSyllables
    values: Floats
    projection: SoundProjection

    def of(self, tiles: ProjectSyllables) -> tuple[Floats, Floats]:
        """Their points, between which distance is dissimilarity, and their places (n, 2) on the map. NaN if unknown."""
        found = self.tiles.find(tiles)
        values = self.values[found]
        values[found < 0] = np.nan
        return values[:, :DIMENSIONS], values[:, DIMENSIONS:]


class TileExamples(NamedTuple):
    label: str
    renditions: int
    duration_s: float
    """The median."""
    examples: ProjectSyllables
    confirmed: bool
    """Whether the examples are people's. They are proposals only if the type has no others."""


class Gallery:
    def __init__(self, project: Project, views: Views, editor: Editor, pool: Pool, activities: Activities) -> None:
        self._project, self._views, self._editor = project, views, editor
        self._pool, self._embed = pool, partial(embed, pool, project, report=activities.report)

    def tiles(
        self,
        label: str | None = None,
        show: Show = Show.ALL,
        individual: str | None = None,
        among: Collection[int] | None = None,
        only: Condition = EVERYTHING,
        author: str | None = None,
    ) -> ProjectSyllables:
        """One type, or else all, in order of time; `among` those recordings if given. Excluded ones are left out.

        `only` keeps some days, folders or tags, and `author` one person's decisions.
        """
        vocabulary, parts = self._project.vocabulary, []
        code = None if label is None else vocabulary.code(label)
        for recording in self._project.recordings():
            wanted = (among is None or recording.id in among) and individual in (None, recording.individual)
            if wanted and recording.usable and only.holds(recording):
                rows = self._views.table(recording.id, rejections=True).rows
                parts.append((recording.id, rows if code is None else take(rows, rows["label"] == code)))
        tiles = ProjectSyllables.of(parts, vocabulary)
        admitted = show.admits(tiles)
        if author is not None:
            edits = [id_ for id_, record in self._project.store.edit_records().items() if record.author == author]
            admitted &= np.isin(tiles.rows["edit"], edits)
        return tiles.take(admitted)

    def authors(self) -> list[str]:
        return sorted({record.author for record in self._project.store.edit_records().values()} - {""})

    def decided_since(self, tiles: ProjectSyllables) -> ProjectSyllables:
        """The same tiles, each replaced by the decision that is now stored for it, if there is one."""
        ids = np.unique(tiles.recordings).tolist()
        stored = ProjectSyllables.of([(id_, self._project.stored(id_).rows) for id_ in ids], tiles.vocabulary)
        stored = stored.take(stored.rows["state"] >= CONFIRMED)
        found, rows = stored.find(tiles), tiles.rows.copy()
        rows[found >= 0] = take(stored.rows, found[found >= 0])
        return ProjectSyllables(tiles.recordings, rows, tiles.vocabulary)

    def accept(self, tiles: ProjectSyllables) -> None:
        """Like `label`, `reject` and `lift_rejections`, it is one edit, and checks nothing but these syllables."""
        self._editor.accept(self.decided_since(tiles).selection())

    def label(self, tiles: ProjectSyllables, label: str) -> None:
        self._editor.label(self.decided_since(tiles).selection(), label)

    def reject(self, tiles: ProjectSyllables) -> None:
        self._editor.reject(self.decided_since(tiles).selection())

    def lift_rejections(self, tiles: ProjectSyllables) -> None:
        self._editor.lift_rejections(self.decided_since(tiles).selection())

    def compare(
        self,
        tiles: ProjectSyllables,
        progress: Progress = no_progress,
        known: TileEmbedding | None = None,
        preview: Callable[[TileEmbedding], None] = lambda embedding: None,
    ) -> TileEmbedding:
        """Embed the tiles in workers. What is `known` keeps its map; else `preview` gets a sample's first."""
        if known is None:
            known = self._map_sample(tiles.take(spread(len(tiles), _LANDMARKS)), progress)
            if len(tiles) > _LANDMARKS:
                preview(known)
        values = np.hstack(known.of(tiles))
        missing = np.isnan(values[:, 0])
        values[missing] = self._embed(tiles.take(missing), progress, projection=known.projection)
        return TileEmbedding(tiles, values, known.projection)

    def examples(self, count: int, progress: Progress = no_progress) -> list[TileExamples]:
        """For each type by name, `count` examples from the most typical to the fairly unusual. It reads audio."""
        everything, result = self.tiles(), []
        labels = everything.rows["label"].copy()
        for code in np.unique(labels).tolist():
            tiles = everything.take(labels == code)
            confirmed = tiles.rows["state"] == CONFIRMED
            best = tiles.take(next(each for each in (confirmed, ~tiles.doubtful, ~confirmed) if each.any()))
            sample = best.take(spread(len(best), _EXAMPLES_FROM))
            embeddings = self._embed(sample, progress)
            heard = np.flatnonzero(~np.isnan(embeddings[:, 0]))
            typical = heard[np.argsort(oddness(embeddings[heard], np.zeros(len(heard))))]
            ranks = np.linspace(0, max(0.8 * len(heard), min(count, len(heard))) - 1, min(count, len(heard)))
            examples, name = sample.take(typical[ranks.round().astype(int)]), tiles.vocabulary.names[code]
            duration_s = float(np.median(tiles.durations_s))
            result.append(TileExamples(name, len(tiles), duration_s, examples, bool(confirmed.any())))
        return sorted(result, key=lambda each: each.label)

    def _map_sample(self, sample: ProjectSyllables, progress: Progress) -> TileEmbedding:
        embeddings = self._embed(sample, progress)
        heard = ~np.isnan(embeddings[:, 0])
        if not heard.any():
            raise OrtolanError("There is nothing to compare: none of these sounds could be read.")
        projection = self._pool.run(fit_projection, embeddings[heard], progress=progress)
        return TileEmbedding(sample.take(heard), np.hstack([projection.landmarks, projection.positions]), projection)


def in_order(
    tiles: ProjectSyllables,
    order: Order,
    embedding: TileEmbedding | None = None,
    like: ProjectSyllables | None = None,
    one_kind: bool = False,
) -> ProjectSyllables:
    """Sort tiles that are in order of time. In orders that need an `embedding`, those it lacks come last.

    Oddness is among the tiles with the same label, unless they are all to be of `one_kind`.
    """
    rows, keys = tiles.rows, np.full(len(tiles), np.nan)
    if order is Order.CONFIDENCE:
        keys = np.where(rows["state"] == PROPOSED, np.nan_to_num(rows["confidence"]) - tiles.doubtful, 2)
    elif order in (Order.SHORTEST, Order.LONGEST):
        keys = tiles.durations_s if order is Order.SHORTEST else -tiles.durations_s
    elif order is Order.ODDNESS and embedding:
        heard = ~np.isnan((points := embedding.of(tiles)[0])[:, 0])
        keys[heard] = -oddness(points[heard], rows["label"][heard] * (not one_kind))
    elif order is Order.SIMILARITY and embedding and like:
        keys = np.square(embedding.of(tiles)[0] - embedding.of(like)[0].mean(axis=0)).sum(axis=1)
    return tiles.take(np.argsort(keys, kind="stable"))


def inside(positions: Floats, outline: Iterable[tuple[float, float]]) -> NDArray[np.bool_]:
    """Which places (n, 2) a closed line goes round."""
    corners = np.array(list(outline), np.float32).reshape(-1, 2)
    order = np.argsort(positions[:, 1])
    xs, ys = positions[order].T.copy()
    turns = np.zeros(len(positions), np.int32)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        level = slice(*np.searchsorted(ys, sorted((y0, y1))))
        if y0 != y1:
            turns[level] += (xs[level] < x0 + (ys[level] - y0) * (x1 - x0) / (y1 - y0)) * (1 if y1 > y0 else -1)
    enclosed = np.empty(len(positions), bool)
    enclosed[order] = turns != 0
    return enclosed
