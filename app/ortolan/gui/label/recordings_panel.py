"""Finding, filtering and sorting the recordings."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, takewhile
from typing import Any

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from ortolan.api.workspace import Workspace
from ortolan.core.wording import counted
from ortolan.gui import theme
from ortolan.gui.label.recording_list import Heading, RecordingList, day_text
from ortolan.gui.widgets import ElidedLabel, Panel, choice, column, menu_button, row, set_choices
from ortolan.gui.worker_thread import WorkerThreads
from ortolan.io.audio.recording_time import TimeSource
from ortolan.project.recordings import Recording
from ortolan.project.storage.authorship import authors, recordings_by
from ortolan.project.views import Status, Summary

_STATUS_ORDER = list(Status)
_FILTERS: dict[str, Callable[[Recording, Summary], bool] | None] = {
    "Any status": None,
    "To check": lambda _, summary: summary.doubts > 0,
    "Not done": lambda recording, summary: recording.usable and summary.status is not Status.DONE,
    "Not labelled": lambda _, summary: summary.status is Status.NEW,
    "Partly checked": lambda _, summary: summary.status is Status.STARTED,
    "Proposed": lambda _, summary: summary.status is Status.PROPOSED,
    "Done": lambda _, summary: summary.status is Status.DONE,
    "No song": lambda _, summary: summary.songless,
    "With a note": lambda recording, _: bool(recording.note),
    "Excluded": lambda recording, _: recording.excluded,
    "Unreadable": lambda recording, _: bool(recording.problem),
    "Dated by its file": lambda recording, _: recording.info.time_source is TimeSource.FILE_DATE,
    "A copy of another": lambda recording, _: recording.copy_of is not None,
}
_ORDERS: dict[str, Callable[[Recording, Summary | None], Any] | None] = {
    "By individual and day": None,
    "Newest first": lambda recording, _: recording.info.time.max - recording.info.time,
    "By name": lambda recording, _: recording.path.casefold(),
    "By status": lambda _, summary: _STATUS_ORDER.index(summary.status) if summary else 0,
    "Most to check first": lambda _, summary: -summary.doubts if summary else 0,
    "Longest first": lambda recording, _: -recording.info.duration_s,
}
_BY_DAY = ("By individual and day", "Newest first")
_MOST_TAG_VALUES = 300


class RecordingsPanel(Panel):
    chosen = Signal(int)
    menu_wanted = Signal(QPoint)

    def __init__(self, workspace: Workspace, threads: WorkerThreads) -> None:
        super().__init__()
        self._workspace, self._threads = workspace, threads
        self._by_author: set[int] | None = None
        self._fetch, self._summary = workspace.recordings, workspace.views.known_summary
        self._recordings: Sequence[Recording] = ()
        self._order = _BY_DAY[0]
        self._batch: Sequence[int] | None = None
        self.listed: list[int] = []
        """The ids that pass the filters, in the order shown."""
        self.list = RecordingList(workspace.recording, self._summary)
        self.search = QLineEdit(placeholderText="Find a recording", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.status, self.day, self.individual = choice(_FILTERS), choice(), choice()
        self.tag, self.author = choice(), choice()
        self.sort = self._sort_button()
        self._total = ElidedLabel("muted")
        self._total.setContentsMargins(6, 0, 0, 0)
        filters, rare = row(self.status, self.day, spacing=4), (self.individual, self.tag, self.author)
        parts = row(self.search, self.sort, spacing=2), filters, *rare, self.list, self._total
        self._parts = column(*parts, margin=7, spacing=4)
        self.setLayout(self._parts)
        self.setMinimumWidth(170)
        for box in rare:
            box.hide()
        self.search.textChanged.connect(self._refilter)
        self.search.returnPressed.connect(self._open_first)
        for box in (self.status, self.day, self.individual, self.tag):
            box.activated.connect(self._refilter)
        self.author.activated.connect(self._filter_by_author)
        self.list.pressed.connect(self._press)
        self.list.menu_wanted.connect(self._want_menu)

    @property
    def follows_summaries(self) -> bool:
        """Whether new proposals can change which recordings are listed, or their order."""
        return self.status.currentIndex() > 0 or self._order in ("By status", "Most to check first")

    def renew(self, keep_current: bool = True) -> None:
        """The current recording can stay though it has ceased to match, so that the user keeps their place."""
        self._recordings = recordings = self._fetch()
        days = sorted(day.isoformat() for day in {each.info.time.date() for each in recordings})
        individuals = sorted({each.individual for each in recordings} - {""})
        set_choices(self.day, {"": "Any day"} | {day: day_text(day) for day in days})
        set_choices(self.individual, {"": "Any individual"} | {name: name for name in individuals})
        self.individual.setVisible(len(individuals) > 1)
        tags = {"": "Any tag"}
        for name, values in self._workspace.metadata.tags().items():
            tags |= {f"{name}\0{value}": f"{name}: {value}" for value in values[:_MOST_TAG_VALUES]}
            tags[f"{name}\0"] = f"No {name}"
        set_choices(self.tag, tags)
        self.tag.setVisible(len(tags) > 1)
        self._relist(keep_current)

    def renew_authors(self) -> None:
        self._threads.run(partial(authors, self._workspace.project.store), self._offer_authors)

    def scopes(self) -> dict[str, list[int]]:
        """What a command can be for, narrowest first, by how the user knows them."""
        current, everything = self.list.current, [each.id for each in self._fetch()]
        selected = [id_ for id_ in self.listed if id_ in self.list.selected]
        scopes = {f"The {counted(len(selected), 'selected recording')}": selected}
        if not selected and current is not None:
            scopes = {"This recording": [current]}
        if len(self.listed) < len(everything):
            scopes[f"The {counted(len(self.listed), 'listed recording')}"] = self.listed
        scopes[f"All {counted(len(everything), 'recording')}"] = everything
        return {name: ids for name, ids in scopes.items() if ids}

    def set_current(self, recording: int | None) -> None:
        """Moving to a recording outside the selection ends the selection."""
        self.list.set_current(recording)
        if self.list.selected and recording not in self.list.selected:
            self._select(set())

    def add_notice(self, notice: QWidget) -> None:
        self._parts.insertWidget(self._parts.indexOf(self.list), notice)

    def set_batch(self, ids: Sequence[int] | None) -> None:
        """List only these, in their own order unless another is chosen, and open the first. None lists all again."""
        self._batch = ids
        self.renew(keep_current=False)
        if ids and self.listed:
            self.chosen.emit(self.listed[0])

    def neighbour(self, step: int) -> int | None:
        """The listed recording after or before the current one, even if that is not listed itself."""
        if self.list.current in self.listed:
            place = self.listed.index(self.list.current) + step
            return self.listed[place] if 0 <= place < len(self.listed) else None
        return self.listed[0 if step > 0 else -1] if self.listed else None

    def _relist(self, keep_current: bool) -> None:
        kept = self.list.current if keep_current and self.list.current in self.listed else None
        listed = self._filtered(kept)
        if order := _ORDERS[self._order]:
            listed.sort(key=lambda each: order(each, self._summary(each.id)))
        self.listed = [each.id for each in listed]
        rows: list[Heading | int] = []
        if self._order in _BY_DAY:
            for (individual, day), group in groupby(listed, lambda each: (each.individual, each.info.time.date())):
                ids = [each.id for each in group]
                rows += [Heading(" · ".join(filter(None, [individual, day_text(day.isoformat())])), len(ids)), *ids]
        self.list.empty_text = "No recording matches. Clear the search or the filters above." * bool(self._recordings)
        self.list.set_rows(rows or self.listed)
        self._select(self.list.selected.intersection(self.listed))

    def _select(self, ids: set[int]) -> None:
        self.list.select(ids)
        total, listed = counted(len(self._recordings), "recording"), len(self.listed)
        text = total if listed == len(self._recordings) else f"{listed:,} of {total}"
        self._total.setText(f"{len(ids):,} selected" if ids else text)

    def _offer_authors(self, names: list[str]) -> None:
        set_choices(self.author, {"": "Any author"} | {name: name for name in names})
        self.author.setVisible(len(names) > 1)

    def _filter_by_author(self) -> None:
        project, name = self._workspace.project, self.author.currentData()

        def show(ids: set[int] | None) -> None:
            self._by_author = ids
            self._refilter()

        self._threads.run(
            lambda: recordings_by(project.store, project.tier, name) if name else None,
            show,
            replaces=f"author {project.tier}",
        )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "sort"):
            self.sort.setIcon(theme.icon("filter"))
        super().changeEvent(event)

    def _filtered(self, kept: int | None) -> list[Recording]:
        text, wanted = self.search.text().strip().casefold(), _FILTERS[self.status.currentText()]
        day, individual = self.day.currentData(), self.individual.currentData()
        tag, _, value = (self.tag.currentData() or "").partition("\0")

        def matches(each: Recording) -> bool:
            if (tag and each.tags.get(tag, "") != value) or not (self._by_author is None or each.id in self._by_author):
                return False
            if (day and each.day != day) or (individual and each.individual != individual):
                return False
            if text and text not in each.path.casefold() and text not in each.note.casefold():
                return False
            return wanted is None or ((summary := self._summary(each.id)) is not None and wanted(each, summary))

        by_id = {each.id: each for each in self._recordings} if self._batch else {}
        among = [by_id[id_] for id_ in self._batch if id_ in by_id] if self._batch else self._recordings
        return [each for each in among if each.id == kept or matches(each)]

    def _sort_button(self) -> QToolButton:
        sort = menu_button("Sort")
        sort.setIcon(theme.icon("filter"))
        menu, group = sort.menu(), QActionGroup(sort)
        for order in _ORDERS:
            action = group.addAction(menu.addAction(order))
            action.setCheckable(True)
            action.setChecked(order == self._order)
        group.triggered.connect(self._sort_by)
        return sort

    def _sort_by(self, action: Any) -> None:
        self._order = action.text()
        self._refilter()

    def _refilter(self) -> None:
        self.renew(keep_current=False)
        self.list.verticalScrollBar().setValue(0)

    def _open_first(self) -> None:
        if self.listed and self.search.text():
            self.chosen.emit(self.listed[0])

    def _press(self, row: int) -> None:
        """Ctrl adds or takes away, Shift takes all from the current one, and a heading takes its recordings."""
        id_, current, held = self.list.rows[row], self.list.current, self.list.held
        adding = bool(held & Qt.KeyboardModifier.ControlModifier)
        if not isinstance(id_, int):
            self._select(self._under_heading(row) | (self.list.selected if adding else set()))
        elif held & Qt.KeyboardModifier.ShiftModifier and current in self.listed:
            first, last = sorted((self.listed.index(current), self.listed.index(id_)))
            self._select(set(self.listed[first : last + 1]))
        elif adding:
            self._select((self.list.selected or {each for each in self.listed if each == current}) ^ {id_})
        else:
            self._select(set())
            self.chosen.emit(id_)

    def _under_heading(self, row: int) -> set[int]:
        group = takewhile(lambda each: isinstance(each, int), self.list.rows[row + 1 :])
        return {each for each in group if isinstance(each, int)}

    def _want_menu(self, row: int, where: QPoint) -> None:
        if not isinstance(id_ := self.list.rows[row], int):
            self._select(self._under_heading(row))
            id_ = self.list.rows[row + 1]
        elif id_ not in self.list.selected:
            self._select(set())
        self.chosen.emit(id_)
        self.menu_wanted.emit(where)
