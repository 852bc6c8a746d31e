"""The names that labs and programs give a table's columns, and what to take columns for that have no names."""

import csv
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from ortolan.io.audio.files import AUDIO_SUFFIXES
from ortolan.io.formats.base import SourceFile
from ortolan.io.tables import MAX_TITLE_LINES, SEPARATORS, TableHeader, find_header, named
from ortolan.io.text import is_whole, number, split_lines

SAMPLES = 0.0
UNSTATED = -1.0
"""These two stand in place of a unit's length in seconds."""
_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds", "ins"], 1.0),
    "": UNSTATED,
    **dict.fromkeys(["ms", "msec", "milliseconds", "inms"], 0.001),
    **dict.fromkeys(["sample", "samples", "samplesamples", "ind", "inds", "hz"], SAMPLES),
}


def _time_keys(*words: str) -> dict[str, float]:
    """Keys such as `onsetms` and `starttimes`, with their units; those in seconds first."""
    forms = [form for word in words for form in (word, f"{word}time", f"time{word}", f"syllable{word}", f"syl{word}")]
    return {form + unit: unit_s for unit, unit_s in _UNITS.items() for form in forms}


ONSET = _time_keys("onset", "onsets", "begin", "start", "tstart", "tmin", "xmin", "mint", "from", "t0")
OFFSET = _time_keys("offset", "offsets", "end", "stop", "tend", "tstop", "tmax", "xmax", "maxt", "to", "t1")
DURATION = _time_keys("duration", "dur", "delta", "length")
RATE = ("samplerate", "samplingrate", "sr", "fs", "ratehz")
FILE = (
    *("notatedpath", "file", "filename", "soundfiles", "soundfile", "audiofile", "audiopath", "sourcefile"),
    *("wavfile", "filepath", "audiofilename", "recording"),
)
SURE_LABEL = ("label", "labels", "annotation")
LIKELY_LABEL = (
    *("syllable", "syllables", "syllabletype", "syllablelabel", "syl", "name", "species", "class", "soundtype"),
    *("calltype", "commonname", "speciescode", "type", "category", "element", "elm", "note", "call", "text", "tag"),
    *("cluster", "clusterid", "classid", "labelid", "typeid", "syllableid", "speciesname"),
)
SCORE = (
    *("confidence", "score", "probability", "prob", "conf", "confidencescore", "detectionscore", "scores"),
    *("classprob", "detprob", "detectionconfidence", "logit", "likelihood"),
)
_LIKE_SCORE = re.compile(
    r"(?!.*(?:qual|snr|similar|zscore|transition))"
    r"(p|.*(score|prob|probability|conf|confidence|likelihood|posterior|certainty)s?(pct|percent|\d*))"
)
LOW = {"lowfreqhz": 1, "lowhz": 1, "lowfreq": 1, "minfreqhz": 1, "bottomfreq": 1000, "lowf": 1000}
HIGH = {"highfreqhz": 1, "highhz": 1, "highfreq": 1, "maxfreqhz": 1, "topfreq": 1000, "highf": 1000}
_JSON_OR_XML = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{"]|<[?!]?\w[^\n]*>)')
_LINES_SEEN = 200


def has_times(keys: tuple[str, ...]) -> bool:
    return any(key in ONSET for key in keys) and any(key in OFFSET or key in DURATION for key in keys)


@lru_cache(maxsize=1)
def _header_in(start: str) -> TableHeader | None:
    return None if _JSON_OR_XML.match(start) else find_header(start, has_times)


def header_of(source: SourceFile) -> TableHeader | None:
    """Looked for once, however many formats ask."""
    return _header_in(source.text[:100_000])


def is_audio_name(cell: str) -> bool:
    return "." + cell.strip().rpartition(".")[2].lower() in AUDIO_SUFFIXES and "." in cell


def is_score_key(key: str) -> bool:
    """One of `SCORE`, or a heading such as `max_score` or `top1_conf`."""
    return key in SCORE or _LIKE_SCORE.fullmatch(key) is not None


def are_scores(cells: Sequence[str]) -> bool:
    """Whether these could be a detector's probabilities, unlike a person's grades from 1 to 5."""
    values = [number(cell) for cell in cells if cell.strip()]
    return all(value is not None and 0 <= value <= 1 for value in values) and not all(
        map(is_whole, filter(None, cells))
    )


def rows_of_numbers(text: str) -> tuple[TableHeader, list[list[str]], bool] | None:
    """The first rows that have two numbers side by side, and whether a header stands above them."""
    lines = split_lines(text[:100_000])[: MAX_TITLE_LINES + _LINES_SEEN]
    for index, line in enumerate(lines[: MAX_TITLE_LINES + 1]):
        for separator in SEPARATORS:
            if separator in line and _first_pair(_cells(line, separator)) is not None:
                # A row with a spoilt cell must be reported, not passed over as a title.
                start = next((at for at in range(index) if _is_like(lines[at], line, separator)), index)
                rows, above = (
                    [_cells(each, separator) for each in part if each.strip(separator + " ") and each[0] != "#"]
                    for part in (lines[index:], lines[:start])
                )
                if rows:
                    headed = bool(above) and sum(map(bool, above[-1])) >= max(2, sum(map(bool, rows[0])) - 1)
                    padded = separator == " " or f"{separator} " in line
                    return TableHeader(start, separator, (), (), padded, line.startswith('"')), rows, headed
    return None


def _is_like(line: str, row: str, separator: str) -> bool:
    cells = _cells(line, separator)
    fractions = any(number(cell) is not None and not is_whole(cell) for cell in cells)
    return fractions and separator != " " and len(cells) == len(_cells(row, separator))


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _first_pair(cells: Sequence[str], start: int = 0) -> int | None:
    numeric = [number(cell) is not None for cell in cells[:20]]
    return next((index for index, pair in enumerate(pairwise(numeric)) if index >= start and all(pair)), None)


def without_header(source: SourceFile) -> TableHeader | None:
    """Two columns of rising numbers are onset and offset, and the first column of text is the label."""
    found = None if _JSON_OR_XML.match(source.text) else rows_of_numbers(source.text)
    if found is None or found[2]:
        return None
    header, rows, _ = found
    width = max(map(len, rows))
    columns = [[row[index] if index < len(row) else "" for row in rows] for index in range(min(width, 20))]
    numbered = len(rows) > 1 and any(columns[0] == [str(n + first) for n in range(len(rows))] for first in (0, 1))
    at = (_first_pair(rows[0], 1) if numbered else None) or _first_pair(rows[0])
    if at is None:
        return None
    spans = [(number(start), number(end)) for start, end in zip(columns[at], columns[at + 1], strict=True)]
    rising = sorted((start, end) for start, end in spans if start is not None and end is not None and start <= end)
    others = [index for index in range(len(columns)) if index not in (at, at + 1) and any(columns[index])]
    names = {at: "onset", at + 1: "offset"} | ({0: ""} if numbered and at else {})
    if files := [index for index in others if is_audio_name(columns[index][0])]:
        names[files[0]] = "file"
    others = [index for index in others if index not in names]
    textual = [index for index in others if any(cell and number(cell) is None for cell in columns[index])]
    # Measurements through time are pairs of numbers too, but as spans they would lie on top of one another.
    piled = sum(end > start for (_, end), (start, _) in pairwise(rising))
    if 2 * len(rising) < len(rows) or (not textual and not files and 2 * piled >= len(rising)):
        return None
    labels = textual or [index for index in others if all(map(is_whole, filter(None, columns[index])))]
    names |= dict.fromkeys(labels[:1], "label")
    scores = [index for index in others if index not in names and are_scores(columns[index])]
    names |= dict.fromkeys(scores[:1] if labels else [], "confidence")
    names |= {index: "" for index in range(len(columns)) if not any(columns[index])}
    whole = named([names.get(index, f"column {index + 1}") for index in range(width)])
    return header._replace(names=whole.names, keys=whole.keys)
