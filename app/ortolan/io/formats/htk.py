"""HTK's `.lab`: start, end and name, in units of 100 ns."""

import json
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from operator import sub
from statistics import median

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile, labelled
from ortolan.io.formats.column_names import header_of
from ortolan.io.text import number, numbers, split_lines

_UNITS_A_SECOND = 10_000_000
_LONGEST_IN_SECONDS = 50_000
"""As HTK's units this is 5 ms, so a file that ends before it is in seconds."""
_NO_EVENT = "-"
"""On a higher level, where one event has ended and the next has not begun."""
_MAX_LEVELS = 99
_LEVELS = "levels"
_NUMERIC = re.compile(r"[-+]?\.?\d")
_ALTERNATIVE = "///"
_NAME = re.compile(
    r"""\s*(?:"((?:[^"\\]|\\.)*+)"(?!\S)|'((?:[^'\\]|\\.)*+)'(?!\S)|((?:[^\s\\]|\\.?)++))(.*)""", re.DOTALL
)
_ESCAPE = re.compile(rb"\\([0-3][0-7][0-7]|.)", re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"""[\s\\\x00-\x1f]|^["']""")
_ROW = re.compile(r"\s*\d{1,16}\s+\d{5,16}\s+[^\s\d]")


def unescaped(name: str) -> str:
    """HTK writes other than plain ASCII as the octal of each byte."""
    if "\\" not in name:
        return name
    data = _ESCAPE.sub(lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1], name.encode())
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


@lru_cache(maxsize=1024)
def escaped(name: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "\\" + match[0] if match[0] in "\\\"'" else "".join(f"\\{byte:03o}" for byte in match[0].encode())

    text = _NEEDS_ESCAPE.sub(escape, name)
    # HTK takes a bare number for a time or a score.
    return '"' + text.replace('"', '\\"') + '"' if _NUMERIC.match(name) else text


@lru_cache(maxsize=1024)
def name_and_rest(text: str) -> tuple[str, str]:
    match = _NAME.match(text)
    return (unescaped(match[1] or match[2] or match[3] or ""), match[4].strip()) if match else ("", "")


def read_lines(source: SourceFile, lines: Sequence[str], first_line: int, name: str = "") -> Annotation:
    """One recording's labels. Other transcriptions, after `///`, are kept as they are."""
    end = next((index for index, line in enumerate(lines) if line.strip() == _ALTERNATIVE), len(lines))
    others = "\n".join(line for line in lines[end:] if line.strip())
    cells = [(line.split(None, 2), index) for index, line in enumerate(lines[:end], first_line) if line.strip()]
    timed = next((index for index, (row, _) in enumerate(cells) if number(row[0]) is not None), None)
    if cells and timed is None:
        raise source.bad(f"has labels but no times{f' for {name}' if name else ''}, so they cannot be placed")
    if timed:
        source.notes.append("Lines without times above the first label were passed over.")
    cells = cells[timed or 0 :]
    rows = [row if len(row) == 3 and row[1][0] in "0123456789-." else _completed(row) for row, _ in cells]
    starts, faults = numbers([row[0] for row in rows])
    stops, later_faults = numbers([row[1] or row[0] for row in rows])
    faults = later_faults | faults
    in_seconds = not source.in_manifest and _in_other_units(source, name, starts, stops, faults)
    unit = 1 if in_seconds else _UNITS_A_SECOND
    for index, row in enumerate(rows):
        if not row[1]:  # Without an end, a label lasts until the next or the end of the recording.
            info = source.info(name)
            last = max(starts[index], info.duration_s * unit if info else starts[index])
            stops[index] = starts[index + 1] if index + 1 < len(rows) else last
    for index, cause in sorted(faults.items()):
        source.leave_out(name, f"line {cells[index][1]}: {cause}", ())
    sound = [index for index in range(len(rows)) if index not in faults]
    texts = [name_and_rest(rows[index][2]) for index in sound]
    if in_seconds:  # Then it is not HTK's own, and all the words are the label.
        texts = [
            (f"{label} {rest}", "") if rest and number(rest.split()[0]) is None else (label, rest)
            for label, rest in texts
        ]
    onsets, offsets = ([times[index] / unit for index in sound] for times in (starts, stops))
    syllables = labelled(onsets, offsets, [label for label, _ in texts])
    levels = _levels(source, syllables, [rest for _, rest in texts]) if any(rest for _, rest in texts) else {}
    return Annotation(tuple(syllables), None, {"htk": {"alternatives": others}} if others else {}, levels)


def _in_other_units(
    source: SourceFile, name: str, starts: list[float], stops: list[float], faults: Collection[int]
) -> bool:
    """Scripts write seconds, milliseconds or samples. Which of these is then told from the audio."""
    if not faults and stops and min(map(sub, stops, starts)) >= _LONGEST_IN_SECONDS:
        return False
    spans = [span for index, span in enumerate(zip(starts, stops, strict=True)) if index not in faults]
    last = max((stop for _, stop in spans), default=0)
    if 0 < last < _LONGEST_IN_SECONDS:
        source.notes.append("The times are not in HTK's units of 100 ns.")
        return True
    lengths = [stop - start for start, stop in spans if stop > start]
    info = source.info(name) if lengths and median(lengths) < _LONGEST_IN_SECONDS else None
    return info is not None and last <= info.frames


def _levels(source: SourceFile, rows: list[Syllable], rests: list[str]) -> dict[str, Annotation]:
    """After a label and its score, each name begins an event of the next higher level. Scores join `rows`."""
    levels: list[list[tuple[int, str, str]]] = []
    for index, rest in enumerate(rests):
        score, rest = _score_and_rest(rest)
        rows[index] = rows[index]._replace(extra={"htk": score}) if score else rows[index]
        for level in range(_MAX_LEVELS):
            if not rest:
                break
            label, rest = name_and_rest(rest)
            score, rest = _score_and_rest(rest)
            levels += [[]] if level == len(levels) else []
            levels[level].append((index, label, score))
        if rest:
            raise source.bad(f"has more than {_MAX_LEVELS} levels, HTK's limit")
    names = json.loads(source.answers.get(_LEVELS, "[]")) if source.in_manifest else []
    found = {}
    for level, events in enumerate(levels):
        ends = [*(index for index, *_ in events[1:]), len(rows)]
        found[names[level] if level < len(names) else f"level {level + 2}"] = Annotation(
            tuple(
                Syllable(
                    rows[index].onset_s,
                    rows[end - 1].offset_s,
                    label,
                    State.CONFIRMED,
                    extra={"htk": score} if score else None,
                )
                for (index, label, score), end in zip(events, ends, strict=True)
                if label and label != _NO_EVENT
            )
        )
    return found


def _score_and_rest(text: str) -> tuple[str, str]:
    first, *rest = text.split(None, 1) or [""]
    return (first, "".join(rest)) if number(first) is not None else ("", text)


def _completed(row: list[str]) -> list[str]:
    """Start, end and the rest, from a line that lacks an end or a name."""
    if len(row) == 2 and number(row[1]) is not None and (number(row[1]) or 0) >= (number(row[0]) or 0):
        return [*row, ""]
    return [row[0], "", " ".join(row[1:])]


def _ticks(time_s: float) -> int:
    return round(time_s * _UNITS_A_SECOND)


def _beginnings(annotation: Annotation) -> dict[str, dict[int, Syllable | None]]:
    """The tiers that nest as HTK's levels must, each with the row at which an event or a gap begins."""
    if not annotation.tiers:
        return {}
    rows = [row for row in annotation.syllables if row.state is not State.REJECTED]
    rows.sort(key=lambda row: row.span)
    firsts = {_ticks(row.onset_s): index for index, row in reversed(list(enumerate(rows)))}
    lasts = {_ticks(row.offset_s): index for index, row in enumerate(rows)}
    levels: dict[str, dict[int, Syllable | None]] = {}
    for name, tier in sorted(annotation.tiers.items(), key=lambda each: -len(each[1].syllables)):
        marks: dict[int, Syllable | None] = {0: None}
        reached = 0
        for event in sorted(
            (row for row in tier.syllables if row.state is not State.REJECTED), key=lambda row: row.span
        ):
            first, last = firsts.get(_ticks(event.onset_s), -1), lasts.get(_ticks(event.offset_s), -1)
            if not reached <= first <= last or event.label in ("", _NO_EVENT):
                break
            reached = last + 1
            marks[first], marks[reached] = event, None
        else:
            marks.pop(len(rows), None)
            below = next(reversed(levels.values()), marks)
            if reached and marks.keys() <= below.keys() and len(levels) < _MAX_LEVELS:
                levels[name] = marks
    return levels


def held_tiers(annotation: Annotation) -> Collection[str]:
    return _beginnings(annotation).keys()


def _with_score(row: Syllable) -> str:
    return f"{escaped(row.label)} {row.extra['htk']}" if row.extra and "htk" in row.extra else escaped(row.label)


def label_lines(item: ExportItem, target: TargetFile) -> str:
    lines = [
        f"{round(row.onset_s * _UNITS_A_SECOND)} {round(row.offset_s * _UNITS_A_SECOND)} "
        + (_with_score(row) if row.extra else escaped(row.label))
        for row in item.annotation.syllables
    ]
    if levels := _beginnings(item.annotation):
        target.answers[_LEVELS] = json.dumps(list(levels))
        for marks in levels.values():
            for index, event in marks.items():
                lines[index] += f" {_with_score(event) if event else _NO_EVENT}"
    if others := item.annotation.extras.get("htk", {}).get("alternatives"):
        lines.append(others)
    return "\n".join([*lines, ""])


def _recognises(source: SourceFile) -> bool:
    return (source.suffix == ".lab" and not header_of(source)) or (
        _ROW.match(source.text) is not None
        and "\t" not in source.text[:40]
        and (source.picked or source.pair() is not None)
    )


def _read(source: SourceFile) -> dict[str, Annotation]:
    if source.data and not source.text:
        raise source.bad("is not a text file")
    return {"": read_lines(source, split_lines(source.text), 1)}


FORMAT = Format(
    "htk",
    "HTK labels",
    ".lab",
    _recognises,
    _read,
    lambda item, target: label_lines(item, target).encode(),
    by_stem=True,
    blank="-",
    extras_are="scores and transcriptions",
    held_tiers=held_tiers,
    units_in_doubt=True,
    has_extras=lambda annotation: (
        "htk" in annotation.extras or any("htk" in (row.extra or ()) for row in annotation.syllables)
    ),
)
