"""The repertoire on one sheet, with examples of each type, for a lab's labelling guide."""

from datetime import date
from pathlib import Path

from PySide6.QtCore import QBuffer, QRect, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter

from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.dsp.spectrogram import default_band_hz
from ortolan.features.gallery.gallery import TileExamples
from ortolan.gui import theme
from ortolan.gui.drawing import draw_text
from ortolan.gui.views.thumbnails import draw
from ortolan.io.files import write_atomically

EXAMPLES = 8
MOST_TYPES = 300

_MARGIN, _TOP, _HEAD_WIDTH, _TILE_WIDTH, _ROW_HEIGHT = 28, 84, 190, 104, 92
_WIDTH = 2 * _MARGIN + _HEAD_WIDTH + EXAMPLES * _TILE_WIDTH
_TYPES_PER_COLUMN = 60


def save_repertoire_sheet(workspace: Workspace, path: Path, progress: Progress = no_progress) -> None:
    """Write a PNG, in the light theme for paper. It reads audio, so call it off the GUI thread."""
    if path.suffix.lower() != ".png":
        raise BadFile(path, "must end in .png, since the sheet is a PNG picture.")
    types = workspace.repertoire.types()
    if not types:
        raise OrtolanError("There are no types to show yet. Label a few syllables first.")
    if len(types) > MOST_TYPES:
        raise OrtolanError(f"A sheet holds up to {MOST_TYPES} types, and this project has {len(types):,}.")
    examples = workspace.gallery.examples(EXAMPLES, progress)
    colours, places = theme.load("light"), {each.name: each.colour for each in types}
    scale_s = max(1.2 * max((each.duration_s for each in examples), default=0.0), 0.01)
    columns, rows = -(-len(types) // _TYPES_PER_COLUMN), min(len(examples), _TYPES_PER_COLUMN)
    height = _TOP + rows * _ROW_HEIGHT + _MARGIN
    sharpness = 2 if columns == 1 else 1
    image = QImage(sharpness * columns * _WIDTH, sharpness * height, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    bands_khz = set()
    with QPainter(image) as painter:
        painter.scale(sharpness, sharpness)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        for number, each in enumerate(examples):
            progress("Drawing the sheet", number, len(examples))
            left, top = _MARGIN + number // rows * _WIDTH, _TOP + number % rows * _ROW_HEIGHT
            _paint_head(painter, left, top, each, colours, places.get(each.label, 0))
            for index in range(len(each.examples)):
                recording, span = each.examples.place(index)
                sound = workspace.sound(recording)
                bands_khz.add(default_band_hz(sound.rate_hz)[1] / 1000)
                area = QRect(left + _HEAD_WIDTH + index * _TILE_WIDTH, top, _TILE_WIDTH - 4, _ROW_HEIGHT - 8)
                painter.drawImage(area, draw(sound, span, scale_s, colours))
                painter.setPen(colours.line)
                painter.drawRect(area)
        band = " or ".join(f"{khz:g}" for khz in sorted(bands_khz))
        legend = f"{date.today().isoformat()}. Each picture is {1000 * scale_s:.0f} ms wide, from 0 to {band} kHz."
        legend += " Counts include proposals." * any(each.proposed for each in types)
        title = QRect(_MARGIN, 20, _WIDTH - 2 * _MARGIN, 30)
        _write(painter, title, f"Repertoire of {workspace.folder.name}", 22, colours.text)
        _write(painter, title.translated(0, 27), legend, 13, colours.muted)
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    write_atomically(path, bytes(buffer.data().data()))


def _paint_head(painter: QPainter, left: int, top: int, each: TileExamples, colours: theme.Theme, colour: int) -> None:
    painter.fillRect(left, top, 6, _ROW_HEIGHT - 8, colours.type_colour(colour))
    line = QRect(left + 16, top, _HEAD_WIDTH - 24, 32)
    _write(painter, line, each.label, 24 if len(each.label) < 10 else 15, colours.text)
    facts = f"{1000 * each.duration_s:.0f} ms, sung {each.renditions:,} ×"
    _write(painter, line.translated(0, 29), facts, 13, colours.muted)
    origin = "Confirmed examples" if each.confirmed else "Proposed examples"
    _write(painter, line.translated(0, 48), origin, 13, colours.muted if each.confirmed else colours.doubt)


def _write(painter: QPainter, area: QRect, text: str, pixels: int, ink: QColor) -> None:
    font = painter.font()
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.Bold if pixels > 13 else QFont.Weight.Normal)
    painter.setFont(font)
    draw_text(painter, area, text, ink)
