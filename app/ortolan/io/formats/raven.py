"""Raven's selection tables."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from ortolan.core.syllables import Annotation, Band, Syllable
from ortolan.io.formats import cells, tiers
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.column_names import HIGH, LOW, header_of
from ortolan.io.formats.columns import Columns, table_of
from ortolan.io.tables import Table, key_of, on_one_line
from ortolan.io.text import decimal, number

_GUESSES = ("Ortolan Confidence", "Ortolan State", "Ortolan Proposed")
_RECORDING = "Ortolan Recording"
"""In a table of many recordings, the path that tells namesakes apart wherever the folder is moved."""
_CHANNELS = "channels"
"""The key in a row's `extra` of all the channels of a selection that has several."""
_FILE_OFFSET = ("fileoffsets", "fileoffset")
_FIRST_SAMPLE = ("begfilesampsamples", "begfilesamp")
_TOP_HZ = "top_hz"
_COARSEST_OFFSET_S = 0.001
"""Raven rounds File Offset to this."""


def _recognises(source: SourceFile) -> bool:
    header = header_of(source)
    return header is not None and {"begintimes", "endtimes"} <= set(header.keys)


def _one_row_a_selection(table: Table) -> tuple[Table, dict[int, list[str]]]:
    """Raven repeats a selection for each view and channel, with its measurements there. Joined tables reuse numbers.

    Also gives, by line, the channels of each selection that has several.
    """
    identity = [table.find([key]) for key in ("selection", "begintimes", "endtimes", "beginfile", "beginpath")]
    if identity[0] is None or len(set(table.columns[identity[0]])) == len(table.lines):
        return table, {}
    first: dict[tuple[str, ...], int] = {}
    merged, channel = [list(column) for column in table.columns], table.find(["channel"])
    channels: dict[int, dict[str, None]] = {}
    for row, key in enumerate(zip(*(table.columns[column] for column in identity if column is not None), strict=True)):
        if (earlier := first.setdefault(key, row) if key[0] else first.setdefault((str(row),), row)) != row:
            for column in merged:
                column[earlier] = column[earlier] or column[row]
            if channel is not None and merged[channel][row] not in ("", merged[channel][earlier]):
                channels.setdefault(table.lines[earlier], {merged[channel][earlier]: None})[merged[channel][row]] = None
    single = replace(table, columns=list(merged)).only(list(first.values()))
    return single, {line: list(each) for line, each in channels.items()}


def _read(source: SourceFile) -> dict[str, Annotation]:
    header = header_of(source)
    if header is None:
        raise source.bad("lacks the columns Begin Time (s) and End Time (s)")
    table, channels = _one_row_a_selection(table_of(source, header, quoting=header.quoted or header.separator != "\t"))
    found = Columns(source, table)
    found.names = _names(found)
    found.take(["view"])
    times = _within_files(found, *found.times())
    rows = found.syllables(*times, bands=_bands(found))
    for index, line in enumerate(found.table.lines if channels else ()):
        if line in channels:  # Among several, the first is as good as whichever the recording is labelled on.
            row = rows[index]
            rows[index] = row._replace(
                channel=row.channel or None, extra={**(row.extra or {}), _CHANNELS: channels[line]}
            )
    kept = {"label_column": found.label_name} if found.label_name not in ("", "Annotation") else {}
    paths = dict(zip(found.names or (), found.take(["beginpath"]) or (), strict=False))
    annotations = {}
    for name, annotation in found.annotations(rows).items():
        own = kept | ({"path": paths[name]} if paths.get(name) and not source.in_manifest else {})
        annotations[name] = replace(annotation, extras={**annotation.extras, "raven": own}) if own else annotation
    return annotations


def _names(found: Columns) -> Sequence[str] | None:
    names, paths = found.take(["beginfile"]), found.take(["beginpath"]) or ()
    if (own := found.take([key_of(_RECORDING)])) and any(own):
        # A selection drawn later has only Raven's own columns.
        known = {key: name for key, name in zip(paths or names or own, own, strict=True) if name}
        return [name or known.get(key, key) for key, name in zip(paths or names or own, own, strict=True)]
    if not (names and any(names)):
        bare = {path: re.split(r"[/\\]", path)[-1] for path in set(paths)}
        names = [bare[path] for path in paths]
    if all(paths) and len(set(paths)) > len(set(names)):  # Files of one name in several folders.
        return paths
    if not any(names):
        found.find_names()
        return found.names
    if "" in names and len(set(names)) == 2:  # Rows added in a spreadsheet to one recording's table.
        return [max(names)] * len(names)
    return names


def _within_files(found: Columns, begins: list[float], ends: list[float]) -> tuple[list[float], list[float]]:
    """Begin Time runs on through all the files of a table. It is the finer figure, so it serves where it can."""
    table, source, names = found.table, found.source, found.names
    offset_column, sample_column = table.find(_FILE_OFFSET), table.find(_FIRST_SAMPLE)
    found.take(_FILE_OFFSET)
    offset_column, sample_column = (
        column if column is not None and all(table.columns[column]) else None
        for column in (offset_column, sample_column)
    )
    if not names:
        return begins, ends
    starts = None if offset_column is None else table.numbers(offset_column, found.grouping)
    if source.single and (starts is None or not _all_shifted(begins, starts)):
        return begins, ends
    infos = {name: source.info(name) for name in set(names)}
    rates = {name: info.rate_hz / info.expansion for name, info in infos.items() if info}
    if sample_column is not None and len(rates) == len(infos):
        starts = [
            sample / rates[name]
            for sample, name in zip(table.numbers(sample_column, found.grouping), names, strict=True)
        ]
    if starts is None:
        if any(info and begin > info.duration_s for begin, info in zip(begins, map(infos.get, names), strict=True)):
            raise source.bad("covers several recordings but has no File Offset column; add it in Raven and save again")
        return begins, ends
    return starts, [start + (end - begin) for start, begin, end in zip(starts, begins, ends, strict=True)]


def _all_shifted(begins: list[float], starts: list[float]) -> bool:
    """Whether the one file came later in a sequence. An edit that leaves File Offset stale shifts only some rows."""
    shifts = [begin - start for begin, start in zip(begins, starts, strict=True)]
    return min(shifts) > _COARSEST_OFFSET_S and max(shifts) - min(shifts) <= 2 * _COARSEST_OFFSET_S


def _bands(found: Columns) -> list[Band | None] | None:
    """Raven needs frequency bounds, so a selection of all frequencies is how it says that there are none."""
    if not (bands := found.bands(LOW, HIGH)):
        return None
    source, names = found.source, found.names or [""] * len(bands)
    written = {(0.0, number(text)) for key, text in source.answers.items() if key.startswith(_TOP_HZ)}
    infos = {name: source.info(name) for name in set(names)}
    full = {name: written | {info and (0.0, info.rate_hz / info.expansion / 2)} for name, info in infos.items()}
    return [None if band in full[name] else band for band, name in zip(bands, names, strict=True)]


def _cells(item: ExportItem, target: TargetFile, label_name: str, combined: bool = False) -> cells.Cells:
    rows = cells.Rows(item, cells.for_tabs)
    count, name = len(rows.rows), PurePosixPath(item.path).name
    path = item.audio or item.annotation.extras.get("raven", {}).get("path") or target.path.parent.absolute() / name
    own: cells.Cells = {
        "Selection": rows.selections(),
        "View": ["Spectrogram 1"] * count,
        "Channel": rows.channels(),
        "Begin Time (s)": rows.onsets,
        "End Time (s)": rows.offsets,
        "Low Freq (Hz)": rows.bounds(0, "0.0"),
        "High Freq (Hz)": rows.bounds(1, decimal(item.info.rate_hz / 2)),
        "Begin File": [on_one_line(name)] * count,
        "Begin Path": [on_one_line(str(path))] * count,
        "File Offset (s)": rows.onsets,
        on_one_line(label_name): rows.labels,
    }
    own |= rows.tiers(target, "Tier") | rows.guesses(_GUESSES, always=combined)
    for column, values in rows.user_columns(own.keys() - {"Channel", "Begin Path"}).items():
        if column == "Channel":  # One that the audio lacks, or from a project of format 1.
            own["Channel"] = [value or usual for value, usual in zip(values, own["Channel"], strict=True)]
        elif key_of(column) != "beginpath":
            own[column] = _recomputed(key_of(column), rows.rows, item.info.rate_hz) or values
    return _on_each_channel(own, rows.rows)


def _on_each_channel(table: cells.Cells, rows: Sequence[Syllable]) -> cells.Cells:
    if not any(row.extra and _CHANNELS in row.extra for row in rows):
        return table
    each = [
        (index, channel)
        for index, row in enumerate(rows)
        for channel in (row.extra or {}).get(_CHANNELS) or [table["Channel"][index]]
    ]
    repeated: cells.Cells = {name: [column[index] for index, _ in each] for name, column in table.items()}
    return repeated | {"Channel": [cells.for_tabs(channel) for _, channel in each]}


def _write(item: ExportItem, target: TargetFile) -> bytes:
    label_name = item.annotation.extras.get("raven", {}).get("label_column", "Annotation")
    target.answers.update({"label_column": label_name, _TOP_HZ: decimal(item.info.rate_hz / 2)})
    return cells.table_bytes(_cells(item, target, label_name), "\t")


def _write_part(item: ExportItem, target: TargetFile) -> bytes:
    table = _cells(item, target, "Annotation", combined=True)
    top_hz = decimal(item.info.rate_hz / 2)
    target.answers[f"{_TOP_HZ} {top_hz}"] = top_hz  # Recordings may differ in rate.
    table[_RECORDING] = [cells.for_tabs(target.name)] * len(table["View"])
    return json.dumps([item.info.duration_s, table]).encode()


def _join(parts: list[bytes]) -> bytes:
    """Begin Time runs on through the recordings, as in a sequence of files. Numbers stay unless they clash."""
    tables, start_s, numbers = [], 0.0, set[int]()
    highest = 0
    for duration_s, table in map(json.loads, parts):
        for name in ("Begin Time (s)", "End Time (s)") if start_s else ():
            table[name] = [decimal(start_s + float(cell)) for cell in table[name]]
        own = [int(number(cell) or 0) for cell in table["Selection"]]
        if not numbers.isdisjoint(own):
            own = [highest + each for each in own]
            table["Selection"] = list(map(str, own))
        numbers.update(own)
        highest, start_s = max([highest, *own]), start_s + duration_s
        tables.append(table)
    whole = cells.stacked(tables, {"Tier": tiers.MAIN})
    if not any(whole.get(_GUESSES[0], ())):
        del whole[_GUESSES[0]]
    return cells.table_bytes(whole, "\t")


def _recomputed(key: str, rows: Sequence[Syllable], rate_hz: float) -> list[str]:
    """The imported columns that only restate the times, and would go stale when a bound moves."""
    if key == "deltatimes":
        return [decimal(row.offset_s - row.onset_s) for row in rows]
    if key in _FIRST_SAMPLE:
        return [str(round(row.onset_s * rate_hz)) for row in rows]
    return []


def _losses(item: ExportItem) -> Iterable[str]:
    yield from cells.formula_losses(item)
    if not item.rate_known and not all(row.band_hz for row in item.annotation.syllables):
        yield f"Without the audio or its sample rate, selections are drawn up to {item.info.rate_hz / 2:.0f} Hz."
    if any(row.band_hz and None in row.band_hz for row in item.annotation.syllables):
        yield "Raven needs both frequency bounds, so a missing one is written as the end of the range."


FORMAT = Format(
    "raven",
    "Raven selection table",
    ".Table.1.selections.txt",
    _recognises,
    _read,
    _write,
    by_stem=True,
    spell=on_one_line,
    holds_states=True,
    holds_bands=True,
    holds_columns=True,
    holds_channels=True,
    held_tiers=tiers.all_tiers,
    has_extras=lambda annotation: any("raven" in (row.extra or ()) for row in annotation.syllables),
    losses=_losses,
    playback_time=True,
    drawn_by_hand=True,
)
COMBINED = replace(
    FORMAT,
    name="raven-combined",
    title="Raven, one table for all recordings",
    suffix="",
    write=_write_part,
    by_stem=False,
    shared_name="combined.selections.txt",
    join=_join,
    extras_of="raven",
    reads_as="raven",
)
