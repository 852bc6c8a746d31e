"""Figures as files or pixels. Call it only in workers: matplotlib holds the GIL, and its settings are global."""

import io
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.text import Text
from numpy.typing import NDArray

from ortolan.analysis.figures.canvas import Canvas, Draw, Figure, Rendered
from ortolan.io.places import resource

_DPI = 72
_PAPER_WIDTH = 960
_OWN_FONT = "DejaVu Sans"
_SAVING: dict[str, dict[str, Any]] = {  # Without dates, so that the same results make the same files.
    "svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 2}},
}
_COLOURED = {
    "panel": ("figure.facecolor", "axes.facecolor"),
    "text": ("text.color",),
    "muted": ("axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"),
    "faint": ("axes.edgecolor", "xtick.color", "ytick.color"),
    "line": ("grid.color",),
}


def files(figure: Figure, caption: str, kinds: Iterable[str]) -> dict[str, bytes]:
    """On white, under its title and a line that says whose song it shows and what that rests on."""
    made = {}
    with _canvas(_PAPER_WIDTH, figure.height + 84, "light", 18) as canvas:
        canvas.heading(figure.title, "text", 14, weight="bold")
        canvas.top += 6
        canvas.heading(caption)
        _draw(figure.draw, canvas)
        for kind in kinds:
            canvas.figure.savefig(file := io.BytesIO(), format=kind, dpi=2 * _DPI, **_SAVING[kind])
            made[kind] = file.getvalue()
    return made


def pixels(draw: Draw, size: tuple[int, int], ratio: float, theme: str, colour_map: NDArray[Any]) -> Rendered:
    with _canvas(*size, theme, 2) as canvas:
        canvas.theme["spectrogram"] = ListedColormap(colour_map / 255)
        drawn = _draw(draw, canvas)
        canvas.figure.set_dpi(ratio * _DPI)
        (agg := FigureCanvasAgg(canvas.figure)).draw()
        return Rendered(np.array(agg.buffer_rgba()), canvas.tips, canvas.syllables, drawn)


@contextmanager
def _canvas(width: float, height: float, theme_name: str, margin: float) -> Iterator[Canvas]:
    theme = json.loads(resource(f"themes/{theme_name}.json").read_text(encoding="utf-8"))
    colours = {setting: theme[name] for name, settings in _COLOURED.items() for setting in settings}
    with matplotlib.style.context(["default", resource("figures.mplstyle"), colours]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It is drawn as a box.
        yield Canvas(matplotlib.figure.Figure((width / _DPI, height / _DPI), _DPI), theme, margin)


def _draw(draw: Draw, canvas: Canvas) -> object:
    """Letters that matplotlib's own font lacks are taken from the system's."""
    drawn = draw(canvas)
    for text in canvas.figure.findobj(Text):
        if others := {_font_with(letter) for letter in text.get_text() if not letter.isascii()} - {_OWN_FONT}:
            text.set_fontfamily([_OWN_FONT, *sorted(others), "sans-serif"])
            text.set_fontweight("normal")
    return drawn


@cache
def _font_with(letter: str) -> str:
    fonts = (font for font in font_manager.fontManager.ttflist if (font.style, font.weight) == ("normal", 400))
    for font in sorted(fonts, key=lambda font: (font.name != _OWN_FONT, "Sans" not in font.name, font.name)):
        with suppress(OSError, RuntimeError):
            if "Last Resort" not in font.name and font_manager.get_font(font.fname).get_char_index(ord(letter)):
                return font.name
    return _OWN_FONT
