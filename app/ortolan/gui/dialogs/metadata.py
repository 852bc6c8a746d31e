"""What the dialogs share that say something about many recordings at once."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QCompleter, QFormLayout, QLineEdit, QWidget

from ortolan.core.errors import OrtolanError
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.dialogs.base import PreviewDialog
from ortolan.gui.keyboard import native
from ortolan.gui.widgets import Panel, choice, column, label
from ortolan.io.audio.name_pattern import name_pattern
from ortolan.project import settings

Scopes = Mapping[str, Sequence[int]]
"""The recordings that a change can be for, by how the user knows them."""
Plan = tuple[str, Callable[[], Any]]
"""What a change would do, and the call that makes it."""

_TYPING_MS = 150
_PATTERN_HELP = (
    "{name} is a tag, * is anything, and / comes after a folder. %Y or %y is the year, %m the month, %d the day, and "
    "%H%M%S the time. It also holds for recordings that come later."
)


class MetadataDialog(PreviewDialog):
    """The user picks a way to say it. Each way has its own rows, and a function that makes its plan."""

    def __init__(self, parent: QWidget, context: Context, title: str, scopes: Scopes) -> None:
        super().__init__(parent, title, 620, "Apply", context.threads)
        self.context, self.workspace, self._scopes = context, context.workspace, scopes
        self.way, self.scope = choice(), choice(scopes)
        self._ways: list[tuple[list[QWidget], Callable[[], Callable[[], Plan]]]] = []
        self._apply: Callable[[], Any] | None = None
        self._form = QFormLayout(horizontalSpacing=16, verticalSpacing=10)
        self._form.addRow(label("How", "muted"), self.way)
        self._form.addRow(label("For", "muted"), self.scope)

    @property
    def ids(self) -> Sequence[int]:
        return self._scopes[self.scope.currentText()]

    def line(self, example: str, text: str = "", words: Sequence[str] = ()) -> QLineEdit:
        edit = QLineEdit(text, placeholderText=example)
        if words:
            edit.setCompleter(completer := QCompleter(words, edit))
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
        edit.textChanged.connect(self.changed)
        return edit

    def add_way(
        self, name: str, rows: Sequence[tuple[str, QWidget]], plan: Callable[[], Callable[[], Plan]], scoped: bool
    ) -> None:
        """`plan` reads the widgets, and returns what a worker thread then calls."""
        self.way.addItem(name)
        for text, widget in rows:
            self._form.addRow(label(text, "muted"), widget)
        self._ways.append(([widget for _, widget in rows] + [self.scope] * scoped, plan))

    def add_pattern_way(self) -> None:
        def plan(text: str) -> Plan:
            change = partial(self.workspace.metadata.set_name_pattern, text)
            if not text:
                need(self.workspace.project.setting(settings.NAME_PATTERN))
                return "The pattern is no longer used.", change
            fitting, pattern = self.workspace.metadata.fitting(text), name_pattern(text)
            lines = [f"It fits {len(fitting):,} of {counted(len(self.workspace.recordings()), 'recording')}."]
            for one in fitting[:1] + fitting[1:][-1:]:
                tags = [f"{name}={one.tags.get(name, '')}" for name in pattern.tags]
                lines += ["", one.name, "→ " + ",  ".join([time_text(one.info.time)] * pattern.gives_time + tags)]
            return "\n".join(lines), change

        self.pattern = self.line("{bird}_%y%m%d_%H%M%S", self.workspace.project.setting(settings.NAME_PATTERN))
        example = next((one.path for one in self.workspace.recordings()), "")
        rows = [("A name", label(example, wrap=True)), ("Pattern", self.pattern), ("", help_text(_PATTERN_HELP))]
        self.add_way("From the files’ names", rows, lambda: partial(plan, self.pattern.text().strip()), False)

    def finish(self, *above: QWidget) -> None:
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._form.setRowVisible(self.way, len(self._ways) > 1)
        self.lay_out(*above, self._form, None, Panel(column(self.summary, margin=12)))
        self.way.currentIndexChanged.connect(self._show_way)
        self.scope.currentIndexChanged.connect(self.changed)
        self._show_way()

    def changed(self) -> None:
        self._apply = None
        self.outdate(self.summary.text(), _TYPING_MS)
        self.main_button.setEnabled(True)  # Enter can follow the last letter at once.

    def event(self, event: QEvent) -> bool:
        # A dialog does not grow by itself for text that wraps.
        if event.type() == QEvent.Type.LayoutRequest and (layout := self.layout()):
            self.resize(self.width(), max(self.height(), layout.totalHeightForWidth(self.width())))
        return super().event(event)

    def preview(self) -> None:
        self.work_out(self._ways[self.way.currentIndex()][1](), self._show_plan)

    def accept(self) -> None:
        if self._apply is None:
            self._due.stop()
            self.work_out(self._ways[self.way.currentIndex()][1](), partial(self._show_plan, then_accept=True))
            return
        project, say = self.workspace.project, self.context.say
        self.context.threads.run(
            self._apply, lambda _: say(f"{project.undo_title or 'Done'}. {native('Ctrl+Z')} undoes it.")
        )
        super().accept()

    def _show_plan(self, plan: Plan, then_accept: bool = False) -> None:
        text, self._apply = plan
        self.say(text)
        if then_accept:
            self.accept()

    def _refuse(self, error: OrtolanError) -> None:
        self.say(str(error), "muted" if isinstance(error, Unfinished) else "alarm")

    def _show_way(self) -> None:
        shown = self._ways[self.way.currentIndex()][0]
        for widget in {self.scope, *(widget for widgets, _ in self._ways for widget in widgets)}:
            self._form.setRowVisible(widget, widget in shown)
        next((each for each in shown if isinstance(each, QLineEdit)), shown[0]).setFocus()
        self.changed()


class Unfinished(OrtolanError):
    """There is nothing to do yet, and nothing wrong."""


def need(value: Any) -> Any:
    if not value:
        raise Unfinished("Fill in the above.")
    return value


def help_text(text: str) -> QWidget:
    return label(text, "muted", wrap=True)


def time_text(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}"
