"""The error on held-out songs, the confusion matrix, and the syllables behind it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QScrollArea

from ortolan.core.edits import Place
from ortolan.core.progress import Progress
from ortolan.core.spans import Span
from ortolan.core.wording import confidence_text
from ortolan.features.evaluation.tables import describe_cell, examples_advice, percent
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.drawing import draw_text
from ortolan.gui.models.confusion_matrix import ConfusionMatrix
from ortolan.gui.models.experiment_view import ExperimentView
from ortolan.gui.rows import RowList
from ortolan.gui.widgets import ElidedLabel, button, column, label, row, set_role
from ortolan.learn.evaluation.held_out import HeldOutReport
from ortolan.project.recordings import Recording

_PICTURE_WIDTH = 92
_LIST_WIDTH = 330


class SoundEntry(NamedTuple):
    recording: str
    span: Span
    text: str


class SoundList(RowList):
    def __init__(self, context: Context) -> None:
        super().__init__(3 * QFontMetrics(theme.font()).height() + 12)
        self._context = context
        self.entries: Sequence[SoundEntry] = ()
        self.recordings: dict[str, Recording] = {}
        self._opened: set[tuple[str, Span]] = set()
        self._window_s = 0.2
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        context.thumbnails.ready.connect(self.redraw)
        self.pressed.connect(self._open)

    def present(self, entries: Sequence[SoundEntry]) -> None:
        self.entries = entries
        lengths_s = sorted(stop - start for _, (start, stop), _ in entries)
        self._window_s = max(2.5 * lengths_s[len(lengths_s) // 2], 0.01) if entries else 0.2
        self.verticalScrollBar().setValue(0)
        self.set_count(len(entries))

    def describe_row(self, row: int) -> str:
        return f"{self.entries[row].text}\n{self.entries[row].recording}\nClick to show it in the Label tab."

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        (path, span, text), colours = self.entries[row], theme.current()
        self.highlight(painter, rect, row)
        picture = QRectF(rect.left() + 4, rect.top() + 4, _PICTURE_WIDTH, rect.height() - 8)
        if (known := self.recordings.get(path)) and not self._context.workspace.recording(known.id).problem:
            sound, window_s = self._context.workspace.sound(known.id), max(self._window_s, span[1] - span[0])
            self._context.thumbnails.paint(painter, picture, sound, span, window_s, self)
        painter.setPen(colours.line)
        painter.drawRect(picture)
        line, where = painter.fontMetrics().height(), f"{path.rpartition('/')[2]}, {span[0]:.2f} s"
        upper = QRectF(picture.right() + 10, rect.center().y() - line, rect.right() - picture.right() - 14, line)
        draw_text(painter, upper, text, colours.muted if (path, span) in self._opened else colours.text)
        draw_text(painter, upper.translated(0, line), where, colours.muted, elide=Qt.TextElideMode.ElideLeft)

    def _open(self, row: int) -> None:
        path, span, _ = self.entries[row]
        if recording := self.recordings.get(path):
            self._opened.add((path, span))
            self._context.show_in_label(Place(recording.id, span))


class HeldOutView(ExperimentView[HeldOutReport]):
    def __init__(self, context: Context) -> None:
        purpose = "Each labelled song is labelled afresh by a model that learnt from the others."
        super().__init__(context, "How good is the model?", purpose)
        self.matrix, self.sounds = ConfusionMatrix(), SoundList(context)
        self.advice = label(wrap=True, align=Qt.AlignmentFlag.AlignTop)
        advice = QScrollArea(widgetResizable=True)
        advice.setFrameShape(QScrollArea.Shape.NoFrame)
        advice.setWidget(self.advice)
        advice.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 4)
        advice.setStyleSheet("QScrollArea, QScrollArea > QWidget, QLabel { background: transparent; }")
        self.list_title = ElidedLabel("heading")
        self.slips_button = button("Back to slips", self._show_slips, "link")
        self.sounds.setFixedWidth(_LIST_WIDTH)
        self.sounds.empty_text = "None. The model finds no label that disagrees with the others."
        heading = row(self.list_title, self.slips_button, grow=self.list_title)
        caption = label("Your labels down, the model’s across. Click a cell to see its syllables.", "muted")
        for widget in (caption, self.list_title):
            widget.setFixedHeight(self.slips_button.sizeHint().height())
        caption.setMinimumWidth(1)
        left = column(caption, self.matrix, advice)
        self.body.setLayout(row(left, column(heading, self.sounds), spacing=16, grow=left))
        how = "Train every model just as Learn and label does. It takes several times as long"
        self.full_button, self._full = button("Test in full", self._test_in_full, "link", how), False
        self.full_button.hide()
        self.lay_out(beside=[self.full_button])
        self.matrix.opened.connect(self._show_cell)

    def experiment(self) -> Callable[[Progress], HeldOutReport]:
        full, self._full = self._full, False

        def test(progress: Progress) -> HeldOutReport:
            report = self.evaluator.held_out(progress=progress, full=full)
            self.context.workspace.review.note_label_errors(report.slips)
            return report

        return test

    def present(self, result: HeldOutReport) -> None:
        self.headline.setText(f"{percent(result.syllable_error)} syllable error with {result.method}")
        self.detail.setText(result.summary)
        self.matrix.present_report(result)
        advice = examples_advice(result)
        self.advice.setText(advice or "No type needs more examples.")
        set_role(self.advice, "doubt" if advice else "muted")
        self.sounds.recordings = {recording.path: recording for recording in self.context.workspace.recordings()}
        self._show_slips()

    def refresh(self) -> None:
        super().refresh()
        self.full_button.setVisible(bool(self.result and self.result.quick and not self.running))

    def _test_in_full(self) -> None:
        self._full = True
        self.toggle()

    def _show_slips(self) -> None:
        slips = self.result.slips if self.result else []
        self.matrix.clearSelection()
        self.slips_button.hide()
        self.list_title.setText(f"Labels that look like slips ({len(slips):,})")
        entries = [SoundEntry(one.recording, one.span, one.reason[0].upper() + one.reason[1:]) for one in slips]
        self.sounds.present(entries)

    def _show_cell(self, true: str, found: str) -> None:
        cases = self.result.cells[true, found] if self.result else []
        self.slips_button.show()
        self.list_title.setText(f"{describe_cell(true, found)} ({len(cases):,})")
        text = "Proposed as {}, {} sure" if found else "Not proposed"
        texts = (text.format(found, found and confidence_text(one.confidence)) for one in cases)
        self.sounds.present([SoundEntry(one.recording, one.span, text) for one, text in zip(cases, texts, strict=True)])
