"""Praat's TextGrid."""

import re
from collections.abc import Iterable, Mapping, Sequence
from operator import sub
from typing import Any

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.syllables import Annotation, State, Syllable, syllables_from
from ortolan.io.formats import praat, tiers
from ortolan.io.formats.base import ExportItem, Format, SourceFile, TargetFile
from ortolan.io.formats.praat import BINARY_START, INTERVALS, POINTS, Entry, PraatTier, TextGrid
from ortolan.io.text import tidy

_PROPOSED_TIER = "ortolan-proposed"
"""A copy of the proposals, so that an edit shows as a difference. Another tier's copy adds `: ` and its name."""
_START = re.compile(r'"ooTextFile( short)?"\s*(Object class\s*=\s*)?"TextGrid"|"Praat chronological TextGrid')


def _recognises(source: SourceFile) -> bool:
    if source.suffix == ".textgrid" or source.data.startswith(BINARY_START):
        return True
    return _START.search(source.text, 0, 200) is not None


def _read(source: SourceFile) -> dict[str, Annotation]:
    grid = praat.read_grid(source)
    groups = {group[0]: group for group in tiers.groups([tier.name for tier in grid.tiers])}
    copies = {grid.tiers[place].name: groups.pop(place) for place in list(groups) if _is_copy(grid.tiers[place].name)}
    if not groups:
        return {"": Annotation()}
    filled = [place for place, group in groups.items() if any(grid.tiers[each].entries for each in group)]
    filled.sort(key=lambda place: grid.tiers[place].kind != INTERVALS)
    main = tiers.choose(source, {place: grid.tiers[place].name for place in groups}, filled)
    found, layout, taken = dict[str, Annotation](), [], {tiers.MAIN}
    for place, group in groups.items():
        tier = grid.tiers[place]
        name = "" if place == main else tiers.unique(tidy(tier.name) or "tier", taken)
        taken.add(name)
        found[name] = Annotation(tuple(_syllables(grid, group, State.CONFIRMED)))
        layout.append([name, tier.name, tier.kind])
        if copies:
            source.recorded["", name] = _syllables(grid, copies.get(_copy_of(name), []), State.PROPOSED)
    usual = layout == [["", tiers.MAIN, INTERVALS]]
    return {"": tiers.joined(found, {} if usual else {"textgrid": {"layout": layout, "span": list(grid[:2])}})}


def _is_copy(name: str) -> bool:
    return name.partition(": ")[0] == _PROPOSED_TIER


def _copy_of(tier: str) -> str:
    return f"{_PROPOSED_TIER}: {tier}" if tier else _PROPOSED_TIER


def _syllables(grid: TextGrid, places: list[int], state: State) -> list[Syllable]:
    entries = [entry for place in places for entry in grid.tiers[place].entries]
    onsets, offsets, labels = zip(*entries, strict=True) if entries else ((), (), ())
    return syllables_from(len(entries), onset_s=onsets, offset_s=offsets, label=labels, state=[state] * len(entries))


def _entries(rows: Sequence[Syllable]) -> list[Entry]:
    """Rounded as they will be written, so that bounds which touch but for the last bit do not overlap."""
    onsets, offsets = np.round([[row.onset_s for row in rows], [row.offset_s for row in rows]], 9).tolist()
    return sorted(zip(onsets, offsets, [row.label for row in rows], strict=True))


def _tiers(name: str, kind: str, entries: list[Entry], start_s: float, stop_s: float) -> list[PraatTier]:
    intervals = tiers.lanes([entry for entry in entries if entry[1] > entry[0]], points=False)
    points = tiers.lanes([entry for entry in entries if entry[1] <= entry[0]], points=True)
    if kind == POINTS and not intervals:
        found = [PraatTier(POINTS, name, start_s, stop_s, points.pop(0) if points else [])]
    else:
        lanes = zip(tiers.lane_names(name), intervals or [[]], strict=False)
        found = [PraatTier(INTERVALS, each, start_s, stop_s, lane) for each, lane in lanes]
    return found + [
        PraatTier(POINTS, f"{name} (points {n})", start_s, stop_s, lane) for n, lane in enumerate(points, 1)
    ]


def _layout(kept: Mapping[str, Any], names: Iterable[str]) -> dict[str, Sequence[str]]:
    """Each tier's name and kind in the file, in the order of the file that it came from."""
    layout = {name: rest for name, *rest in kept.get("layout", ())}
    layout.setdefault("", [kept.get("name", tiers.MAIN), kept.get("kind", INTERVALS)])
    wanted = {name: [name, INTERVALS] for name in ("", *names)}
    return {
        name: rest
        for name, rest in (wanted | layout if len(layout) == 1 else layout | wanted | layout).items()
        if name in wanted
    }


def _write(item: ExportItem, target: TargetFile) -> bytes:
    annotation, kept = item.annotation, item.annotation.extras.get("textgrid", {})
    rows = {"": annotation.syllables} | {name: tier.syllables for name, tier in annotation.tiers.items()}
    entries = {name: _entries(each) for name, each in rows.items()}
    first_s, last_s = kept.get("span", (0.0, 0.0))
    start_s = min(0.0, first_s, *(each[0][0] for each in entries.values() if each))
    stop_s = max(item.info.duration_s, last_s, 0.001, *(entry[1] for each in entries.values() for entry in each))
    # A project of format 1 keeps the other tiers as they were in the file.
    earlier = [PraatTier(*tier) for tier in kept.get("tiers", ())]
    proposed = State.PROPOSED
    written, copies = earlier[: kept.get("place", 0)], []
    for tier, (name, kind) in _layout(kept, annotation.tiers).items():
        if not tier:
            target.answers["tier"] = f"{len(written) + 1}: {name}"
        written += _tiers(name, kind, entries[tier], start_s, stop_s)
        if proposals := [row for row in rows[tier] if row.state is proposed]:
            copy = entries[tier] if len(proposals) == len(rows[tier]) else _entries(proposals)
            copies += _tiers(_copy_of(tier), INTERVALS, copy, start_s, stop_s)
    written += earlier[kept.get("place", 0) :] + copies
    if len(written) > tiers.MAX_TIERS:
        raise BadFile(
            target.path, f"cannot be written: so many syllables overlap that it needs over {tiers.MAX_TIERS:,} tiers"
        )
    return praat.grid_text(TextGrid(start_s, stop_s, written)).encode()


def _losses(item: ExportItem) -> Iterable[str]:
    rejected = State.REJECTED
    rows = [row for row in item.annotation.syllables if row.state is not rejected]
    edges, kind = (
        [edge for row in rows for edge in row[:2]],
        _layout(item.annotation.extras.get("textgrid", {}), ())[""][1],
    )
    plainly_apart = min(map(sub, edges[1:], edges), default=1) > 1e-8
    if not plainly_apart and len(_tiers("", kind, _entries(rows), 0, 0)) > 1:
        yield "A Praat tier cannot hold overlaps, or points among intervals, so these go on tiers of their own."
    if State.PROPOSED in {row.state for row in rows}:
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
    held_tiers=tiers.all_tiers,
    losses=_losses,
    extras_are="tiers",
    has_extras=lambda annotation: "tiers" in annotation.extras.get("textgrid", {}),
    playback_time=True,
    drawn_by_hand=True,
)
