"""Transitions and repeats of one individual, alone or with conditions side by side."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis import syntax
from ortolan.analysis.conditions import Condition
from ortolan.analysis.figures.canvas import Canvas, Figure, fitted, name_slots, text_width
from ortolan.analysis.figures.overview import MOST_TYPES, Colours, only_commonest
from ortolan.analysis.song_dataset import SongDataset

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SYNTAX_TITLES = {"diagram": "Transition diagram", "matrix": "Transition matrix", "repeats": "Repeat lengths"}
_RAREST_ARROW = 0.05
_LONGEST_REPEAT = 30
_MOST_REPEATED = 12
_MOST_NODES = 24
_FEW = 5


class Side(NamedTuple):
    name: str
    transitions: syntax.Transitions
    repeats: syntax.Repeats


class ConditionPair:
    """One or two conditions. They share one order of types, so that the eye can compare them."""

    def __init__(self, dataset: SongDataset, conditions: Sequence[Condition], colours: Colours) -> None:
        parts = [(condition.name, dataset.where(condition.holds)) for condition in conditions]
        self._sides = [Side(name, syntax.transitions(part), syntax.repeats(part)) for name, part in parts]
        dataset = dataset.where(lambda one: any(condition.holds(one) for condition in conditions))
        self._types, self._colours = dataset.types, colours
        self._in_matrix, self._nodes = dataset.commonest(MOST_TYPES, sung=True), self._song_order(dataset)
        self._remarks = [only_commonest(dataset, len(codes), sung=True) for codes in (self._in_matrix, self._nodes)]
        longest = np.zeros(len(self._types), int)
        for side in self._sides:
            np.maximum.at(longest, side.repeats.label, side.repeats.length)
        by_count = np.argsort(-dataset.type_counts, kind="stable")
        self._longest = {code: int(longest[code]) for code in sorted(by_count[longest[by_count] > 1][:_MOST_REPEATED])}

    def figures(self) -> list[Figure]:
        """In the order of `SYNTAX_TITLES`."""
        suffix, remark = ("-compared", ", side by side") if len(self._sides) > 1 else ("", "")
        types, repeated = len(self._in_matrix), len(self._longest)
        heights = 520, 120 + min(54 * types, max(380, 19 * types)), 60 + 190 * -(-repeated // 3)
        parts = zip(SYNTAX_TITLES.items(), heights, (self.diagram, self.matrix, self.repeats), strict=True)
        return [Figure(name + suffix, title + remark, height, draw) for (name, title), height, draw in parts]

    def matrix(self, canvas: Canvas) -> None:
        codes, theme = self._in_matrix, canvas.theme
        names, edges = [fitted(self._types[code], 70) for code in codes], np.arange(len(codes) + 1) - 0.5
        margin = max(map(text_width, names), default=0) + 28
        canvas.footnote(f"Per cent of the transitions from each row’s type{self._remarks[0]}")
        for side, axes in self._panels(canvas, (margin, 40 + margin, 56, 4)):
            cell = min(min(axes.bbox.size) / len(codes), 54)
            box, size = axes.get_position(), min(11, 0.8 * cell)
            axes.set_position(box.shrunk(*np.divide(cell * len(codes), axes.bbox.size)).anchored("NW", box))
            counts, shares = self._shares(side, codes)
            tint = np.where(counts, 0.1 + 0.9 * shares, 0)
            axes.pcolor(edges, edges, tint, cmap=_ramp(theme), vmin=0, vmax=1, edgecolors=theme["line"], lw=0.8)
            axes.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], frame_on=False, ylabel="from")
            axes.yaxis.set_label_coords((14 - margin) / axes.bbox.width, 0.5)
            axes.set_xticks(range(len(codes)), names, rotation=90 * (margin - 28 > cell))
            axes.set_yticks(range(len(codes)), names)
            axes.tick_params(labeltop=True, labelbottom=False, labelsize=size, labelcolor=theme["text"], grid_alpha=0)
            canvas.write(axes.bbox.intervalx.mean(), axes.bbox.y1 + margin - 8, "to", size=10, ha="center")
            for row, bits in enumerate(["bits", *(f"{each:.2f}" for each in side.transitions.entropy_by_type[codes])]):
                y = axes.bbox.y1 - (row - 0.5) * cell if row else axes.bbox.y1 + 11
                canvas.write(axes.bbox.x1 + 8, y, bits.replace("nan", ""), size=min(size, 10))
            for row, column in np.argwhere(counts).tolist():
                if cell >= 17:
                    ink, text = theme["on_accent" if shares[row, column] > 0.65 else "text"], shares[row, column]
                    axes.text(column, row, _per_cent(text), ha="center", va="center", c=ink, size=min(11, cell / 2.4))
                tip = self._tip(side, codes[row], codes[column], counts[row, column])
                canvas.tip(axes, edges[column : column + 2], edges[row : row + 2], tip)

    def diagram(self, canvas: Canvas) -> None:
        from matplotlib.patches import FancyArrowPatch

        codes, theme = self._nodes, canvas.theme
        outwards = 1j * np.exp(-2j * np.pi * np.arange(len(codes)) / max(len(codes), 1))
        note = f"Under {_RAREST_ARROW:.0%} is not drawn, and pale is under {_FEW} cases{self._remarks[1]}"
        canvas.footnote(f"Per cent of a type’s transitions. {note}")
        for side, axes in self._panels(canvas, (0, 40, 0, 0)):
            width, height = axes.bbox.width / 2, axes.bbox.height / 2
            axes.set(xlim=(-width, width), ylim=(-height, height), xticks=[], yticks=[], frame_on=False)
            across, up = max(min(width, 1.5 * height) - 62, 20), max(min(width, height) - 58, 20)
            places = across * outwards.real + 1j * up * outwards.imag
            radius, (counts, shares) = float(np.clip(1.6 * up / len(codes), 9, 18)), self._shares(side, codes)
            taken: list[complex] = []
            for first, second in np.argwhere(shares >= _RAREST_ARROW).tolist():
                path, spots = _arrow(places, outwards, first, second, radius)
                share, colour = shares[first, second], theme["muted" if counts[first, second] >= _FEW else "faint"]
                style = {"arrowstyle": "-|>", "mutation_scale": 13, "lw": 0.8 + 2.6 * share, "joinstyle": "miter"}
                axes.add_artist(FancyArrowPatch(path=path, color=colour, **style))
                taken.append(spot := spots[np.abs(spots[:, None] - taken).min(axis=1, initial=24).argmax()])
                x, y, box = spot.real, spot.imag, {"fc": theme["panel"], "lw": 0, "pad": 1, "alpha": 0.85}
                axes.text(x, y, _per_cent(share), ha="center", va="center", size=10, bbox=box)
                tip = self._tip(side, codes[first], codes[second], counts[first, second])
                canvas.tip(axes, (x - 10, x + 10), (y - 7, y + 7), tip)
            for code, x, y in zip(codes, places.real, places.imag, strict=True):
                name, leaving = self._types[code], side.transitions.leaving[code]
                text = fitted(name, 4 * radius)
                half, colour = max(text_width(text) / 2 - 0.6 * radius, 0.01), canvas.type_colour(self._colours[name])
                axes.plot((x - half, x + half), (y, y), color=colour, lw=2 * radius, solid_capstyle="round", snap=False)
                size = min(radius, 13) if len(name) < 3 else 9
                axes.text(x, y, text, ha="center", va="center", c="#12151a", weight="bold", size=size)
                bits = f", entropy {side.transitions.entropy_by_type[code]:.3f} bits" if leaving else ""
                tip = f"{name}: {leaving:,} transitions{bits}"
                canvas.tip(axes, (x - radius, x + radius), (y - radius, y + radius), tip)

    def repeats(self, canvas: Canvas) -> None:
        if not self._longest:
            canvas.say("No type is sung twice in a row.")
            return
        colours = dict(zip(("accent", "doubt"), self._sides, strict=False))
        for colour, side in colours.items():
            canvas.heading(f"■ {side.name}", colour, weight="bold")
        canvas.footnote("Per cent of a type’s runs, by how many times it is sung in a row")
        panels = canvas.panels(len(self._longest), 2 if len(self._longest) == 4 else 3)
        for (code, longest), axes in zip(self._longest.items(), panels, strict=True):
            slots, means = min(longest, _LONGEST_REPEAT), []
            names = [*map(str, range(1, slots)), f"{slots}{'+' * (longest > slots)}"]
            name_slots(axes, names)
            width = min(0.8, 56 * slots / axes.bbox.width) / len(colours)
            for index, (colour, side) in enumerate(colours.items()):
                own = side.repeats.label == code
                lengths, runs = side.repeats.length[own], side.repeats.counts[own]
                means.append(f"{lengths @ runs / runs.sum():.2f}" if len(runs) else "none")
                counts = np.bincount(np.minimum(lengths, slots) - 1, runs, slots)
                lefts = (sung := np.flatnonzero(counts)) + (index - len(colours) / 2) * width
                axes.bar(lefts, 100 * counts[sung] / runs.sum(), width, align="edge", color=canvas.theme[colour])
                for left, slot in zip(lefts, sung, strict=True):
                    tip = f"{side.name}: {counts[slot]:,.0f} of {runs.sum():,} runs have length {names[slot]}"
                    canvas.tip(axes, (left, left + width), axes.get_ylim(), tip)
            axes.set_title(f"{fitted(self._types[code], 70)}: mean {' against '.join(means)}")

    def _panels(self, canvas: Canvas, margins: Sequence[float]) -> Iterator[tuple[Side, "Axes"]]:
        for side, axes in zip(self._sides, canvas.panels(len(self._sides), margins=margins), strict=True):
            left, top = axes.bbox.x0 - margins[0], axes.bbox.y1 + margins[1]
            canvas.write(left, top - 8, fitted(side.name, 0.85 * axes.bbox.width), "text", weight="bold")
            if total := side.transitions.counts.sum():
                canvas.write(left, top - 26, f"{total:,} transitions, entropy {side.transitions.entropy_bits:.3f} bits")
                yield side, axes
            else:
                canvas.say("No transitions.", axes)

    def _shares(self, side: Side, codes: list[int]) -> tuple[NDArray[Any], NDArray[Any]]:
        counts = side.transitions.matrix(codes)
        return counts, counts / np.maximum(side.transitions.leaving[codes], 1)[:, None]

    def _tip(self, side: Side, first: int, second: int, count: int) -> str:
        total = side.transitions.leaving[first]
        return f"{self._types[first]} → {self._types[second]}: {count:,} of {total:,} ({100 * count / total:.1f} %)"

    def _song_order(self, dataset: SongDataset) -> list[int]:
        """From the type that starts most songs, always on to the likeliest next one."""
        rows, codes = dataset.sung, dataset.commonest(_MOST_NODES, sung=True)
        counts = np.sum([side.transitions.matrix(codes) for side in self._sides], axis=0)
        weights = np.bincount(rows["label"][rows["starts_song"]], minlength=len(self._types))[codes]
        order, waiting = [], list(range(len(codes)))
        while waiting:
            order.append(max(waiting, key=weights.__getitem__))
            waiting.remove(order[-1])
            weights = 1e-3 * weights + counts[order[-1]]
        return [codes[index] for index in order]


def _arrow(places: NDArray[Any], outwards: NDArray[Any], first: int, second: int, radius: float) -> tuple[Any, Any]:
    """A Bézier path between the rims of two nodes, and where its number may go. Points are complex, around 0.

    A step to the next node follows the ring. Others dip inside it, and keep left, clear of the arrow back.
    """
    from matplotlib.path import Path

    start, end = places[first], places[second]
    if first == second:
        points = start + outwards[first] * radius * np.array([0.85 - 0.5j, 2.7 - 1.7j, 2.7 + 1.7j, 0.95 + 0.6j])
        spots = np.array([start + outwards[first] * (2.3 * radius + 11)])
    else:
        onwards, left = (second - first) % len(places) == 1, 1j * (end - start)
        control = (start + end) / 2 * (1 if onwards else 0.55) + 0.08 * left
        start, end = (each + (radius + 1) * np.sign(control - each) for each in (start, end))
        along = np.array([0.5] if onwards else [0.4, 0.5, 0.3, 0.6, 0.2, 0.7])
        spots = (1 - along) ** 2 * start + 2 * along * (1 - along) * control + along**2 * end
        points, spots = np.array([start, control, end]), spots + onwards * 15 * np.sign(left)
    codes = [Path.MOVETO] + [Path.CURVE4 if first == second else Path.CURVE3] * (len(points) - 1)
    return Path(np.column_stack([points.real, points.imag]), codes), spots


def _ramp(theme: dict[str, Any]) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("share", [theme["panel"], theme["accent"]])


def _per_cent(share: float) -> str:
    """Never 0 or 100 unless it is so."""
    return "<1" if share < 0.005 else ">99" if 0.995 <= share < 1 else f"{100 * share:.0f}"
