"""Which of a table's columns holds the labels, and which the recordings, where no heading says so."""

import re
from collections.abc import Container, Sequence

from ortolan.io.formats.base import SourceFile
from ortolan.io.formats.column_names import LIKELY_LABEL, ONSET, SURE_LABEL, is_audio_name
from ortolan.io.tables import Table, key_of
from ortolan.io.text import is_whole, number

NO_COLUMN = "(none)"
_NEVER_LABEL = re.compile(r"^(selection|view|channel|selec|sr|fs|index|)$|path|file|date|time|clock|hz$|^ortolan")
_REMARKS = re.compile("comment|notes|remark|observer|annotator|individual|bird|site|tailored")
_MEASURES = re.compile(r"\(|dur|freq|count|rate|year|month|day|week|hour|bout|qual|snr|overlap|lat|lon|sens|conf")
_COUNTERS = ("id", "n", "no", "nr", "num", "number", "row")
_ABOUT_FILES = re.compile("file|wav|audio|clip|path|^rec")
_OTHER_AUDIO = re.compile("stim|playback|tutor|templ|model|^end|^out")


def names_audio(source: SourceFile, key: str, cells: Sequence[str]) -> bool:
    """Whether a column with an unknown heading says which recording each row is of."""
    first = next(filter(None, cells), "")
    if not first or _OTHER_AUDIO.search(key) or key in SURE_LABEL or key in ONSET:
        return False
    if not is_audio_name(first):
        by_stem = key not in LIKELY_LABEL and number(first) is None
        if key == "state" or not (by_stem or (_ABOUT_FILES.search(key) and is_whole(first))):
            return False
        known = any(source.catalogue.candidates(source.path, cell) for cell in list(dict.fromkeys(cells))[:50])
        if not known and not (_ABOUT_FILES.search(key) and number(first) is None and source.pair() is None):
            return False
    own = source.pair()  # One recording's own table may mention other audio.
    return own is None or any(own in source.catalogue.candidates(source.path, cell) for cell in set(cells) if cell)


def label_column(source: SourceFile, table: Table, used: Container[int], scored: bool) -> int | None:
    """Among the columns that are not `used`. `scored` is whether the table is a detector's."""
    header, columns = table.header, table.columns
    free = [index for index, key in enumerate(header.keys) if index not in used]
    answer = source.answers.get("label_column", "")
    named = [index for index in free if answer and header.keys[index] == key_of(answer)]
    by_key = {header.keys[index]: index for index in reversed(free)}
    known = [by_key[key] for key in SURE_LABEL + LIKELY_LABEL if key in by_key]
    sure = [index for index in free if header.keys[index] in SURE_LABEL]
    if answer == NO_COLUMN and not sure:
        return None
    if named or (len(sure) == 1 and (any(columns[sure[0]]) or header.keys[sure[0]] == "label")):
        return (named or sure)[0]
    if scored and "commonname" in by_key:  # BirdNET's other columns name the same species.
        return by_key["commonname"]
    return _ask_for_labels(source, table, free, list(dict.fromkeys(sure + known)))


def _ask_for_labels(source: SourceFile, table: Table, free: list[int], known: list[int]) -> int | None:
    header, columns = table.header, table.columns
    filled = [index for index in known if any(columns[index])]
    others = [index for index in free if index not in known and not _NEVER_LABEL.search(header.keys[index])]
    textual = [index for index in others if any(cell and number(cell) is None for cell in columns[index])]
    plausible = [index for index in textual if not _REMARKS.search(header.keys[index])]
    if len(filled) == 1 and not plausible:
        return filled[0]
    numbered = [index for index in others if _could_number_types(header.names[index], columns[index])]
    if not filled and not textual and not numbered:
        return known[0] if known else None
    options = {header.names[index]: index for index in [*filled, *textual, *numbered, *others]}
    guess = next((header.names[index] for index in filled + plausible + numbered), NO_COLUMN)
    return options.get(source.ask("label_column", "Which column holds the labels?", [*options, NO_COLUMN], guess))


def _could_number_types(name: str, cells: Sequence[str]) -> bool:
    """Small whole numbers that repeat, unlike a count of rows or a measurement."""
    values = set(cells) - {""}
    if not values or _MEASURES.search(name.lower()) or _REMARKS.search(name.lower()):
        return False
    small = all((value := number(cell)) is not None and value % 1 == 0 and abs(value) < 1000 for cell in values)
    return small and (len(values) < len(cells) or (len(cells) <= 5 and key_of(name) not in _COUNTERS))
