"""Commands as data. The tables give the menus, the shortcuts and `docs/reference/keys.md`."""

from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from ortolan.gui import theme
from ortolan.gui.keyboard import key_names, shortcuts
from ortolan.gui.widgets import tooltip

MENUS = ("File", "Edit", "Recording", "Tiers", "Go", "Play", "View", "Tools", "Learn", "Help")
_MAC_MENU_ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}
"""Left to guess from the text, Qt would take "Options of the method" for the application's Preferences."""


class Action(NamedTuple):
    name: str
    menu: str
    """One of `MENUS`, then optionally a slash and a group. Groups are set apart by a line, in order of their names."""
    text: str
    keys: tuple[str, ...] = ()
    """In Qt's portable spelling; `keyboard` gives a Mac its own. Never a bare letter or digit: those are labels."""
    help: str = ""
    icon: str = ""
    checkable: bool = False


class Gesture(NamedTuple):
    """An input that is no shortcut, described for the sheet of keys."""

    input: str
    meaning: str


WINDOW_ACTIONS = (
    Action("open", "File/1", "Open folder…", ("Ctrl+O",), "Open a folder of recordings"),
    Action("recent", "File/1", "Open recent"),
    Action("restore", "File/7", "Restore…", help="Go back to a backup of the project"),
    Action("close", "File/9", "Close project", ("Ctrl+W",)),
    Action("quit", "File/9", "Quit", ("Ctrl+Q",)),
    Action("dark", "View/9", "Dark theme", ("Ctrl+Shift+T",), "Switch between light and dark", checkable=True),
    Action("keys", "Help/1", "Keys and gestures", ("F1",)),
    Action("guide", "Help/1", "Guide", ("Shift+F1",), "The manual"),
    Action("log", "Help/9", "Open the log folder"),
    Action("about", "Help/9", "About Ortolan"),
)

PROJECT_ACTIONS = (
    Action("rescan", "File/2", "Look for new files", ("F5",), "Look through the folder again"),
    Action("watch", "File/2", "Watch the folder", help="Label new recordings as they arrive", checkable=True),
    Action("problems", "File/2", "Files with problems…"),
    Action("individuals", "File/2", "Sub-folders are individuals", checkable=True),
    Action("import_labels", "File/5", "Import labels…", ("Ctrl+I",), "Import annotation files from anywhere"),
    Action("save_copy", "File/7", "Save a copy…", help="Write the project, without its audio, to another place"),
    Action(
        "merge_copy", "File/7", "Merge a copy…", help="Take in the work that was done in another copy of this project"
    ),
    Action("author", "File/8", "Your name…", help="The name that your decisions are stored under"),
    Action("export", "File/5", "Export…", ("Ctrl+E",), "Export labels", "export"),
    Action(
        "repertoire_sheet", "File/5", "Save a sheet of the repertoire…", help="A picture with examples of every type"
    ),
    Action("undo", "Edit/1", "Undo", ("Ctrl+Z",), "Undo, and return to where the edit was made", "undo"),
    Action("redo", "Edit/1", "Redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "Redo", "redo"),
    Action("find_sequence", "Edit/8", "Find a sequence…", ("Ctrl+Shift+F",), "Find labels in a row, and relabel them"),
    # Many keyboards have no bracket that can be pressed with Ctrl.
    Action(
        "slower", "Play/5", "Slower", ("Ctrl+[", "Ctrl+Shift+Down"), "Play more slowly, down to a tenth of the speed"
    ),
    Action("faster", "Play/5", "Faster", ("Ctrl+]", "Ctrl+Shift+Up"), "Play faster, up to the true speed"),
    Action("loop", "Play/5", "Loop", ("Ctrl+Shift+Space",), "Repeat what is played until you stop it", checkable=True),
    Action("heterodyne", "Play/5", "Heterodyne", ("Ctrl+Shift+H",), "Hear ultrasound in real time", checkable=True),
    Action("add_tier", "Tiers/1", "Add a tier…", help="Another layer of labels, with its own types and model"),
    Action("rename_tier", "Tiers/1", "Rename this tier…"),
    Action("hide_tier", "Tiers/1", "Hide this tier", checkable=True),
    Action("remove_tier", "Tiers/1", "Remove this tier…"),
    Action("next_tier", "Tiers/2", "Next tier", ("Ctrl+Down",)),
    Action("previous_tier", "Tiers/2", "Previous tier", ("Ctrl+Up",)),
    Action("cutoff", "Learn/5", "Confidence cut-off…", help="Leave out the proposals that are less sure than this"),
    Action("next_tab", "Go/9", "Next tab", ("Ctrl+Tab",)),
    Action("previous_tab", "Go/9", "Previous tab", ("Ctrl+Shift+Tab",)),
    Action("learn", "Learn/1", "Learn and label", ("Ctrl+L",), "Learn from your labels, and propose all the rest"),
    Action("next_song", "Learn/2", "Suggest a song to label", ("Ctrl+Shift+L",), "Open the song that teaches most"),
)


class Actions:
    """A table's `QAction`s. Their shortcuts work while `owner` is showing."""

    def __init__(self, owner: QWidget, table: Sequence[Action]) -> None:
        self.table = table
        self._actions: dict[str, QAction] = {}
        self._group = QActionGroup(owner)
        self._group.setExclusive(False)
        for row in table:
            action = self._actions[row.name] = QAction(row.text, owner, checkable=row.checkable)
            action.setShortcuts([QKeySequence(key) for key in shortcuts(row.keys)])
            action.setIconVisibleInMenu(False)
            action.setMenuRole(_MAC_MENU_ROLES.get(row.name, QAction.MenuRole.NoRole))
            keys = f"  ({key_names(row.keys)[0]})" if row.keys else ""
            action.setToolTip(tooltip((row.help or row.text) + keys))
            owner.addAction(self._group.addAction(action))
        self.recolour()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def bind(self, **handlers: Callable[[], Any]) -> None:
        for name, handler in handlers.items():
            self._actions[name].triggered.connect(lambda _=False, handler=handler: handler())

    def enable(self, **states: bool) -> None:
        for name, enabled in states.items():
            self._actions[name].setEnabled(enabled)

    def set_enabled(self, enabled: bool) -> None:
        """All of them, for a while. Each keeps what `enable` said of it."""
        self._group.setEnabled(enabled)

    def ignore_repeats(self, *names: str) -> None:
        """Held down, these keys would decide what nobody has seen."""
        for name in names:
            self._actions[name].setAutoRepeat(False)

    def recolour(self) -> None:
        for row in self.table:
            if row.icon:
                self._actions[row.name].setIcon(theme.icon(row.icon))


def fill_menu(menu: QMenu, title: str, sources: Sequence[Actions]) -> None:
    """Give a menu those of the actions that belong in it, and hide it if there are none."""
    menu.clear()
    rows = [(row.menu, each[row.name]) for each in sources for row in each.table if row.menu.split("/")[0] == title]
    for _, group in groupby(sorted(rows, key=itemgetter(0)), itemgetter(0)):
        menu.addSeparator()
        menu.addActions([action for _, action in group])
    menu.menuAction().setVisible(bool(rows))
