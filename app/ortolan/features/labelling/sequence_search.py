"""Finding a sequence of labels across the project, and relabelling by context."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ortolan.core.edits import Place
from ortolan.core.errors import OrtolanError
from ortolan.core.project_syllables import Indices, ProjectSyllables
from ortolan.core.songs import song_starts
from ortolan.core.syllable_table import CONFIRMED, PROPOSED, Rows, take
from ortolan.project.editing.editor import Editor
from ortolan.project.overlay import on_channel
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import SONG_GAP
from ortolan.project.views import Views

ANY = "?"
LONGEST_SEQUENCE = 200

Pattern = tuple[str | None, ...]
"""Labels in order, where None is any label."""


@dataclass(frozen=True, eq=False)
class Matches:
    """In order of time. Matches may overlap: `bb` is in `bbb` twice."""

    pattern: Pattern
    confirmed_only: bool
    syllables: ProjectSyllables
    """Those of every recording that was searched."""
    follows: NDArray[np.bool_]
    """Whether each is known to come straight after the one before it, in one song."""
    starts: Indices

    def __len__(self) -> int:
        return len(self.starts)

    def at(self, position: int) -> ProjectSyllables:
        """The syllable at that position, from 0, of each match."""
        return self.syllables.take(self.starts + position)

    def place(self, match: int) -> Place:
        first, last = (self.syllables.place(self.starts[match] + step) for step in (0, len(self.pattern) - 1))
        return Place(first.recording, (first.span[0], last.span[1]))

    def covered(self, position: int, seen: Collection[Place] | None) -> NDArray[np.bool_]:
        """Which matches may be relabelled at `position`: a person's labels, and the proposals that were `seen`."""
        covered = (self.syllables.rows["state"][self.starts + position] == CONFIRMED) | (seen is None)
        onsets_s = [place.span[0] for place in seen or ()]
        for match in np.flatnonzero(np.isin(self.syllables.rows["onset_s"][self.starts], onsets_s)).tolist():
            covered[match] |= self.place(match) in (seen or ())
        return covered

    def context(self, match: int, reach: int) -> range:
        """The indices in `syllables` of a match, with up to `reach` of its song's syllables on each side."""
        first = start = int(self.starts[match])
        last = stop = start + len(self.pattern)
        while first > start - reach and self.follows[first]:
            first -= 1
        while last < min(stop + reach, len(self.follows)) and self.follows[last]:
            last += 1
        return range(first, last)


def parse_sequence(text: str, types: Collection[str]) -> Pattern:
    """Read `abc`, `a b c`, `a, b, c` or `a-b-c` alike. Longer names are recognised, and `?` is any label."""
    pattern: list[str | None] = []
    longest_first, position = sorted(types, key=len, reverse=True), 0
    while position < len(text):
        if len(pattern) > LONGEST_SEQUENCE:
            raise OrtolanError(f"A sequence can have up to {LONGEST_SEQUENCE} labels.")
        name = next((name for name in longest_first if name and text.startswith(name, position)), "")
        sign = text[position]
        if name or sign == ANY:
            pattern.append(name or None)
        elif not (sign.isspace() or sign in ",;|->"):
            raise OrtolanError(_no_such_type(text[position:].split()[0], types))
        position += len(name) or 1
    return tuple(pattern)


def _no_such_type(word: str, types: Collection[str]) -> str:
    alike = [name for name in types if word.casefold().startswith(name.casefold())]
    missing = word if any(len(name) > 1 for name in types) else word[0]
    return f"There is no type {missing}." + (f" There is {alike[0]}: capitals matter." if alike else "")


class SequenceSearch:
    def __init__(self, project: Project, views: Views, editor: Editor) -> None:
        self._project, self._views, self._editor = project, views, editor

    def find(self, sequence: str | Sequence[str | None], confirmed_only: bool = False) -> Matches:
        """A match never spans the end of a song, an unlabelled segment, or audio that nobody has been through."""
        recordings = [one for one in self._project.recordings() if one.usable]
        parts = [(one.id, self._sung(one)) for one in recordings]
        vocabulary = self._project.vocabulary
        tiles = ProjectSyllables.of(parts, vocabulary)
        labels, states = tiles.rows["label"].copy(), tiles.rows["state"]
        usable = (states == CONFIRMED) | ((states == PROPOSED) & (not confirmed_only))
        if isinstance(sequence, str):
            in_use = np.flatnonzero(np.bincount(labels, minlength=1)).tolist()
            sequence = parse_sequence(sequence, [vocabulary.names[code] for code in in_use if code])
        known = [self._gaps_known(one, rows, confirmed_only) for one, (_, rows) in zip(recordings, parts, strict=True)]
        follows = np.concatenate([np.zeros(0, bool), *known])
        follows &= ~song_starts(tiles.bounds_s, self._project.setting(SONG_GAP), tiles.recordings)
        starts = np.arange(max(len(tiles) - len(sequence) + 1, 0) if sequence else 0)
        for step, name in enumerate(sequence):
            here = starts + step
            fits = usable[here] & (follows[here] | (step == 0))
            starts = starts[fits if name is None else fits & (labels[here] == vocabulary.code(name))]
        return Matches(tuple(sequence), confirmed_only, tiles, follows, starts)

    def relabel(self, matches: Matches, position: int, label: str, seen: Collection[Place] | None = None) -> int:
        """Confirm the syllable at `position` of each match as `label`, in one edit. Returns how many changed.

        Only what `matches` showed is touched, and only where it still matches. With `seen`, the places of the
        matches that a person has looked at, the other matches' proposals stay as they are.
        """
        if not 0 <= position < len(matches.pattern):
            raise OrtolanError(f"The sequence has no position {position + 1}.")
        with self._project.changing():
            now = self.find(matches.pattern, matches.confirmed_only).at(position)
            differs = now.rows["label"] != now.vocabulary.code(label)
            covered = matches.at(position).take(matches.covered(position, seen))
            chosen = now.take(differs & (covered.find(now) >= 0))
            self._editor.label(chosen.selection(), label)
        return len(chosen)

    def _sung(self, recording: Recording) -> Rows:
        """Another channel is another singer's."""
        rows = self._views.table(recording.id).rows
        return take(rows, on_channel(rows, recording.channel)) if rows["channel_number"].any() else rows

    def _gaps_known(self, recording: Recording, rows: Rows, confirmed_only: bool) -> NDArray[np.bool_]:
        """Whether a person or the model has been through the gap before each row."""
        known = np.ones(len(rows), bool)
        heard = not confirmed_only and (recording.id in self._project.models.made_by or PROPOSED in rows["state"])
        if not (heard or recording.done):
            middles_s = (rows["offset_s"][:-1] + rows["onset_s"][1:]) / 2
            known[1:] = np.searchsorted(np.ravel(recording.checked), middles_s, "right") % 2 == 1
        return known
