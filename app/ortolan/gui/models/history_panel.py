"""The project's models: going back to one, saving one, and starting from someone else's."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import Any

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QFileDialog

from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.drawing import RIGHT, draw_text
from ortolan.gui.rows import RowList
from ortolan.gui.widgets import Panel, ask, button, choice, column, label, row, set_choices
from ortolan.learn.model_file import MODEL_SUFFIX
from ortolan.project.storage.models import ModelRecord

_LONGEST_TEXT = 400
_FILTER = f"Ortolan models (*{MODEL_SUFFIX})"


class ModelList(RowList):
    def __init__(self) -> None:
        super().__init__(2 * QFontMetrics(theme.font()).height() + 12)
        self.empty_text = "None yet. Label a few songs and press Learn and label, or start from a colleague’s model."
        self.records: list[ModelRecord] = []
        self.marks: dict[int, str] = {}
        self.selected: ModelRecord | None = None

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        record, colours = self.records[row], theme.current()
        self.highlight(painter, rect, row, record == self.selected)
        upper = QRect(rect.left() + 8, rect.top() + 5, rect.width() - 16, rect.height() // 2 - 5)
        lower = upper.translated(0, upper.height())
        draw_text(painter, upper, f"Model {record.id}", colours.text, 1, bold=True)
        draw_text(painter, upper, self.marks.get(record.id, ""), colours.accent, align=RIGHT)
        draw_text(painter, lower, f"{record.method}, {counted(len(record.types), 'type')}", colours.muted, 1)
        draw_text(painter, lower, f"{datetime.fromisoformat(record.created):%d %b, %H:%M}", colours.muted, align=RIGHT)


class HistoryPanel(Panel):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._learning = context, context.workspace.learning
        self._in_use: ModelRecord | None = None
        self.list = ModelList()
        self.about = label(wrap=True)
        self.individual, self.waiting = choice(), label(role="doubt", wrap=True)
        self.use_button = button("Go back to it", lambda: self._after_asking(self._use))
        self.save_button = button("Save…", self.save)
        self.start_button = button("Start from a model…", self.start_from)
        self.alone_button = button(
            "Learn from my labels alone", lambda: self._after_asking(self._stop_adapting), "link"
        )
        buttons = row(self.use_button, self.save_button), self.start_button, self.alone_button
        parts = self.list, self.waiting, self.individual, self.about, *buttons
        self.setLayout(column(label("Models", "heading"), *parts, margin=10))
        self.about.setContentsMargins(2, 2, 2, 4)
        self.list.pressed.connect(lambda row: self._select(self.list.records[row]))
        self.individual.activated.connect(self._show_summary)

    def refresh(self) -> None:
        current, base, records = self._learning.current, self._learning.base, self._learning.history
        self.list.records = records
        self.list.marks = {each.id: mark for each, mark in ((base, "starting point"), (current, "in use")) if each}
        self.alone_button.setVisible(base is not None)
        if current != self._in_use or self.list.selected not in records:
            self._in_use = current
            self._select(current)
        self.list.set_count(len(records))
        if not any(each.confirmed for each in self._context.types.by_name.values()):
            self.waiting.setText("It is not adapted yet. Label a song of this bird, then press Learn and label.")
        elif self._context.workspace.activities.current:
            self.waiting.setText("It is not adapted yet. Working…")
        else:
            self.waiting.setText("It is not adapted to your labels yet. Press Learn and label.")
        self.waiting.setVisible(base is not None and current == base)

    def save(self) -> None:
        if (record := self.list.selected) is None:
            self._context.warn("There is no model to save yet.")
            return
        individual, context = self.individual.currentData(), self._context

        def write(path: Path) -> None:
            if path.suffix.lower() != MODEL_SUFFIX and path.exists():
                raise BadFile(path, "is not a model, so it was not replaced. Choose another name.")
            self._learning.model(record.id, individual).save(path)

        def chosen(path: Path) -> None:
            context.threads.run(partial(write, path), lambda _: context.say(f"Saved {path}."))

        dialog = self._file_dialog("Save the model for another project", chosen)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(MODEL_SUFFIX)
        dialog.selectFile(f"{individual or context.workspace.folder.name}{MODEL_SUFFIX}")
        dialog.open()

    def start_from(self) -> None:
        self._after_asking(self._choose_start)

    def _after_asking(self, change_model: Callable[[], None]) -> None:
        if self._context.workspace.audit.is_current:
            detail = "The audit measures the present proposals. With new ones, it has to be done again."
            ask(self, "Change the model?", detail, {"Change the model": change_model})
        else:
            change_model()

    def _choose_start(self) -> None:
        def take(path: Path) -> None:
            self._learning.start_from(path)
            labelled = any(recording.syllables for recording in self._learning.training_data())
            (self._learning.start if labelled else self._learning.start_labelling)()

        dialog = self._file_dialog("Start from a model", lambda path: self._context.threads.run(lambda: take(path)))
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.open()

    def _file_dialog(self, title: str, chosen: Callable[[Path], Any]) -> QFileDialog:
        dialog = QFileDialog(self, title, str(self._context.workspace.folder.parent), _FILTER)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(lambda path: chosen(Path(path)))
        return dialog

    def _select(self, record: ModelRecord | None) -> None:
        self.list.selected = record
        self.list.redraw()
        names = record.summaries if record else ()
        set_choices(self.individual, {name: f"For {name or 'any other individual'}" for name in names})
        self.individual.setVisible(self.individual.count() > 1)
        self.about.setVisible(record is not None)
        newer = record and self._in_use and record.id > self._in_use.id
        self.use_button.setText("Use it" if newer else "Go back to it")
        self.use_button.setEnabled(record is not None and record != self._in_use)
        self.save_button.setEnabled(record is not None)
        self._show_summary()

    def _show_summary(self) -> None:
        record = self.list.selected
        self.about.setText(shorten(record.summaries[self.individual.currentData()], _LONGEST_TEXT) if record else "")

    def _use(self) -> None:
        if (record := self.list.selected) and self._context.attempt(partial(self._learning.use, record.id)):
            self._learning.start_labelling()
            self._context.say(f"Using model {record.id}. Retraining after corrections is off, so that it stays.")

    def _stop_adapting(self) -> None:
        if self._context.attempt(lambda: self._learning.start_from(None)):
            self._learning.start()
