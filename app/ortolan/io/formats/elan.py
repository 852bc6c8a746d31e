"""ELAN's `.eaf`. A tier with times is a tier, and one that only refers to it is a column of that tier."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from pathlib import PurePosixPath
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element

from ortolan.core.errors import BadFile
from ortolan.core.syllables import Annotation, State
from ortolan.io.formats import cells, tiers, xmlfile
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.column_names import is_audio_name
from ortolan.io.formats.column_times import TimeColumns
from ortolan.io.formats.columns import Columns
from ortolan.io.tables import Table, key_of, named
from ortolan.io.text import number

_EXACT = "ortolan-times"
"""ELAN counts whole milliseconds. Properties with this name hold the finer times of the bounds that it shows."""
_EXACT_A_PROPERTY = 5000
_OWN = ("onset_s", "offset_s", "label", "tier")
_GUESSES = ("ortolan-confidence", "ortolan-state", "ortolan-proposed")
_PEOPLE = ("PARTICIPANT", "ANNOTATOR")


@dataclass
class _Tier:
    name: str
    people: dict[str, str]
    aligned: list[tuple[str, str, str, str]]
    """Each annotation's id, the slots of its start and end, and its text."""
    referring: list[tuple[str, str, str]]
    """Each annotation's id, that of its parent, and its text."""


@dataclass
class _Document:
    slots_ms: dict[str, float | None] = field(default_factory=dict)
    tiers: list[_Tier] = field(default_factory=list)
    media: list[Mapping[str, str]] = field(default_factory=list)
    exact: dict[tuple[str, float], tuple[float, str, str]] = field(default_factory=dict)
    """By tier and start in ms: the end in ms, and both in seconds."""


def _recognises(source: SourceFile) -> bool:
    return source.suffix == ".eaf" or xmlfile.has_root(source, "ANNOTATION_DOCUMENT")


def _tier(element: Element) -> _Tier:
    aligned = [
        (get("ANNOTATION_ID", ""), get("TIME_SLOT_REF1", ""), get("TIME_SLOT_REF2", ""), text)
        for get, text in _annotations(element, "ALIGNABLE_ANNOTATION")
    ]
    referring = [
        (get("ANNOTATION_ID", ""), get("ANNOTATION_REF", ""), text)
        for get, text in _annotations(element, "REF_ANNOTATION")
    ]
    people = {key: name for key in _PEOPLE if (name := element.get(key))}
    return _Tier(element.get("TIER_ID", ""), people, aligned, referring)


def _annotations(tier: Element, tag: str) -> Iterable[tuple[Callable[[str, str], str], str]]:
    return ((each.attrib.get, each.findtext("ANNOTATION_VALUE", "")) for each in tier.iter(tag))


def _parse(source: SourceFile) -> _Document:
    if not xmlfile.has_root(source, "ANNOTATION_DOCUMENT"):
        raise source.bad("is not an ELAN file: it has no ANNOTATION_DOCUMENT" if source.data else "is empty")
    document = _Document()
    for element in xmlfile.elements(source, ("TIME_SLOT", "TIER", "MEDIA_DESCRIPTOR", "PROPERTY", "HEADER")):
        if element.tag == "TIME_SLOT":
            document.slots_ms[element.get("TIME_SLOT_ID", "")] = number(element.get("TIME_VALUE", ""))
        elif element.tag == "TIER":
            document.tiers.append(_tier(element))
        elif element.tag == "MEDIA_DESCRIPTOR":
            document.media.append(dict(element.attrib))
        elif element.tag == "HEADER" and element.get("TIME_UNITS", "milliseconds") != "milliseconds":
            raise source.bad("counts time in video frames; save it again in ELAN, which writes milliseconds")
        elif element.get("NAME", "").startswith(_EXACT):
            try:
                tier, bounds = json.loads(element.text or "")
                document.exact.update({(tier, start): (end, str(on), str(off)) for start, end, on, off in bounds})
            except (ValueError, TypeError, RecursionError):
                raise source.bad(f"its property '{_EXACT}' is damaged") from None
    if len(document.tiers) > tiers.MAX_TIERS:
        raise source.bad(f"has {len(document.tiers):,} tiers, and the limit is {tiers.MAX_TIERS:,}")
    for tier in document.tiers:
        _spread(tier, document.slots_ms)
    return document


def _spread(tier: _Tier, slots_ms: dict[str, float | None]) -> None:
    """Subdivisions that were never aligned share their parent's time equally, as ELAN shows them."""
    following = {
        start: end for _, start, end, _ in tier.aligned if slots_ms.get(end) is None or slots_ms.get(start) is None
    }
    for start in [start for start in following if slots_ms.get(start) is not None]:
        chain = [following.pop(start)]
        while slots_ms.get(chain[-1]) is None and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if (first := slots_ms[start]) is not None and (last := slots_ms.get(chain[-1])) is not None:
            slots_ms.update({slot: first + (last - first) * n / len(chain) for n, slot in enumerate(chain[:-1], 1)})


def _read(source: SourceFile) -> dict[str, Annotation]:
    document = _parse(source)
    media = next((each for each in document.media if is_audio_name(each.get("MEDIA_URL", ""))), {})
    # The file's own name comes first, since ELAN's templates and copies often keep another recording's link.
    name = "" if source.in_manifest or source.pair() else unquote(media.get("MEDIA_URL", "")).rpartition("/")[2]
    timed = [tier for tier in document.tiers if not tier.referring]
    groups = tiers.groups([tier.name for tier in timed])
    if not groups:
        return {name: Annotation()}
    names = {group[0]: timed[group[0]].name for group in groups}
    main = names[tiers.choose(source, names, [group[0] for group in groups if timed[group[0]].aligned])]
    lanes = [(names[group[0]], timed[place]) for group in groups for place in group]
    found = Columns(source, _table(source, document, lanes, number(media.get("TIME_ORIGIN", "")) or 0))
    found.names = [name] * len(found.table.lines) if name else None
    times = found.times(TimeColumns(0, 1, 1, 1, False))
    people = {tier.name: tier.people for tier in timed if tier.people}
    return found.annotations(found.syllables(*times, found.take(["label"])), {"elan": people} if people else {}, main)


def _table(source: SourceFile, document: _Document, lanes: Sequence[tuple[str, _Tier]], origin_ms: float) -> Table:
    rows: list[tuple[str, str, str, str]] = []
    places: dict[str, int] = {}
    for name, lane in lanes:
        for id_, start, end, text in lane.aligned:
            start_ms, end_ms = document.slots_ms.get(start), document.slots_ms.get(end)
            if start_ms is None or end_ms is None:
                source.leave_out("", f"annotation {id_} on '{lane.name}': it has no times", ())
                continue
            onset, offset = repr((start_ms + origin_ms) / 1000), repr((end_ms + origin_ms) / 1000)
            if not origin_ms and (exact := document.exact.get((lane.name, start_ms))):
                onset, offset = exact[1], exact[2] if exact[0] == end_ms else offset
            places[id_] = len(rows)
            rows.append((onset, offset, text, name))
    parents = {id_: parent for tier in document.tiers for id_, parent, _ in tier.referring}
    columns: dict[str, list[str]] = {}
    endings = tuple(f"@{lane.name}" for _, lane in lanes)
    for tier in (tier for tier in document.tiers if tier.referring):
        name = next((tier.name.removesuffix(ending) for ending in endings if tier.name.endswith(ending)), tier.name)
        name = f"{name} (imported)" if key_of(name) in map(key_of, _OWN) else name
        if name not in columns and len(columns) * len(rows) > 50 * len(source.text):
            raise source.bad("has too many dependent tiers for its annotations")
        column = columns.setdefault(name, [""] * len(rows))
        for _, parent, text in tier.referring:
            for _ in range(xmlfile.MAX_DEPTH):
                if parent in places:
                    column[places[parent]] = f"{column[places[parent]]} {text}".strip()
                    break
                parent = parents.get(parent, "")
    own: list[Sequence[str]] = [[row[index] for row in rows] for index in range(len(_OWN))]
    return Table(source.path, named([*_OWN, *columns]), [*own, *columns.values()], range(1, len(rows) + 1))


def _write(item: ExportItem, target: TargetFile) -> bytes:
    rows, annotation = cells.Rows(item, str), item.annotation
    columns = rows.bands() | rows.stated_channels() | rows.guesses(_GUESSES)
    columns |= rows.user_columns([*columns, *_OWN])
    main = tiers.main_name(annotation)
    target.answers["tier"] = main
    slots: list[int] = []
    exact, parts, first, ids = list[str](), list[str](), 0, len(rows.rows)
    for tier, each in {main: annotation, **annotation.tiers}.items():
        starts = [max(round(row.onset_s * 1000), 0) for row in each.syllables]
        entries = [
            (start, max(round(row.offset_s * 1000), start + 1), index)
            for index, (start, row) in enumerate(zip(starts, each.syllables, strict=True), first)
        ]
        first += len(entries)
        people = "".join(
            f' {key}="{xmlfile.escaped(who)}"' for key, who in annotation.extras.get("elan", {}).get(tier, {}).items()
        )
        for name, lane in zip(
            tiers.lane_names(xmlfile.spell(tier)), tiers.lanes(sorted(entries)) or [[]], strict=False
        ):
            parts.append(_aligned_tier(name, people, lane, rows.labels, len(slots)))
            slots += [time_ms for entry in lane for time_ms in entry[:2]]
            bounds = [(start, end, rows.onsets[index], rows.offsets[index]) for start, end, index in lane]
            exact += [
                json.dumps([name, bounds[at : at + _EXACT_A_PROPERTY]])
                for at in range(0, len(bounds), _EXACT_A_PROPERTY)
            ]
            for column, texts in columns.items():
                if filled := [(index, texts[index]) for *_, index in lane if texts[index]]:
                    parts.append(_referring_tier(f"{column}@{name}", name, filled, ids))
                    ids += len(filled)
    if len(parts) > tiers.MAX_TIERS:
        raise BadFile(target.path, f"cannot be written: it needs over {tiers.MAX_TIERS:,} tiers")
    return "".join([_start(item, exact, ids), *_time_order(slots), *parts, _END]).encode()


def _aligned_tier(
    name: str, people: str, lane: Sequence[tuple[int, int, int]], labels: Sequence[str], slots: int
) -> str:
    annotations = [
        f'        <ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{index + 1}" TIME_SLOT_REF1="ts{slot + 1}" '
        f'TIME_SLOT_REF2="ts{slot + 2}"><ANNOTATION_VALUE>{xmlfile.escaped(labels[index])}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>\n"
        for slot, (*_, index) in zip(range(slots, slots + 2 * len(lane), 2), lane, strict=True)
    ]
    heading = f'    <TIER LINGUISTIC_TYPE_REF="events" TIER_ID="{xmlfile.escaped(name)}"{people}>\n'
    return "".join([heading, *annotations, "    </TIER>\n"])


def _referring_tier(name: str, parent: str, filled: Sequence[tuple[int, str]], ids: int) -> str:
    annotations = [
        f'        <ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{id_}" ANNOTATION_REF="a{index + 1}">'
        f"<ANNOTATION_VALUE>{xmlfile.escaped(text)}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>\n"
        for id_, (index, text) in enumerate(filled, ids + 1)
    ]
    heading = (
        f'    <TIER LINGUISTIC_TYPE_REF="column" PARENT_REF="{xmlfile.escaped(parent)}" '
        f'TIER_ID="{xmlfile.escaped(name)}">\n'
    )
    return "".join([heading, *annotations, "    </TIER>\n"])


def _time_order(slots_ms: Sequence[int]) -> list[str]:
    order = sorted(range(len(slots_ms)), key=slots_ms.__getitem__)
    lines = [f'        <TIME_SLOT TIME_SLOT_ID="ts{slot + 1}" TIME_VALUE="{slots_ms[slot]}"/>\n' for slot in order]
    return ["    <TIME_ORDER>\n", *lines, "    </TIME_ORDER>\n"]


def _start(item: ExportItem, exact: Sequence[str], last_id: int) -> str:
    """The date is the recording's, so that the same labels give the same file."""
    name = PurePosixPath(item.path).name
    url = item.audio.as_uri() if item.audio else f"file:///{quote(name)}"
    kind = "audio/x-wav" if name.lower().endswith(".wav") else "audio/*"
    properties = "".join(
        f'        <PROPERTY NAME="{_EXACT}-{place}">{escape(text, quote=False)}</PROPERTY>\n'
        for place, text in enumerate(exact, 1)
    )
    return (
        f'{xmlfile.START}<ANNOTATION_DOCUMENT AUTHOR="" DATE="{item.info.time.isoformat(timespec="seconds")}" '
        'FORMAT="3.0" VERSION="3.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        'xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">\n'
        '    <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">\n'
        f'        <MEDIA_DESCRIPTOR MEDIA_URL="{url}" MIME_TYPE="{kind}" '
        f'RELATIVE_MEDIA_URL="./{xmlfile.escaped(name)}"/>\n'
        f'        <PROPERTY NAME="lastUsedAnnotationId">{last_id}</PROPERTY>\n{properties}    </HEADER>\n'
    )


_END = (
    '    <LINGUISTIC_TYPE GRAPHIC_REFERENCES="false" LINGUISTIC_TYPE_ID="events" TIME_ALIGNABLE="true"/>\n'
    '    <LINGUISTIC_TYPE CONSTRAINTS="Symbolic_Association" GRAPHIC_REFERENCES="false" LINGUISTIC_TYPE_ID="column" '
    'TIME_ALIGNABLE="false"/>\n'
    '    <CONSTRAINT DESCRIPTION="One value for each annotation of the parent" STEREOTYPE="Symbolic_Association"/>\n'
    "</ANNOTATION_DOCUMENT>\n"
)


def _losses(item: ExportItem) -> Iterable[str]:
    spans = sorted(row.span for row in item.annotation.syllables if row.state is not State.REJECTED)
    if any(end > start + 0.001 for (_, end), (start, _) in pairwise(spans)):
        yield "An ELAN tier cannot hold overlaps, so these go on tiers of their own."


FORMAT = Format(
    "elan",
    "ELAN",
    ".eaf",
    _recognises,
    _read,
    _write,
    by_stem=True,
    spell=xmlfile.spell,
    holds_states=True,
    holds_bands=True,
    holds_columns=True,
    holds_channels=True,
    held_tiers=tiers.all_tiers,
    losses=_losses,
    has_extras=lambda annotation: False,
    playback_time=True,
    drawn_by_hand=True,
)
