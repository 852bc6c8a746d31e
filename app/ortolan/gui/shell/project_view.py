"""An open project: its tabs, and the commands that belong to no one tab."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from ortolan.api.workspace import Workspace
from ortolan.core.edits import Change, Edit, Place, Topic
from ortolan.gui.actions import PROJECT_ACTIONS, Actions
from ortolan.gui.context import MOST_EDITED_AT_ONCE, Context
from ortolan.gui.dialogs.audited import unless_audited
from ortolan.gui.dialogs.export import ExportDialog
from ortolan.gui.dialogs.importing import pick_files
from ortolan.gui.dialogs.problems import ProblemsDialog
from ortolan.gui.pages import TABS, Page
from ortolan.gui.player import SPEEDS
from ortolan.gui.preferences import Preferences
from ortolan.gui.prompt import Prompt
from ortolan.gui.shell.banners import Banners
from ortolan.gui.shell.status_bar import StatusBar
from ortolan.gui.shell.status_updater import StatusUpdater
from ortolan.gui.shell.subfolders_banner import SubfoldersBanner
from ortolan.gui.shell.tiers import TierCommands
from ortolan.gui.shell.tools import Tools
from ortolan.gui.widgets import STRETCH, action_button, column, menu_text, row, tool_button
from ortolan.project import settings

_LABEL_TAB = 0


class ProjectView(QWidget):
    page_changed = Signal()

    def __init__(self, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__()
        self.context = context = Context(self, workspace, preferences)
        """That of the tier on show."""
        self.commands = commands = Actions(self, PROJECT_ACTIONS)
        self.status, self.banners = StatusBar(), Banners(context)
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._stack = QStackedWidget()
        self._pages: dict[tuple[int, int], Page] = {}
        """By tier and tab."""
        self._missed: dict[tuple[int, int], Topic] = {}
        self._wanted_path = ""
        self._status_updater = StatusUpdater(context, self.status)
        for tab in TABS:
            self.tabs.addTab(tab.title)
        self.learn_button, self.export_button = (
            action_button(commands["learn"], "primary"),
            action_button(commands["export"]),
        )
        self.prompt = Prompt(self)
        self.tiers = TierCommands(self, lambda: self.context, commands, self.prompt)
        history = row(tool_button(commands["undo"]), tool_button(commands["redo"]), spacing=0)
        self.top = row(
            self.tabs,
            12,
            self.tiers.chooser,
            STRETCH,
            history,
            4,
            self.export_button,
            self.learn_button,
            margin=(8, 0, 8, 6),
        )
        self._stack.setContentsMargins(8, 0, 8, 0)
        self.subfolders = SubfoldersBanner(context)
        self.setLayout(column(self.top, self.banners, self.subfolders, self._stack, self.status, spacing=0))
        commands.bind(learn=self._learn, export=lambda: ExportDialog(self, self.context).open(), rescan=workspace.start)
        commands.bind(undo=partial(self._step, "Undone"), redo=partial(self._step, "Redone"), watch=self._set_watching)
        commands.bind(problems=lambda: ProblemsDialog(self, context).open(), individuals=self._set_individuals)
        commands.bind(import_labels=lambda: pick_files(self, self.context), save_copy=self.banners.save_copy)
        commands.bind(slower=lambda: self._change_speed(1), faster=lambda: self._change_speed(-1))
        commands.bind(loop=self._set_loop, heterodyne=self._set_heterodyne)
        commands.bind(next_tab=lambda: self._turn(1), previous_tab=lambda: self._turn(-1))
        Tools(self, lambda: self.context, commands, self.prompt)
        context.player.speed_changed.connect(lambda: commands["heterodyne"].setChecked(context.player.heterodyne))
        context.tier_wanted.connect(self.show_tier)
        context.busy_changed.connect(self._hold)
        self.tabs.currentChanged.connect(self._show_page)
        self.status.show_problems.connect(commands["problems"].trigger)
        context.changed.connect(self._refresh)
        context.place_wanted.connect(self._show_place)
        context.tab_wanted.connect(self.open_tab)

    @property
    def page(self) -> Page:
        return self._pages[self.context.tier, self.tabs.currentIndex()]

    def start(self, path: Path) -> None:
        """Scan the folder, and show `path` if it is, or holds, a recording."""
        self.context.workspace.start()
        self._show_page(_LABEL_TAB)
        self._want(path)

    def show_path(self, path: Path) -> None:
        self._want(path)
        if self._wanted_path:
            self.context.workspace.start()

    def open_tab(self, title: str) -> None:
        self.tabs.setCurrentIndex([tab.title for tab in TABS].index(title))

    def show_tier(self, tier: int, place: Place | None = None) -> None:
        if tier != self.context.tier:
            self.context.changed.disconnect(self._refresh)
            self._missed = dict.fromkeys(self._pages, ~Topic(0))
            self.context = self.context.on_tier(tier)
            self.context.changed.connect(self._refresh)
            self._status_updater.follow(self.context)
            self.banners.follow(self.context)
            self._show_page(self.tabs.currentIndex())
            self.tiers.renew()
        self.page.setFocus()
        if place:
            self._show_place(place)

    def active_commands(self) -> list[Actions]:
        return [self.commands, *([self.page.commands] if self._pages else [])]

    def recolour(self) -> None:
        for commands in (self.commands, *(page.commands for page in self._pages.values())):
            commands.recolour()

    def close_project(self) -> None:
        """Raises `OrtolanError` if edits could not be written."""
        self.hide()
        for page in self._pages.values():
            page.leave()
        self.context.main.close()

    def _show_page(self, index: int) -> None:
        self.context.player.stop()
        if (key := (self.context.tier, index)) not in self._pages:
            self._pages[key], self._missed[key] = TABS[index].build(self.context), ~Topic(0)
            self.page.next_step_changed.connect(self._advise)
            self._stack.addWidget(self.page)
        self._stack.setCurrentWidget(self.page)
        self.setFocusProxy(self.page)
        self.page.setFocus()
        if missed := self._missed.pop(key, None):
            self.page.refresh(Change(missed, None))
        self._advise()
        self.page_changed.emit()

    def _refresh(self, change: Change) -> None:
        for key, page in self._pages.items():
            if page is self.page:
                page.refresh(change)
            else:
                self._missed[key] = self._missed.get(key, Topic(0)) | change.topics
        project = self.context.workspace.project
        if change.topics & Topic.SAVING:
            # They stay enabled: this runs a moment after an edit, and a quick Ctrl+Z must not be lost.
            self.commands["undo"].setText(menu_text(f"Undo {project.undo_title or ''}".strip()))
            self.commands["redo"].setText(menu_text(f"Redo {project.redo_title or ''}".strip()))
        if change.topics & Topic.SETTINGS:
            self.commands["individuals"].setChecked(bool(project.setting(settings.INDIVIDUALS_DEPTH)))
            self.commands["watch"].setChecked(self.context.workspace.watching.on)
        if self._wanted_path and change.topics & (Topic.RECORDINGS | Topic.ACTIVITY):
            self._show_wanted()

    def _advise(self) -> None:
        self._status_updater.set_advice(self.page.next_step())

    def _want(self, path: Path) -> None:
        folder = self.context.workspace.folder
        self._wanted_path = "" if path == folder else path.relative_to(folder).as_posix()
        if self._wanted_path:
            self._show_wanted(scan_to_come=True)

    def _show_wanted(self, scan_to_come: bool = False) -> None:
        workspace, wanted = self.context.workspace, self._wanted_path
        found = next((one for one in workspace.recordings() if f"{one.path}/".startswith(f"{wanted}/")), None)
        if found or not (scan_to_come or workspace.activities.current):
            self._wanted_path = ""
        if found:
            self._show_place(Place(found.id, (0.0, 0.0)))
        elif not self._wanted_path and "batch" in Path(wanted).name.casefold():
            self.tabs.setCurrentIndex(_LABEL_TAB)
            self.context.batch_wanted.emit(workspace.folder / wanted)

    def _show_place(self, place: Place) -> None:
        self.tabs.setCurrentIndex(_LABEL_TAB)
        self.page.return_to(place)

    def _step(self, verb: str) -> None:
        workspace, undoing = self.context.workspace, verb == "Undone"
        step, size = (
            (workspace.undo, workspace.project.undo_size) if undoing else (workspace.redo, workspace.project.redo_size)
        )
        if size > MOST_EDITED_AT_ONCE:
            self.context.exclusively("Undoing…" if undoing else "Redoing…", step, partial(self._returned, verb))
        else:
            self._returned(verb, step())

    def _returned(self, verb: str, edit: Edit | None) -> None:
        if edit is None:
            self.status.say(f"There is nothing more to be {verb.lower()}.")
            return
        self.status.say(f"{verb}: {edit.title}")
        if edit.place and edit.tier in (each.id for each in self.context.workspace.tiers.all()):
            self.show_tier(edit.tier)
            if not self.page.return_to(edit.place):
                self._show_place(edit.place)

    def _hold(self, busy: bool) -> None:
        self.setEnabled(not busy)
        self.commands.set_enabled(not busy)
        self.page.commands.set_enabled(not busy)
        if not busy:
            self.page.setFocus()

    def _set_loop(self) -> None:
        self.context.player.loop = on = self.commands["loop"].isChecked()
        self.status.say("Space now plays over and over, until you press it again." if on else "Space plays once.")

    def _set_heterodyne(self) -> None:
        on = self.commands["heterodyne"].isChecked()
        self.context.player.set_speed(1.0 if on else None, on)
        self.status.say("Ultrasound now plays in real time, shifted down." if on else "Ultrasound now plays slowed.")

    def _learn(self) -> None:
        workspace = self.context.workspace
        unless_audited(self, workspace, lambda: self._status_updater.await_proposals(workspace.learning.start()))

    def _set_watching(self) -> None:
        self.context.workspace.watching.on = on = self.commands["watch"].isChecked()
        self.status.say("New recordings will be labelled as they arrive." if on else "The folder is no longer watched.")

    def _set_individuals(self) -> None:
        subfolders = self.commands["individuals"].isChecked()
        self.context.threads.run(lambda: self.context.workspace.edit.set_individuals(subfolders))

    def _change_speed(self, step: int) -> None:
        player = self.context.player
        player.set_speed(SPEEDS[min(max(SPEEDS.index(player.speed) + step, 0), len(SPEEDS) - 1)])
        self.status.say(f"Playing at {player.speed:g} × speed.")

    def _turn(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % self.tabs.count())
