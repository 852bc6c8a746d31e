"""The columns that say whose a row is: its state, a detector's score, and what was proposed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ortolan.core.syllables import State, Syllable
from ortolan.io.formats.column_names import SCORE, are_scores, is_score_key
from ortolan.io.tables import Table, from_text
from ortolan.io.text import is_whole, number

_STATES = {state.value: state for state in State} | {"unlabeled": State.UNLABELLED}
_PROPOSED = re.compile(r"\s*(-?[\d.,]+) to (-?[\d.,]+):(.*)", re.DOTALL)
_GRADED = ("confidence", "conf")
"""People use these for their own certainty, so only probabilities under them are a detector's."""


def proposed_cell(onset: str, offset: str, label: str) -> str:
    """What was proposed, as text that spreadsheets and pandas leave as it is. A mark has no label."""
    return f"{onset} to {offset}: {label}".rstrip()


def proposed_cells(
    onsets: Sequence[str], offsets: Sequence[str], labels: Sequence[str], states: Sequence[State]
) -> list[str]:
    proposed, rows = State.PROPOSED, zip(onsets, offsets, labels, states, strict=True)
    return [f"{onset} to {offset}: {label}" if state is proposed else "" for onset, offset, label, state in rows]


def proposal_in(cell: str, confidence: float | None) -> Syllable | None:
    match = _PROPOSED.match(cell)
    if not match or (onset_s := number(match[1])) is None or (offset_s := number(match[2])) is None:
        return None
    return Syllable(onset_s, offset_s, from_text(match[3].strip()), State.PROPOSED, confidence)


@dataclass
class Stated:
    """What a table says of each row. A column that it lacks is None."""

    states: list[State | None] | None
    scores: Sequence[str] | None
    proposed: Sequence[str] | None
    used: set[int]

    def confidences(self) -> list[float | None]:
        """What is no probability is no confidence."""
        try:
            values = [float(cell) if cell else None for cell in self.scores or ()]
        except ValueError:
            values = list(map(_score, self.scores or ()))
        return [value if value is not None and 0 <= value <= 1 else None for value in values]

    def is_scored(self, row: int) -> bool:
        return self.scores is not None and _score(self.scores[row]) is not None


def _score(cell: str) -> float | None:
    if not cell:
        return None
    return (value and value / 100) if cell[-1] == "%" and (value := number(cell[:-1])) is not None else number(cell)


def stated(table: Table) -> Stated:
    """A lab's own column called `state`, `confidence` or `proposed` is left alone."""
    found, prefix = Stated(None, None, None, set()), ""
    if (column := table.find(["ortolanstate", "state"])) is not None:
        cells = table.columns[column]
        meanings = {cell: _STATES.get(cell.strip().lower()) for cell in set(cells)}
        if not any(meanings) or any(meanings.values()):
            found.states, prefix = list(map(meanings.get, cells)), table.header.keys[column].removesuffix("state")
            found.used.add(column)
    if (column := table.find(["ortolanproposed", "proposed"])) is not None:
        cells = table.columns[column]
        if any(map(_PROPOSED.match, cells)) or (found.states is not None and not any(cells)):
            found.proposed = cells
            found.used.add(column)
    if found.states is not None and (column := table.find([prefix + "confidence"])) is not None:
        found.scores = table.columns[column]
        found.used.add(column)
    elif not any(found.states or ()):
        for key in ("ortolanconfidence", *SCORE, *filter(is_score_key, table.header.keys)):
            if (column := table.find([key])) is not None and is_score_column(key, cells := table.columns[column]):
                found.scores = cells
                if are_scores(cells):
                    found.used.add(column)
                break
    return found


def is_score_column(key: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in set(cells) if cell.strip() not in ("", "NA", "nan", "NaN")]
    scores = list(map(_score, filled))
    if None in scores:
        return False
    if all(map(is_whole, filled)):  # People grade from 1 to 10, or in round percentages.
        return key in SCORE and any(10 < (score or 0) < 100 and (score or 0) % 5 for score in scores)
    if key not in (*SCORE, "ortolanconfidence"):
        return all(0 <= (score or 0) <= 1 for score in scores)
    return key not in _GRADED or all(0 <= (score or 0) <= 1 for score in scores) or max(filter(None, scores)) > 10
