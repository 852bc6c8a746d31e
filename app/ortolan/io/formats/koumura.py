"""Koumura's `Annotation.xml`: one bird's sequences of notes, in samples."""

import itertools
from bisect import bisect_right
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from ortolan.core.spans import union
from ortolan.core.syllables import Annotation
from ortolan.io.formats import xmlfile
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile, labelled

_AUDIO_FOLDER = "Wave/"


def _span(element: Element) -> tuple[int, int]:
    position, length = int(element.findtext("Position", "")), int(element.findtext("Length", ""))
    if not (abs(position) < 1 << 50 and abs(length) < 1 << 50):
        raise ValueError
    return position, position + length


def _read(source: SourceFile) -> dict[str, Annotation]:
    notes: dict[str, list[tuple[int, int, str]]] = {}
    spans: dict[str, list[tuple[int, int]]] = {}
    for place, sequence in enumerate(xmlfile.elements(source, ("Sequence",)), 1):
        if not (name := sequence.findtext("WaveFileName", "").strip()):
            raise source.bad(f"sequence {place} has no WaveFileName")
        try:
            start, stop = _span(sequence)
            inner = [(*_span(note), note.findtext("Label", "")) for note in sequence.findall("Note")]
        except ValueError:
            raise source.bad(
                f"sequence {place}, of {name}, has a Position or Length that is no count of samples"
            ) from None
        spans.setdefault(name, []).append((start, stop))
        notes.setdefault(name, []).extend([(start + onset, start + offset, label) for onset, offset, label in inner])
    source.single = len(spans) == 1
    rates = source.sample_rates_hz(spans)
    return {name: _annotation(notes[name], sorted(spans[name]), rates[name]) for name in spans}


def _annotation(notes: list[tuple[int, int, str]], spans: list[tuple[int, int]], rate_hz: float) -> Annotation:
    onsets, offsets = [onset / rate_hz for onset, _, _ in notes], [offset / rate_hz for _, offset, _ in notes]
    rows = labelled(onsets, offsets, [label for _, _, label in notes])
    checked = union((start / rate_hz, stop / rate_hz) for start, stop in spans)
    # Sequences that touch are one checked span, but the lab's scripts count them.
    cuts = [start for (_, stop), (start, _) in itertools.pairwise(spans) if start == stop]
    return Annotation(tuple(rows), checked, {"koumura": {"cuts": cuts}} if cuts else {})


def _sequence_spans(item: ExportItem, notes: list[tuple[int, int, str]]) -> list[tuple[int, int]]:
    """The checked spans, widened to hold their notes, and one more for each run of notes between them."""
    rate_hz, checked = item.info.rate_hz, item.annotation.checked
    end = max([item.info.frames, *(offset for _, offset, _ in notes)])
    if checked is None:
        return [(min(0, notes[0][0]) if notes else 0, end)]
    spans = [
        (round(start * rate_hz), end if stop == float("inf") else round(stop * rate_hz)) for start, stop in checked
    ]
    edges = [edge for span in spans for edge in span]
    stretches = dict(zip(range(1, len(edges), 2), spans, strict=True))
    for onset, offset, _ in notes:
        place = bisect_right(edges, onset)
        start, stop = stretches.get(place, (onset, onset + 1))
        stretches[place] = min(start, onset), max(stop, offset)
    cuts = item.annotation.extras.get("koumura", {}).get("cuts", [])
    pieces: list[tuple[int, int]] = []
    for first, last in union(stretches.values()):
        bounds = [int(first), *cuts[bisect_right(cuts, first) : bisect_right(cuts, last - 1)], int(last)]
        pieces += itertools.pairwise(bounds)
    return pieces


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rate_hz, rows = item.info.rate_hz, item.annotation.syllables
    texts = {label: xmlfile.escaped(label) for label in {row.label for row in rows}}
    notes = [(round(row.onset_s * rate_hz), round(row.offset_s * rate_hz), texts[row.label]) for row in rows]
    spans = _sequence_spans(item, notes)
    starts, inner = [start for start, _ in spans], [list[str]() for _ in spans]
    for onset, offset, label in notes:
        place = max(bisect_right(starts, onset) - 1, 0)
        inner[place].append(
            f"<Note><Position>{onset - starts[place]}</Position><Length>{offset - onset}</Length>"
            f"<Label>{label}</Label></Note>"
        )
    name = xmlfile.escaped(target.name)
    return "".join(
        f"<Sequence><WaveFileName>{name}</WaveFileName><Position>{start}</Position><Length>{stop - start}</Length>"
        f"<NumNote>{len(held)}</NumNote>{''.join(held)}</Sequence>\n"
        for (start, stop), held in zip(spans, inner, strict=True)
    ).encode()


def _join(parts: list[bytes]) -> bytes:
    count = sum(part.count(b"<Sequence>") for part in parts)
    start = f"{xmlfile.START}<Sequences><NumSequence>{count}</NumSequence>\n"
    return b"".join([start.encode(), *parts, b"</Sequences>\n"])


def _losses(item: ExportItem) -> Iterable[str]:
    if item.annotation.checked == () and item.annotation.syllables:
        yield "Every note must lie in a sequence, so other programs will take unchecked stretches for checked ones."


FORMAT = Format(
    "koumura",
    "Koumura Annotation.xml",
    "",
    lambda source: xmlfile.has_root(source, "Sequences"),
    _read,
    _write,
    shared_name="Annotation.xml",
    join=_join,
    inner_name=lambda name: name.removeprefix(_AUDIO_FOLDER),
    spell=xmlfile.spell,
    blank="-",
    holds_spans=True,
    needs_rate=True,
    losses=_losses,
    has_extras=lambda annotation: False,
)
