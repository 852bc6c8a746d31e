"""Praat's TextGrid: one tier holds the syllables, and the others are kept."""

import heapq
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ortolan.core.errors import BadFile
from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.formats import praat
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.praat import BINARY_START, INTERVALS, MAX_TIERS, POINTS, Entry, PraatTier, TextGrid
from ortolan.io.importing.states import restore_proposals

_DEFAULT_TIER = "syllables"
_PROPOSED_TIER = "ortolan-proposed"
"""A copy of the proposals, so that an edit shows as a difference."""
_OVERFLOW = re.compile(r"(.*) \((?:overlap \d+|points(?: \d+)?)\)", re.DOTALL)
_LIKELY_NAME = re.compile("syl|label|note|element|call", re.IGNORECASE)
_START = re.compile(r'"ooTextFile( short)?"\s*(Object class\s*=\s*)?"TextGrid"|"Praat chronological TextGrid')


def _recognises(source: SourceFile) -> bool:
    if source.suffix == ".textgrid" or source.data.startswith(BINARY_START):
        return True
    return _START.search(source.text, 0, 200) is not None


def _groups(tiers: Sequence[PraatTier]) -> list[list[int]]:
    """Each tier's place, with those of the tiers after it that hold its overlaps and points."""
    groups: list[list[int]] = []
    for place, tier in enumerate(tiers):
        if groups and (match := _OVERFLOW.fullmatch(tier.name)) and match[1] == tiers[groups[-1][0]].name:
            groups[-1].append(place)
        else:
            groups.append([place])
    return groups


def _choose(source: SourceFile, tiers: Sequence[PraatTier], groups: list[list[int]]) -> list[int]:
    options = {f"{group[0] + 1}: {tiers[group[0]].name}": group for group in groups}
    answer = source.answers.get("tier", "")
    # An answer serves other files, and this one after an edit, in which the tier has another number.
    named = [group for group in groups if tiers[group[0]].name in (answer, answer.partition(": ")[2]) and answer]
    if answer in options or named:
        return options.get(answer) or named[0]
    filled = [option for option, group in options.items() if any(tiers[place].entries for place in group)]
    likely = [option for option in filled if tiers[options[option][0]].kind == INTERVALS] or filled or list(options)
    guess = next(filter(_LIKELY_NAME.search, likely), likely[0])
    return options[
        guess if len(filled) < 2 else source.ask("tier", "Which tier holds the syllables?", [*options], guess)
    ]


def _read(source: SourceFile) -> dict[str, Annotation]:
    grid = praat.read_grid(source)
    groups = _groups(grid.tiers)
    copies = [place for group in groups if grid.tiers[group[0]].name == _PROPOSED_TIER for place in group]
    groups = [group for group in groups if group[0] not in copies]
    if not groups:
        return {"": Annotation()}
    chosen = _choose(source, grid.tiers, groups)
    rows = _syllables(grid, chosen)
    if copies and not source.unchanged:
        source.proposals_verified = True
        rows = restore_proposals(rows, _syllables(grid, copies))
    main, kept = grid.tiers[chosen[0]], dict[str, Any]()
    if (main.name, main.kind) != (_DEFAULT_TIER, INTERVALS):
        kept.update(name=main.name, kind=main.kind)
    if others := [grid.tiers[place] for group in groups if group is not chosen for place in group]:
        kept["tiers"] = [[*tier[:4], [list(entry) for entry in tier.entries]] for tier in others]
        kept.update(place=sum(len(group) for group in groups[: groups.index(chosen)]), span=list(grid[:2]))
    return {"": Annotation(tuple(rows), None, {"textgrid": kept} if kept else {})}


def _syllables(grid: TextGrid, places: list[int]) -> list[Syllable]:
    entries = (entry for place in places for entry in grid.tiers[place].entries)
    return [Syllable(onset_s, offset_s, text, State.CONFIRMED) for onset_s, offset_s, text in entries]


def _lanes(entries: Sequence[Entry], points: bool) -> list[list[Entry]]:
    """Sorted entries in as few lists as hold them without overlap, each as early in the lists as it can be."""
    if all(one[1] < next[0] or (one[1] == next[0] and not points) for one, next in itertools.pairwise(entries)):
        return [list(entries)] if entries else []
    lanes: list[list[Entry]] = []
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for entry in entries:
        while busy and (busy[0][0] < entry[0] or (busy[0][0] == entry[0] and not points)):
            heapq.heappush(free, heapq.heappop(busy)[1])
        if not free:
            free.append(len(lanes))
            lanes.append([])
        lane = heapq.heappop(free)
        lanes[lane].append(entry)
        heapq.heappush(busy, (entry[1], lane))
    return lanes


def _entries(rows: Iterable[Syllable]) -> list[Entry]:
    """Rounded as they will be written, so that bounds which touch but for the last bit do not overlap."""
    return sorted([(round(row.onset_s, 9), round(row.offset_s, 9), row.label) for row in rows])


def _tiers(name: str, kind: str, entries: list[Entry], start_s: float, stop_s: float) -> list[PraatTier]:
    intervals = _lanes([entry for entry in entries if entry[1] > entry[0]], points=False)
    points = _lanes([entry for entry in entries if entry[1] <= entry[0]], points=True)
    if kind == POINTS and not intervals:
        tiers = [PraatTier(POINTS, name, start_s, stop_s, points.pop(0) if points else [])]
    else:
        tiers = [PraatTier(INTERVALS, name, start_s, stop_s, intervals.pop(0) if intervals else [])]
    tiers += [
        PraatTier(INTERVALS, f"{name} (overlap {n})", start_s, stop_s, lane) for n, lane in enumerate(intervals, 2)
    ]
    return tiers + [
        PraatTier(POINTS, f"{name} (points {n})", start_s, stop_s, lane) for n, lane in enumerate(points, 1)
    ]


def _write(item: ExportItem, target: TargetFile) -> bytes:
    kept, rows = item.annotation.extras.get("textgrid", {}), item.annotation.syllables
    entries, name = _entries(rows), kept.get("name", _DEFAULT_TIER)
    first_s, last_s = kept.get("span", (0.0, 0.0))
    start_s = min(0.0, first_s, entries[0][0] if entries else 0.0)
    stop_s = max(item.info.frames / item.info.rate_hz, last_s, 0.001, *(entry[1] for entry in entries))
    tiers, place = [PraatTier(*tier) for tier in kept.get("tiers", ())], kept.get("place", 0)
    tiers[place:place] = _tiers(name, kept.get("kind", INTERVALS), entries, start_s, stop_s)
    target.answers["tier"] = f"{place + 1}: {name}"
    if proposals := [row for row in rows if row.state is State.PROPOSED]:
        copy = entries if len(proposals) == len(rows) else _entries(proposals)
        tiers += _tiers(_PROPOSED_TIER, INTERVALS, copy, start_s, stop_s)
    if len(tiers) > MAX_TIERS:
        raise BadFile(
            target.path, f"cannot be written: so many syllables overlap that it needs over {MAX_TIERS:,} tiers"
        )
    return praat.grid_text(TextGrid(start_s, stop_s, tiers)).encode()


def _losses(item: ExportItem) -> Iterable[str]:
    rows = [row for row in item.annotation.syllables if row.state is not State.REJECTED]
    edges, kind = [edge for row in rows for edge in row.span], item.annotation.extras.get("textgrid", {}).get("kind")
    plainly_apart = all(later - edge > 1e-8 for edge, later in itertools.pairwise(edges))
    if not plainly_apart and len(_tiers("", kind or INTERVALS, _entries(rows), 0, 0)) > 1:
        yield "A Praat tier cannot hold overlaps, or points among intervals, so these go on tiers of their own."
    if any(row.state is State.PROPOSED for row in rows):
        yield f"Proposals are marked by a copy on the tier '{_PROPOSED_TIER}', without their confidence."


FORMAT = Format(
    "textgrid",
    "Praat TextGrid",
    ".TextGrid",
    _recognises,
    _read,
    _write,
    by_stem=True,
    spell=lambda label: re.sub("[\r\0]", " ", label) if label.strip(" \0").strip() else "_",
    blank="-",
    holds_states=True,
    losses=_losses,
    extras_are="tiers",
    has_extras=lambda annotation: "tiers" in annotation.extras.get("textgrid", {}),
    playback_time=True,
    drawn_by_hand=True,
)
