"""A drawing as SVG text or a PNG file, on white, without a screen."""

import base64
import html
import json
import struct
import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.figures.drawing import ON_TYPE, Area, Box, Colour, Dots, Drawing, Line, Picture, Shape, Text
from ortolan.io.places import resource

_PNG_SCALE = 2
_OWN_FONT_ENDS = "\u0250"
_OWN_FONT_SIGNS = set("…−’“”·")


@cache
def _palette() -> dict[Colour, str]:
    """The window's light theme, so that a type has the same colour on paper."""
    theme = json.loads(resource("themes/light.json").read_text(encoding="utf-8"))
    return {**theme, ON_TYPE: theme["text"]}


def _colour(colour: Colour) -> str:
    types = _palette()["types"]
    return types[colour % len(types)] if isinstance(colour, int) else _palette()[colour]


def svg(drawing: Drawing) -> str:
    width, height = f"{drawing.width:g}", f"{drawing.height:g}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" font-family="Roboto, Arial, Helvetica, sans-serif" '
            'stroke-linecap="round" stroke-linejoin="round">',
            _element(Box(Area(0, 0, drawing.width, drawing.height), "panel")),
            *map(_element, drawing.shapes),
            "</svg>\n",
        ]
    )


def png(drawing: Drawing) -> bytes:
    """With a font of its own, since a cluster's node may have none. The system's fonts serve for other scripts."""
    import font_roboto
    import resvg_py

    letters = {letter for shape in drawing.shapes if isinstance(shape, Text) for letter in shape.text}
    plain = max(letters - _OWN_FONT_SIGNS, default="") < _OWN_FONT_ENDS
    fonts = [font_roboto.font_files[name] for name in ("Roboto", "RobotoBold")]
    return resvg_py.svg_to_bytes(svg(drawing), zoom=_PNG_SCALE, font_files=fonts, skip_system_fonts=plain)


def _element(shape: Shape) -> str:
    match shape:
        case Box(area, colour, opacity):
            return f'<rect {_bounds(area)} fill="{_colour(colour)}" opacity="{opacity:.3g}"/>'
        case Line(points, colour, width, opacity):
            corners = " ".join(f"{x:.2f},{y:.2f}" for x, y in points.tolist())
            paint = f'fill="none" stroke="{_colour(colour)}" stroke-width="{width:.3g}"'
            paint = paint if width else f'fill="{_colour(colour)}"'
            return f'<polyline points="{corners}" {paint} opacity="{opacity:g}"/>'
        case Dots(points, radius, colour, opacity):
            circles = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}"/>' for x, y in points.tolist())
            return f'<g fill="{_colour(colour)}" fill-opacity="{opacity:g}">{circles}</g>'
        case Text(x, y, text, anchor, colour, size, bold, upwards):
            style = ' font-weight="bold"' * bold + f' transform="rotate(-90 {x:.1f} {y:.1f})"' * upwards
            return (
                f'<text x="{x:.1f}" y="{y + 0.35 * size:.1f}" font-size="{size:.3g}" text-anchor="{anchor}" '
                f'fill="{_colour(colour)}"{style}>{html.escape(text)}</text>'
            )
        case Picture(area, levels):
            data = base64.b64encode(_grey_png(255 - levels)).decode()
            return f'<image {_bounds(area)} preserveAspectRatio="none" xlink:href="data:image/png;base64,{data}"/>'


def _bounds(area: Area) -> str:
    return f'x="{area.left:.2f}" y="{area.top:.2f}" width="{max(area.width, 0):.2f}" height="{max(area.height, 0):.2f}"'


def _grey_png(pixels: NDArray[np.uint8]) -> bytes:
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes()), b"IEND"
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
