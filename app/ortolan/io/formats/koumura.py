"""Koumura's `Annotation.xml`: one bird's sequences of notes, in samples."""

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from html import escape
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from ortolan.core.spans import union
from ortolan.core.syllables import Annotation
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile, labelled

MAX_DEPTH = 32
MAX_TAG_CHARACTERS = 1 << 20
_FEED_CHARACTERS = 1 << 12
"""Few, so that elements are gone before the garbage collector takes them for long-lived and rescans everything."""
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\r\ufffe\uffff]")
_AUDIO_FOLDER = "Wave/"


def _recognises(source: SourceFile) -> bool:
    return source.text[:200].lstrip().startswith("<") and re.search(r"<Sequences[\s>/]", source.text[:4000]) is not None


def _sequences(source: SourceFile) -> Iterator[Element]:
    """One at a time, so that memory does not hold the whole tree."""
    text = source.text.lstrip()
    if "<!DOCTYPE" in text or "<!ENTITY" in text:
        raise source.bad(
            "declares a DOCTYPE or entities, which an annotation has no use for and Ortolan does not expand"
        )
    parser: XMLPullParser = XMLPullParser(("start", "end"))
    depth = last_tag = 0
    try:
        for start in range(0, len(text), _FEED_CHARACTERS):
            if start - last_tag > MAX_TAG_CHARACTERS:
                raise source.bad(f"has a tag or text of over {MAX_TAG_CHARACTERS:,} characters, the limit")
            parser.feed(text[start : start + _FEED_CHARACTERS])
            for event, element in parser.read_events():  # type: ignore[misc]
                if event == "start":
                    depth, last_tag = depth + 1, start
                    if depth > MAX_DEPTH:
                        raise source.bad(f"is nested more than {MAX_DEPTH} deep, the limit")
                else:
                    depth -= 1
                    if depth == 1 and isinstance(element, Element) and element.tag == "Sequence":
                        yield element
                        element.clear()
        parser.close()
    except ParseError as error:
        raise source.bad(f"is damaged or cut short as XML: {error}") from None


def _span(element: Element) -> tuple[int, int]:
    position, length = int(element.findtext("Position", "")), int(element.findtext("Length", ""))
    if not (abs(position) < 1 << 50 and 0 <= length < 1 << 50):
        raise ValueError
    return position, position + length


def _read(source: SourceFile) -> dict[str, Annotation]:
    notes: dict[str, list[tuple[int, int, str]]] = {}
    spans: dict[str, list[tuple[int, int]]] = {}
    for place, sequence in enumerate(_sequences(source), 1):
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
    present = (info.rate_hz for name in spans if (info := source.info(name)))
    source.absent_rate_hz = source.absent_rate_hz or next(present, None)  # One bird's recordings share a rate.
    return {name: _annotation(notes[name], sorted(spans[name]), source.rate_hz(name)) for name in spans}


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
    texts = {label: escape(label, quote=False) for label in {row.label for row in rows}}
    notes = [(round(row.onset_s * rate_hz), round(row.offset_s * rate_hz), texts[row.label]) for row in rows]
    spans = _sequence_spans(item, notes)
    starts, inner = [start for start, _ in spans], [list[str]() for _ in spans]
    for onset, offset, label in notes:
        place = max(bisect_right(starts, onset) - 1, 0)
        inner[place].append(
            f"<Note><Position>{onset - starts[place]}</Position><Length>{offset - onset}</Length>"
            f"<Label>{label}</Label></Note>"
        )
    name = escape(_NOT_IN_XML.sub("_", target.name), quote=False)
    return "".join(
        f"<Sequence><WaveFileName>{name}</WaveFileName><Position>{start}</Position><Length>{stop - start}</Length>"
        f"<NumNote>{len(held)}</NumNote>{''.join(held)}</Sequence>\n"
        for (start, stop), held in zip(spans, inner, strict=True)
    ).encode()


def _join(parts: list[bytes]) -> bytes:
    count = sum(part.count(b"<Sequence>") for part in parts)
    start = f'<?xml version="1.0" encoding="UTF-8"?>\n<Sequences><NumSequence>{count}</NumSequence>\n'
    return b"".join([start.encode(), *parts, b"</Sequences>\n"])


def _losses(item: ExportItem) -> Iterable[str]:
    if item.annotation.checked == () and item.annotation.syllables:
        yield "Every note must lie in a sequence, so other programs will take unchecked stretches for checked ones."


FORMAT = Format(
    "koumura",
    "Koumura Annotation.xml",
    "",
    _recognises,
    _read,
    _write,
    shared_name="Annotation.xml",
    join=_join,
    inner_name=lambda name: name.removeprefix(_AUDIO_FOLDER),
    spell=lambda label: _NOT_IN_XML.sub("_", label),
    blank="-",
    holds_spans=True,
    needs_rate=True,
    losses=_losses,
    has_extras=lambda annotation: False,
)
