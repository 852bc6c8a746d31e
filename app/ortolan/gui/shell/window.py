"""The main window: its menus, and opening and closing projects."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMenu, QStackedWidget

from ortolan import __version__
from ortolan.api.workspace import Workspace
from ortolan.core.errors import OrtolanError
from ortolan.features.demo import demo_folder
from ortolan.gui import theme
from ortolan.gui.actions import MENUS, WINDOW_ACTIONS, Actions, fill_menu
from ortolan.gui.dialogs.manual import ManualDialog
from ortolan.gui.dialogs.restore import RestoreDialog
from ortolan.gui.preferences import Preferences
from ortolan.gui.shell.crashes import log_file
from ortolan.gui.shell.project_view import ProjectView
from ortolan.gui.shell.welcome import Welcome
from ortolan.gui.widgets import ask, button, menu_text
from ortolan.gui.worker_thread import WorkerThreads
from ortolan.project.storage import backups
from ortolan.project.storage.location import HoldsProjects
from ortolan.project.storage.schema import PROJECT_FILE, DamagedProject

if TYPE_CHECKING:
    from ortolan.gui.colony.view import ColonyView

_FIRST_SIZE = QSize(1500, 860)


class MainWindow(QMainWindow):
    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.preferences = Preferences(self)
        theme.apply(self.preferences.text("theme", "system"))
        self.view: ProjectView | None = None
        self.colony: ColonyView | None = None
        """It stays behind the bird that is open."""
        self.welcome = Welcome()
        self.commands = Actions(self, WINDOW_ACTIONS)
        self._threads = WorkerThreads(self, threads=1)
        self._opening = False
        self._asked_for = Path()
        self._opened: Workspace | None = None
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        self.setCentralWidget(self._stack)
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._menus = {title: self.menuBar().addMenu(title) for title in MENUS}
        self._recent = QMenu(self)
        self.commands["recent"].setMenu(self._recent)
        self.commands["dark"].setChecked(theme.current().name == "dark")
        self.commands.bind(open=self._browse, close=self._ask_to_close_project, quit=self.close, dark=self._retheme)
        self.commands.bind(
            keys=lambda: ManualDialog(self, "reference/keys.md").show(), log=_open_log_folder, about=self._about
        )
        self.commands.bind(guide=lambda: ManualDialog(self, "README.md").show(), restore=self._restore)
        self.welcome.browse.connect(self._browse)
        self.welcome.demo.connect(self._open_demo)
        self.welcome.chosen.connect(self.open)
        if not self.restoreGeometry(self.preferences.state("geometry")):
            room = self.screen().availableSize()
            self.resize(_FIRST_SIZE.boundedTo(room))
            if room.width() < _FIRST_SIZE.width() or room.height() < _FIRST_SIZE.height():
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self._renew()
        if folder is not None:
            self.open(folder)

    def open(self, path: Path, combine: bool = False) -> None:
        """Open a folder, or the one that a file is in. The project that is open stays if that fails."""
        if self._opening:
            return
        path = path.absolute()
        if self.view:
            folder = self.view.context.workspace.folder
            if path.is_relative_to(folder):
                self.view.show_path(path)
                return
            if self._would_lose_edits():
                self.warn("Some edits are not saved yet, so this project stays open.")
                return
            if folder.is_relative_to(path):
                self.close_project()
        self._opening, self._asked_for = True, path
        self._say(f"Opening {path}…")
        self._threads.run(partial(self._load, path, combine), self._show_project, self._refuse)

    def close_project(self) -> None:
        if view := self.view:
            self.view = None
            self._stack.removeWidget(view)
            self._stack.setCurrentWidget(self.colony or self.welcome)
            self._renew()
            self.welcome.say("")
            try:
                view.close_project()
            except OrtolanError as error:
                self.warn(str(error))
            view.deleteLater()

    def warn(self, text: str) -> None:
        if self.view:
            self.view.status.warn(text)
        else:
            (self.colony or self.welcome).say(text, "alarm")

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._would_lose_edits():
            event.ignore()
            self._ask_to_close_project(then_quit=True)
            return
        self.preferences.setValue("geometry", self.saveGeometry())
        self.close_project()
        self._close_colony()
        self._threads.close()
        if self._opened:
            self._opened.close()
        self.preferences.sync()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        _accept_drop(event)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _accept_drop(event):
            self.open(path)

    def _load(self, path: Path, combine: bool) -> Path:
        try:
            path = path.resolve()
            self._opened = Workspace(path.parent if path.is_file() else path, combine=combine)
        except OSError as error:
            raise OrtolanError(f"{path}: {error.strerror or error}") from error
        except OrtolanError:
            raise
        except Exception:
            self._opening = False
            raise
        return path

    def _show_project(self, path: Path) -> None:
        workspace, self._opened, self._opening = self._opened, None, False
        assert workspace is not None
        self.close_project()
        self.view = ProjectView(workspace, self.preferences)
        self.view.page_changed.connect(self._fill_menus)
        self.view.subfolders.separate.connect(self._split)
        if self.colony and self.colony.folder in workspace.folder.parents:
            back = button(
                menu_text(f"← {self.colony.folder.name}"), self._ask_to_close_project, "link", "To the colony"
            )
            self.view.top.insertWidget(0, back)
        else:
            self._close_colony()
        self._stack.setCurrentIndex(self._stack.addWidget(self.view))
        self.preferences.add_recent(workspace.folder)
        self._renew()
        self.view.start(path)

    def _show_colony(self, folder: Path) -> None:
        from ortolan.gui.colony.view import ColonyView

        self.close_project()
        if not (self.colony and self.colony.folder == folder):
            self._close_colony()
            self.colony = ColonyView(folder)
            self.colony.open_wanted.connect(self.open)
            self._stack.setCurrentIndex(self._stack.addWidget(self.colony))
        self.colony.refresh()
        self.preferences.add_recent(folder)
        self._renew()

    def _close_colony(self) -> None:
        if colony := self.colony:
            self.colony = None
            self._stack.removeWidget(colony)
            colony.close_colony()
            colony.deleteLater()
            self._renew()

    def _split(self) -> None:
        def reopen(error: OrtolanError) -> None:
            self.open(folder)
            ask(self, "The birds could not be separated.", str(error), {})

        if self._would_lose_edits():
            self.warn("Some edits are not saved yet, so this project stays open.")
        elif self.view:
            folder = self.view.context.workspace.folder
            self.close_project()
            self._say("Giving each bird a project of its own…")
            from ortolan.api.colony import open_colony

            self._threads.run(partial(open_colony, folder, split=True), lambda _: self.open(folder), reopen)

    def _refuse(self, error: OrtolanError) -> None:
        self._opening = False
        if isinstance(error, HoldsProjects):
            self._say("")
            self._show_colony(Path(error.path))
        elif isinstance(error, DamagedProject) and Path(error.path).name == PROJECT_FILE:
            self.warn(str(error))
            self._offer_backups(Path(error.path), self._asked_for, str(error))
        else:
            self.warn(str(error))

    def _restore(self) -> None:
        if self.view:
            workspace = self.view.context.workspace
            self._offer_backups(workspace.project.store.path, workspace.folder)

    def _offer_backups(self, file: Path, folder: Path, damage: str = "") -> None:
        def restore(backup: Path) -> None:
            if self._would_lose_edits():
                self.warn("Some edits are not saved yet. Save a copy first.")
                return
            self.close_project()
            self._threads.run(partial(backups.restore, file, backup), lambda _: self.open(folder), self._refuse)

        self._threads.run(
            partial(backups.restorable, file), lambda found: RestoreDialog(self, found, restore, damage).open()
        )

    def _say(self, text: str) -> None:
        (self.view.status if self.view else self.colony or self.welcome).say(text)

    def _would_lose_edits(self) -> bool:
        status = self.view.context.workspace.save_status if self.view else None
        return bool(status and status.waiting and status.problem and not status.rescued)

    def _ask_to_close_project(self, then_quit: bool = False) -> None:
        def close() -> None:
            self.close_project() if self.view else self._close_colony()
            if then_quit:
                self.close()

        if self.view and self._would_lose_edits():
            problem = self.view.context.workspace.save_status.problem
            ask(self, "The latest edits are not saved.", problem, {"Close and lose them": close})
        else:
            close()

    def _renew(self) -> None:
        shown = self.view.context.workspace.folder if self.view else self.colony and self.colony.folder
        self.setWindowTitle(f"{shown.name} – Ortolan" if shown else "Ortolan")
        recent = self.preferences.recent()
        self.welcome.set_recent(recent)
        self._recent.clear()
        for folder in recent:
            self._recent.addAction(menu_text(str(folder)), partial(self.open, folder))
        self.commands.enable(close=bool(shown), restore=self.view is not None, recent=bool(recent))
        self._fill_menus()

    def _fill_menus(self) -> None:
        for title, menu in self._menus.items():
            fill_menu(menu, title, [self.commands, *(self.view.active_commands() if self.view else ())])

    def _browse(self) -> None:
        start = next((str(folder.parent) for folder in self.preferences.recent()), "")
        if folder := QFileDialog.getExistingDirectory(self, "Open a folder of recordings", start):
            self.open(Path(folder))

    def _open_demo(self) -> None:
        self._say("Making the demo’s songs…")
        self._threads.run(demo_folder, self.open, self._refuse)

    def _retheme(self) -> None:
        name = "dark" if self.commands["dark"].isChecked() else "light"
        self.preferences.setValue("theme", name)
        theme.apply(name)
        if self.view:
            self.view.recolour()

    def _about(self) -> None:
        about = "Label three songs, and check the proposals for all the rest.\nFree software, under the MIT licence."
        ask(self, f"Ortolan {__version__}", about, {})


def _accept_drop(event: QDropEvent) -> Path | None:
    if path := next((Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()), None):
        # Never the proposed action: after a move, a file manager deletes what was dragged.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
    return path


def _open_log_folder() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(log_file().parent))
