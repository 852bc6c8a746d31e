"""The Review tab: it holds the queue, the audit and the comparison, and passes the keys to the one that shows."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar

from ortolan.core.edits import Change, Place, Topic
from ortolan.gui.actions import Action
from ortolan.gui.context import Context
from ortolan.gui.keyboard import native
from ortolan.gui.pages import Page
from ortolan.gui.prompt import FocusReturn, Prompt
from ortolan.gui.review.audit import AuditMode
from ortolan.gui.review.compare import CompareMode
from ortolan.gui.review.item_view import ItemView
from ortolan.gui.review.mode import Mode
from ortolan.gui.review.queue import QueueMode
from ortolan.gui.widgets import Panel, column, delayed, row

_SIDE_WIDTH = 290
_DRIFT_AFTER_MS = 1500


class ReviewPage(Page):
    def __init__(self, context: Context, table: Sequence[Action]) -> None:
        super().__init__(context, table)
        self.queue, self.audit, self.compare = QueueMode(context), AuditMode(context), CompareMode(context)
        self._modes = self.queue, self.audit, self.compare
        self.switch = QTabBar(drawBase=False)
        self.switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._sides, self._centres = QStackedWidget(), QStackedWidget()
        for title, mode in zip(("Queue", "Audit", "Compare"), self._modes, strict=True):
            self.switch.addTab(title)
            self._sides.addWidget(mode.side)
            self._centres.addWidget(mode)
            mode.advice_changed.connect(self.next_step_changed)
        side = Panel(column(self.switch, self._sides, margin=(10, 4, 10, 8), spacing=10))
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(side, Panel(column(self._centres, margin=1))))
        self.prompt = Prompt(self)
        FocusReturn(self, self.audit.wanted_width)
        FocusReturn(self, self.compare.sample_size)
        self._drift_due = delayed(self, self._look_for_drift, _DRIFT_AFTER_MS)
        self.switch.currentChanged.connect(self._switched)
        self.queue.audit_wanted.connect(self._turn)
        self.compare.settling_wanted.connect(self._settle)
        self.queue.filter.activated.connect(lambda: self.setFocus())
        self._bind()

    @property
    def mode(self) -> Mode:
        return self._modes[self.switch.currentIndex()]

    def refresh(self, change: Change) -> None:
        self.mode.refresh(change)
        if change.topics & Topic.DERIVED:
            self._drift_due.start()

    def typed(self, label: str) -> None:
        if self.mode.is_working:
            self.mode.label(label)

    def return_to(self, place: Place) -> bool:
        return self.mode.return_to(place)

    def next_step(self) -> str:
        return self.mode.advice

    def leave(self) -> None:
        self._drift_due.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():  # A key that is held down would answer items that nobody has seen.
            super().keyPressEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        for mode in self._modes:
            mode.item_view.follow_display()

    def _bind(self) -> None:
        def if_working(act: Callable[[ItemView], Any]) -> Callable[[], Any]:
            return lambda: self.mode.is_working and act(self.mode.item_view)

        self.commands.bind(
            accept=if_working(lambda _: self.mode.accept()),
            reject=if_working(lambda _: self.mode.reject()),
            name=if_working(lambda item_view: item_view.editing.ask_for_label(self.prompt, self.mode.label)),
            add=if_working(lambda item_view: item_view.editing.add_here()),
            split=if_working(lambda item_view: item_view.editing.split()),
            merge=if_working(lambda item_view: item_view.editing.merge()),
            next=if_working(lambda item_view: item_view.step(1)),
            previous=if_working(lambda item_view: item_view.step(-1)),
            zoom_in=if_working(lambda item_view: item_view.zoom(1)),
            zoom_out=if_working(lambda item_view: item_view.zoom(-1)),
            play=if_working(ItemView.play),
            play_view=if_working(lambda item_view: item_view.play(whole_view=True)),
            show=if_working(self._show_in_label),
            skip=lambda: self._step(self.queue.skip, 1),
            back=lambda: self._step(self.queue.back, -1),
            take_other=lambda: self.queue.take_other() if self.mode is self.queue else None,
            compare_file=lambda: self._in_compare(self.compare.pick_file),
            compare_folder=lambda: self._in_compare(self.compare.pick_folder),
            sample=lambda: self._in_compare(self.compare.pick_sample_folder),
            switch=self._turn,
        )
        self.commands.ignore_repeats("accept", "take_other", "reject", "play")

    def _in_compare(self, act: Callable[[], None]) -> None:
        self.switch.setCurrentIndex(self._modes.index(self.compare))
        act()

    def _settle(self) -> None:
        self.switch.setCurrentIndex(0)
        self.queue.show_first()

    def _step(self, in_queue: Callable[[], None], by: int) -> None:
        if self.mode is self.queue:
            in_queue()
        elif self.mode is self.compare:
            self.compare.step(by)
        else:
            self.context.say(native("An audit takes the stretches in the order of the draw. Ctrl+Z goes back."))

    def _show_in_label(self, item_view: ItemView) -> None:
        if item_view.shown:
            self.context.show_in_label(item_view.shown)

    def _turn(self) -> None:
        self.switch.setCurrentIndex(int(self.mode is self.queue))

    def _switched(self, index: int) -> None:
        self.context.player.stop()
        self.prompt.dismiss()
        self._sides.setCurrentIndex(index)
        self._centres.setCurrentIndex(index)
        self.mode.refresh(Change(~Topic(0), None))
        self.next_step_changed.emit()
        self.setFocus()

    def _look_for_drift(self) -> None:
        self.context.threads.run(self.context.workspace.watching.drift, replaces="drift")
