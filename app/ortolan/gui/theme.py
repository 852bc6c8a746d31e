"""Light and dark colours, the colours of types, and icons that follow them."""

import json
from dataclasses import dataclass, replace
from functools import cache, cached_property
from string import Template

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from ortolan.io.places import resource

INK_ON_TYPE = QColor("#12151a")
"""Every type's colour is light enough to carry this text, in both themes."""


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    window: QColor
    panel: QColor
    raised: QColor
    hover: QColor
    line: QColor
    text: QColor
    muted: QColor
    faint: QColor
    accent: QColor
    on_accent: QColor
    selected: QColor
    doubt: QColor
    alarm: QColor
    good: QColor
    bound: QColor
    """For thin lines over a spectrogram."""
    types: tuple[QColor, ...]
    colour_map: NDArray[np.uint8]
    """256 rows of red, green and blue, from silence to the loudest sound."""

    @property
    def silence(self) -> QColor:
        return QColor(*self.colour_map[0].tolist())

    @cached_property
    def pixels(self) -> NDArray[np.uint32]:
        """The colour map as the pixels of a `QImage.Format_RGB32`."""
        red, green, blue = self.colour_map.astype(np.uint32).T
        return 0xFF000000 | red << 16 | green << 8 | blue

    @cached_property
    def in_grey(self) -> "Theme":
        """With a spectrogram that goes from the same silence to white or black."""
        ramp = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
        return replace(self, colour_map=ramp[::-1].copy() if self.name == "light" else ramp)

    def type_colour(self, index: int) -> QColor:
        """The palette's later rows are its first in another hue and lightness. Figures use the same."""
        return self.types[index % len(self.types)]


@cache
def load(name: str) -> Theme:
    values = json.loads(resource(f"themes/{name}.json").read_text(encoding="utf-8"))
    colour_map = pg.colormap.get(values.pop("colour_map")).getLookupTable(nPts=256, alpha=False)
    if values.pop("colour_map_reversed"):
        # The map's brightest colour is cream; fading it to white lets silence match the page.
        whiteness = np.clip(1 - np.arange(256) / 70, 0, 1)[:, None]
        colour_map = (colour_map[::-1] * (1 - whiteness) + 255 * whiteness).astype(np.uint8)
    types = tuple(QColor(value) for value in values.pop("types"))
    return Theme(name, types=types, colour_map=colour_map, **{key: QColor(value) for key, value in values.items()})


@cache
def current() -> Theme:
    """Read it when painting. A widget that keeps colours renews them on `QEvent.PaletteChange`."""
    return load(_application().property("theme") or "dark")


def apply(name: str) -> None:
    """Use "light", "dark", or "system" for whichever the desktop prefers."""
    application = _application()
    if name not in ("light", "dark"):
        name = "light" if application.styleHints().colorScheme() == Qt.ColorScheme.Light else "dark"
    if application.property("theme") == name:
        return
    if application.property("theme") is None:
        application.setStyle("Fusion")
    application.setProperty("theme", name)
    current.cache_clear()
    theme = load(name)
    colours = {key: value.name() for key, value in vars(theme).items() if isinstance(value, QColor)}
    sheet = Template(resource("themes/window.qss").read_text(encoding="utf-8"))
    application.setPalette(_palette(theme))
    application.setStyleSheet(sheet.substitute(colours, icons=resource("icons").as_posix()))


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(theme.raised, theme.window)
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.text),
        ((role.Base,), theme.panel),
        ((role.AlternateBase, role.ToolTipBase), theme.raised),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
        ((role.PlaceholderText,), theme.muted),
    ):
        for each in roles:
            palette.setColor(each, colour)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, theme.faint)
    return palette


def faded(colour: QColor, opacity: float) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), round(255 * opacity))


def font(scale: float = 1.0, bold: bool = False) -> QFont:
    result = QApplication.font()
    result.setPointSizeF(result.pointSizeF() * scale)
    result.setBold(bold)
    return result


def icon(name: str) -> QIcon:
    """A file of `resources/icons`, in the current theme's colours."""
    return _icon(name, current())


@cache
def _icon(name: str, theme: Theme) -> QIcon:
    drawing = resource(f"icons/{name}.svg").read_text(encoding="utf-8")
    result = QIcon()
    for mode, colour in ((QIcon.Mode.Normal, theme.text), (QIcon.Mode.Disabled, theme.faint)):
        renderer = QSvgRenderer(drawing.replace("currentColor", colour.name()).encode())
        for size in (16, 32, 48):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            result.addPixmap(pixmap, mode)
    return result


def application_icon() -> QIcon:
    return QIcon(str(resource("icon.svg")))
