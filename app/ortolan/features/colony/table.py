"""A colony's rows, as people read them and as a table for a spreadsheet."""

from collections.abc import Sequence
from datetime import datetime

from ortolan.features.colony.status import BirdStatus

COLUMNS = {
    "Bird": "Its folder. Each bird is a project, with its own types and model",
    "Days": "Days with recordings",
    "Recordings": "In its project",
    "Checked": "The share of its audio that people have checked",
    "Doubts": "Syllables that are waiting to be checked",
    "Audited error": "The syllable error that an audit found in the present proposals",
    "Last editor": "Who last changed a label, and when",
    "New audio": "Recordings that have arrived since it was last open",
}
"""Each heading with its meaning."""
SORTED_BY = "name", "days", "recordings", "checked", "doubts", "audited_error", "last_edit", "new_audio"
"""The field behind each column."""


def status_texts(bird: BirdStatus) -> list[str]:
    def count(number: int | None) -> str:
        return "" if number is None else f"{number:,}"

    editor = f"{bird.last_editor}, {datetime.fromisoformat(bird.last_edit):%Y-%m-%d}" if bird.last_edit else ""
    return [
        bird.name,
        count(bird.days),
        count(bird.recordings),
        "" if bird.checked is None else _share(bird.checked),
        count(bird.doubts),
        "" if bird.audited_error is None else f"{bird.audited_error:.2%}",
        "Cannot be read" if bird.problem else editor.strip(", ") if bird.is_project else "Not opened yet",
        count(bird.new_audio),
    ]


def status_table(birds: Sequence[BirdStatus]) -> dict[str, list[str]]:
    def cell(value: object) -> str:
        return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)

    fields = [field for field in BirdStatus._fields if field not in ("folder", "is_project")]
    names = {"name": "bird", "checked": "share_checked"}
    return {names.get(field, field): [cell(getattr(bird, field)) for bird in birds] for field in fields}


def _share(share: float) -> str:
    """Never 0% or 100% by rounding."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
