"""Telling the proposals that a file still holds from the rows that a person has changed since it was written."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence

from ortolan.core.spans import Span
from ortolan.core.syllables import State, Syllable

_SAME_WITHIN_S = 0.00015
_MAX_NEIGHBOURS = 64


def restore_proposals(
    rows: Iterable[Syllable], proposals: Sequence[Syllable], vouched: Container[Span] = ()
) -> list[Syllable]:
    """Rows that are among `proposals` become proposed and other labelled rows confirmed, as do the `vouched` ones."""
    proposals = sorted(proposals, key=lambda proposal: proposal.onset_s)
    onsets = [proposal.onset_s for proposal in proposals]

    def find(row: Syllable, within_s: float) -> Syllable | None:
        first = bisect_left(onsets, row.onset_s - within_s)
        for index in range(first, min(first + _MAX_NEIGHBOURS, len(onsets))):
            other = proposals[index]
            if other.onset_s > row.onset_s + within_s:
                break
            if other.label == row.label and abs(other.offset_s - row.offset_s) <= within_s:
                return other
        return None

    restored = []
    for row in rows:
        if row.label and row.state is not State.REJECTED:
            match = None if row.span in vouched else find(row, _SAME_WITHIN_S) or find(row, _rounding_s(row))
            if match:
                if (row.state, row.confidence, row.unfamiliar) != (State.PROPOSED, match.confidence, match.unfamiliar):
                    row = row._replace(state=State.PROPOSED, confidence=match.confidence, unfamiliar=match.unfamiliar)
            elif row.state is State.PROPOSED:
                row = row._replace(state=State.CONFIRMED, confidence=None)
        restored.append(row)
    return restored


def _rounding_s(row: Syllable) -> float:
    """How far another program may have moved these times just by saving them with fewer decimals."""
    for places in (2, 3):
        if all(abs(time_s - round(time_s, places)) < 1e-9 for time_s in row.span):
            return 0.5 * 10**-places + _SAME_WITHIN_S
    return 0.0
