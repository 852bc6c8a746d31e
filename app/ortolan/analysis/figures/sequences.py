"""Transitions and repeats of one individual, alone or with conditions side by side."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis import syntax
from ortolan.analysis.conditions import Condition
from ortolan.analysis.figures import arrows
from ortolan.analysis.figures.axes import TICK_SIZE, name_slots, plot_area
from ortolan.analysis.figures.drawing import ON_TYPE, Area, Box, Drawing, Line, Text, fitted, text_width
from ortolan.analysis.figures.overview import MOST_TYPES, Colours, only_commonest
from ortolan.analysis.song_dataset import SongDataset

RAREST_ARROW = 0.05
LONGEST_REPEAT = 30
MOST_REPEATED = 12
_MOST_NODES = 24
_FEW = 5
_SIDE_COLOURS = "accent", "doubt"


class Side(NamedTuple):
    name: str
    transitions: syntax.Transitions
    repeats: syntax.Repeats


class ConditionPair:
    """One or two conditions. They share one order of types, so that the eye can compare them."""

    def __init__(self, dataset: SongDataset, conditions: Sequence[Condition], colours: Colours) -> None:
        self._dataset = dataset.where(lambda one: any(condition.holds(one) for condition in conditions))
        self._types, self._colours = dataset.types, colours
        parts = [(condition.name, dataset.where(condition.holds)) for condition in conditions]
        self.sides = [Side(name, syntax.transitions(part), syntax.repeats(part)) for name, part in parts]
        self.in_matrix = self._dataset.commonest(MOST_TYPES)
        self._in_song_order = self._song_order(self._dataset.commonest(_MOST_NODES))
        longest = np.zeros(len(self._types), int)
        for side in self.sides:
            np.maximum.at(longest, side.repeats.label, side.repeats.length)
        by_count = np.argsort(-self._dataset.type_counts, kind="stable")
        self.repeated = {code: int(longest[code]) for code in sorted(by_count[longest[by_count] > 1][:MOST_REPEATED])}
        """The longest run of each type that is ever repeated."""

    def matrix(self, drawing: Drawing, area: Area) -> None:
        codes = self.in_matrix
        names = [self._types[code] for code in codes]
        note = "Per cent of the transitions from each row’s type" + only_commonest(self._dataset, len(codes))
        for side, panel in self._panels(drawing, area, note):
            margin = min(max(text_width(name) for name in names), 70) + 10
            cell = min((panel.width - margin - 50) / len(codes), (panel.height - 50) / len(codes), 54)
            upwards = margin - 10 > cell
            above = margin if upwards else 20
            cell = max(min(cell, (panel.height - above - 14) / len(codes)), 1)
            left, top = panel.left + margin + 16, panel.top + above + 14
            size, length = min(12.0, cell * 0.8), cell * len(codes)
            drawing.add(
                Text(left + length / 2, panel.top + 4, "to", "middle", "muted", TICK_SIZE),
                Text(panel.left + 6, top + length / 2, "from", "middle", "muted", TICK_SIZE, upwards=True),
                Text(left + length + 8, top - 10, "bits", colour="muted", size=TICK_SIZE),
            )
            counts, entropies = side.transitions.matrix(codes), side.transitions.entropy_by_type
            for row, code in enumerate(codes):
                along, name = (row + 0.5) * cell, fitted(names[row], margin - 10, size)
                bits = "" if math.isnan(entropies[code]) else f"{entropies[code]:.2f}"
                drawing.add(
                    Text(left - 7, top + along, name, "end", size=size),
                    Text(left + along, top - 10, name, "start" if upwards else "middle", size=size, upwards=upwards),
                    Text(left + length + 8, top + along, bits, colour="muted", size=min(size, TICK_SIZE)),
                )
                for column in np.flatnonzero(counts[row]).tolist():
                    square = Area(left + column * cell, top + row * cell, cell, cell)
                    self._cell(drawing, square, side, code, codes[column], counts[row, column])
            for along in np.arange(len(codes) + 1) * cell:
                drawing.segment((left, top + along), (left + length, top + along))
                drawing.segment((left + along, top), (left + along, top + length))

    def diagram(self, drawing: Drawing, area: Area) -> None:
        codes = self._in_song_order
        angles = 2 * np.pi * np.arange(len(codes)) / max(len(codes), 1) - np.pi / 2
        outwards = np.column_stack([np.cos(angles), np.sin(angles)])
        note = (
            f"Per cent of a type’s transitions. Under {RAREST_ARROW:.0%} is not drawn, and pale is under {_FEW} cases"
        )
        for side, panel in self._panels(drawing, area, note + only_commonest(self._dataset, len(codes))):
            reach = np.maximum([min(panel.width, 1.5 * panel.height) / 2 - 62, min(panel[2:]) / 2 - 60], 20)
            places = panel.centre + outwards * reach
            radius = float(np.clip(reach.min() * 1.6 / len(codes), 9, 18))
            counts, curves = side.transitions.matrix(codes), []
            shares = counts / np.maximum(side.transitions.leaving[codes], 1)[:, None]
            pairs = np.argwhere(shares >= RAREST_ARROW).tolist()
            for first, second in pairs:
                if first == second:
                    curves.append(arrows.loop(places[first], outwards[first], radius))
                else:
                    onwards = (second - first) % len(codes) == 1
                    curves.append(arrows.bow(places[first], places[second], np.array(panel.centre), radius, onwards))
                colour = "muted" if counts[first, second] >= _FEW else "faint"
                arrows.draw(drawing, curves[-1].path, shares[first, second], colour)
            for (first, second), (x, y) in zip(pairs, arrows.clear_spots(curves), strict=True):
                text = _per_cent(shares[first, second])
                width = text_width(text, TICK_SIZE) + 2
                box = Area(x - width / 2, y - 7, width, 14)
                drawing.add(Box(box, "panel", 0.85), Text(x, y, text, "middle", size=TICK_SIZE))
                drawing.tips.append((box, self._tip(side, codes[first], codes[second], counts[first, second])))
            for code, place in zip(codes, places, strict=True):
                self._node(drawing, place, radius, side, code)

    def repeats(self, drawing: Drawing, area: Area) -> None:
        if not self.repeated:
            drawing.say(area, "No type is sung twice in a row.")
            return
        x = area.left
        for side, colour in zip(self.sides, _SIDE_COLOURS, strict=False):
            name = fitted(side.name, area.width / 2 - 40)
            drawing.add(Box(Area(x, area.top + 2, 12, 12), colour), Text(x + 18, area.top + 8, name, bold=True))
            x += text_width(name) + 44
        note = "Per cent of a type’s runs, by how many times it is sung in a row"
        drawing.add(Text(area.left, area.top + 28, note, colour="muted"))
        count = len(self.repeated)
        panels = area.inset(top=48).grid(count, count if count < 3 else 2 if count == 4 else 3)
        for (code, longest), panel in zip(self.repeated.items(), panels, strict=True):
            self._histogram(drawing, panel._replace(height=min(panel.height, 420)), code, longest)

    def _histogram(self, drawing: Drawing, area: Area, code: int, longest: int) -> None:
        slots, counts, means = min(longest, LONGEST_REPEAT), [], []
        for side in self.sides:
            lengths, runs = (column[side.repeats.label == code] for column in side.repeats[1:])
            counts.append(np.bincount(np.minimum(lengths, slots) - 1, runs, slots))
            means.append(f"{lengths @ runs / runs.sum():.2f}" if len(runs) else "none")
        shares = np.array([100 * runs / max(runs.sum(), 1) for runs in counts])
        title = f"{fitted(self._types[code], 90)}: mean {' against '.join(means)}"
        axes = plot_area(drawing, area, (0, slots), (0, 1.08 * shares.max()), title)
        names = [*map(str, range(1, slots)), f"{slots}{'+' * (longest > slots)}"]
        width = min(0.8 * axes.area.width / slots, 56) / len(self.sides)
        for index, slot in np.argwhere(shares > 0).tolist():
            left, top = axes.x(slot + 0.5) + (index - len(self.sides) / 2) * width, axes.y(shares[index, slot])
            drawing.add(Box(Area(left, top, width - 1, axes.area.bottom - top), _SIDE_COLOURS[index]))
            runs = f"{counts[index][slot]:,.0f} of {counts[index].sum():,.0f} runs"
            tip = f"{self.sides[index].name}: {runs} have length {names[slot]}"
            drawing.tips.append((Area(left, axes.area.top, width, axes.area.height), tip))
        name_slots(drawing, axes, names)

    def _panels(self, drawing: Drawing, area: Area, note: str) -> Iterator[tuple[Side, Area]]:
        drawing.add(Text(area.left, area.bottom - 6, note, colour="muted", size=TICK_SIZE))
        for side, panel in zip(self.sides, area.inset(bottom=20).grid(len(self.sides), len(self.sides)), strict=True):
            drawing.add(Text(panel.left, panel.top + 8, fitted(side.name, panel.width), bold=True))
            if total := side.transitions.counts.sum():
                facts = f"{total:,} transitions, entropy {side.transitions.entropy_bits:.3f} bits"
                drawing.add(Text(panel.left, panel.top + 26, facts, colour="muted"))
                yield side, panel.inset(top=40)
            else:
                drawing.say(panel, "No transitions.")

    def _cell(self, drawing: Drawing, square: Area, side: Side, first: int, second: int, count: int) -> None:
        share = count / side.transitions.leaving[first]
        drawing.add(Box(square, "accent", 0.1 + 0.9 * share))
        if square.width >= 17:
            ink, size = "on_accent" if share > 0.65 else "text", min(12, square.width / 2.1)
            drawing.add(Text(*square.centre, _per_cent(share), "middle", ink, size))
        drawing.tips.append((square, self._tip(side, first, second, count)))

    def _node(self, drawing: Drawing, place: NDArray[Any], radius: float, side: Side, code: int) -> None:
        name, (x, y) = self._types[code], place
        size = min(radius, 14.0) if len(name) < 3 else 10.0
        text = fitted(name, 4 * radius, size)
        half = max(text_width(text, size) / 2 - 0.7 * radius, 0.01)
        drawing.add(Line(np.array([(x - half, y), (x + half, y)]), self._colours[name], 2 * radius))
        drawing.add(Text(x, y, text, "middle", ON_TYPE, size, bold=True))
        leaving, bits = side.transitions.leaving[code], side.transitions.entropy_by_type[code]
        tip = f"{name}: {leaving:,} transitions" + (f", entropy {bits:.3f} bits" if leaving else "")
        drawing.tips.append((Area(x - radius, y - radius, 2 * radius, 2 * radius), tip))

    def _tip(self, side: Side, first: int, second: int, count: int) -> str:
        total = side.transitions.leaving[first]
        return f"{self._types[first]} → {self._types[second]}: {count:,} of {total:,} ({100 * count / total:.1f} %)"

    def _song_order(self, codes: list[int]) -> list[int]:
        """From the type that starts most songs, always on to the likeliest next one."""
        rows, counts = self._dataset.rows, sum(side.transitions.matrix(codes) for side in self.sides)
        weights = np.bincount(rows["label"][rows["starts_song"]], minlength=len(self._types))[codes]
        order, waiting = [], list(range(len(codes)))
        while waiting:
            order.append(max(waiting, key=weights.__getitem__))
            waiting.remove(order[-1])
            weights = 1e-3 * weights + np.asarray(counts)[order[-1]]
        return [codes[index] for index in order]


def _per_cent(share: float) -> str:
    """Never 0 or 100 unless it is so."""
    return "<1" if share < 0.005 else ">99" if 0.995 <= share < 1 else f"{100 * share:.0f}"
