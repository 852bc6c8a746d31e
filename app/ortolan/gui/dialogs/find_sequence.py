"""Finding a sequence of labels, stepping through the matches, and relabelling by context."""

from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget
from shiboken6 import isValid

from ortolan.core.edits import Change, Place, Topic
from ortolan.core.errors import OrtolanError
from ortolan.core.syllable_table import CONFIRMED
from ortolan.core.wording import counted
from ortolan.features.labelling.sequence_search import ANY, Matches
from ortolan.gui import theme
from ortolan.gui.context import Context
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.drawing import CENTRE, draw_text
from ortolan.gui.keyboard import native
from ortolan.gui.rows import RowList
from ortolan.gui.views.lanes import Excerpt
from ortolan.gui.views.timeline import clock
from ortolan.gui.widgets import STRETCH, ElidedLabel, button, choice, delayed, label, row, set_role
from ortolan.project.editing.editor import MAX_LABEL_LENGTH

_TYPING_MS, _CHANGES_MS = 150, 1000
_NEIGHBOURS = 3
_PLACE_WIDTH = 290
_HOW = f"Type labels in order, such as abc or a b c. {ANY} stands for any label."


class MatchList(RowList):
    """Each match among its neighbours, as it would read after the change."""

    def __init__(self, context: Context) -> None:
        super().__init__(row_height=26)
        self._context = context
        self.matches: Matches | None = None
        self.current, self.position, self.new_label = 0, 0, ""
        self.setMinimumHeight(130)

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        assert self.matches is not None
        colours, matches = theme.current(), self.matches
        self.highlight(painter, rect, row, row == self.current)
        place, metrics = matches.place(row), painter.fontMetrics()
        where = f"{self._context.workspace.recording(place.recording).name} at {clock(place.span[0], 1)}"
        draw_text(
            painter,
            QRect(6, rect.top(), _PLACE_WIDTH - 12, rect.height()),
            where,
            colours.muted,
            elide=Qt.TextElideMode.ElideLeft,
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        start, around = int(matches.starts[row]), matches.context(row, _NEIGHBOURS)
        left = _PLACE_WIDTH + 24 * (_NEIGHBOURS - (start - around.start))
        for index in around:
            one = matches.syllables.rows[index]
            name = text = matches.syllables.vocabulary.names[one["label"]] or "–"
            if changes := index == start + self.position and self.new_label not in ("", name):
                text = f"{name} → {self.new_label}"
            chip = QRectF(left, rect.top() + 3, max(metrics.horizontalAdvance(text) + 10, 21), rect.height() - 6)
            ink = colours.muted
            if start <= index < start + len(matches.pattern):
                colour = colours.accent if changes else self._context.types.colour(name)
                solid = changes or one["state"] == CONFIRMED
                painter.setPen(QPen(colour, 1.5))
                painter.setBrush(colour if solid else Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(chip, 4, 4)
                ink = colours.on_accent if changes else theme.INK_ON_TYPE if solid else colours.text
            draw_text(painter, chip, text, ink, align=CENTRE)
            left += round(chip.width()) + 3


class FindDialog(Dialog):
    """Show it with `show`: it stays open beside the window while matches are looked at there."""

    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Find a sequence", 720)
        self._context, self._finding = context, context.workspace.finding
        self.sequence = QLineEdit(placeholderText="Labels in order")
        self.confirmed_only = QCheckBox("Confirmed labels only")
        self.summary, self.preview = ElidedLabel("muted"), ElidedLabel("muted")
        self.list, self.excerpt = MatchList(context), Excerpt(context)
        self.position, self.new_label = choice(), QLineEdit(placeholderText="new label", maxLength=MAX_LABEL_LENGTH)
        self.previous, self.next = button("Previous", partial(self.step, -1)), button("Next", partial(self.step, 1))
        self.show_button = button("Open in Label", self._open_in_label)
        self.relabel_button = button("Relabel", self._relabel, "primary")
        self._outcome = ""
        self._seen: set[Place] = set()
        self._due = delayed(self, self._search)
        self.excerpt.setFixedHeight(170)
        self.position.setMinimumContentsLength(10)
        self.new_label.setFixedWidth(110)
        stepping = row(self.summary, self.previous, self.next, self.show_button, grow=self.summary)
        change = row(
            label("In every match, change"), self.position, label("to"), self.new_label, self.relabel_button, STRETCH
        )
        parts = row(self.sequence, self.confirmed_only), stepping, self.list, self.excerpt, 2, change, self.preview
        self.lay_out(*parts, dismiss="Close")
        for each in (self.previous, self.next, self.show_button, self.relabel_button, *self.buttons.buttons()):
            each.setProperty("autoDefault", False)  # Enter steps, and must never relabel.
        self.sequence.textChanged.connect(self._asked)
        self.confirmed_only.toggled.connect(self._asked)
        self.position.activated.connect(self._describe)
        self.new_label.textChanged.connect(self._describe)
        self.list.pressed.connect(self._go_to)
        self.list.double_clicked.connect(self._open_in_label)
        context.changed.connect(self._refresh)
        self._describe()
        self.resize(760, 600)

    def step(self, by: int) -> None:
        if self.list.count:
            self._go_to((self.list.current + by) % self.list.count)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        back = event.key() == Qt.Key.Key_Up or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.step(-1 if back else 1)
        else:
            super().keyPressEvent(event)

    def done(self, result: int) -> None:
        self._due.stop()
        self._context.changed.disconnect(self._refresh)
        self._context.threads.drop("find")
        super().done(result)

    def _asked(self) -> None:
        self._context.threads.drop("find")
        self.relabel_button.setEnabled(False)
        self._outcome = ""
        self._due.start(_TYPING_MS)

    def _refresh(self, change: Change) -> None:
        if change.topics & Topic.DECISIONS:
            self._due.start(0)
        elif change.topics & (Topic.DERIVED | Topic.RECORDINGS) and not self._due.isActive():
            self._due.start(_CHANGES_MS)

    def _search(self) -> None:
        find = partial(self._finding.find, self.sequence.text(), self.confirmed_only.isChecked())
        self._context.threads.run(find, self._take, self._refuse, replaces="find")

    def _take(self, matches: Matches | None) -> None:
        before, pattern = self.list.matches, matches.pattern if matches is not None else ()
        if before is None or before.pattern != pattern:
            self.list.current = 0
            self.position.clear()
            self.position.addItems([f"{place}: {name or 'any'}" for place, name in enumerate(pattern, 1)])
            self.position.setCurrentIndex(len(pattern) - 1)
        self.list.matches = matches
        self.list.set_count(len(matches or ()))
        self._go_to(max(min(self.list.current, self.list.count - 1), 0))

    def _refuse(self, error: OrtolanError) -> None:
        self._take(None)
        self.summary.setText(str(error))
        set_role(self.summary, "alarm")

    def _go_to(self, match: int) -> None:
        self.list.current = match
        self.list.reveal(match)
        if self.list.matches:
            self._seen.add(self.list.matches.place(match))
        self._describe()
        if not (matches := self.list.matches):
            self.excerpt.clear()
            return
        workspace, (recording, span) = self._context.workspace, matches.place(match)
        self._context.attempt(
            lambda: self.excerpt.present(workspace.sound(recording), span, workspace.syllables(recording))
        )

    def _open_in_label(self) -> None:
        if self.list.matches:
            self._context.show_in_label(self.list.matches.at(self.list.position).place(self.list.current))

    def _describe(self) -> None:
        matches, new = self.list.matches, self.new_label.text().strip()
        self.list.position, self.list.new_label = max(self.position.currentIndex(), 0), new
        self.list.redraw()
        set_role(self.summary, "muted")
        for each in (self.previous, self.next, self.show_button, self.position):
            each.setEnabled(bool(matches))
        count = unseen = 0
        if matches:
            targets = matches.at(self.list.position)
            recordings = counted(len(set(targets.recordings.tolist())), "recording")
            self.summary.setText(f"Match {self.list.current + 1:,} of {len(matches):,}, in {recordings}")
            names = targets.vocabulary.names
            changing = (targets.rows["label"] != (names.index(new) if new in names else -1)) & bool(new)
            covered = matches.covered(self.list.position, self._seen)
            count, unseen = int((changing & covered).sum()), int((changing & ~covered).sum())
        elif matches is not None and matches.pattern:
            self.summary.setText(
                "No match. Try a shorter sequence" + ", or include proposals" * matches.confirmed_only + "."
            )
        else:
            self.summary.setText(_HOW)
        self.relabel_button.setEnabled(
            bool(count) and not (self._due.isActive() and self._due.interval() == _TYPING_MS)
        )
        left = f" {counted(unseen, 'proposal')} that you have not looked at will stay." * bool(unseen)
        self.preview.setText(f"{counted(count, 'label')} will be confirmed as {new}.{left}" if count else self._outcome)

    def _relabel(self) -> None:
        if matches := self.list.matches:
            new = self.list.new_label
            self.relabel_button.setEnabled(False)
            relabel = partial(self._finding.relabel, matches, self.list.position, new, set(self._seen))
            self._context.threads.run(relabel, partial(self._relabelled, new))

    def _relabelled(self, new: str, count: int) -> None:
        told = f"{counted(count, 'label')} changed to {new}."
        self._context.say(f"{told} {native('Ctrl+Z')} undoes it.")
        if isValid(self):
            self._outcome = f"{told} Edit > Undo, in the main window, takes that back."
            self._describe()
