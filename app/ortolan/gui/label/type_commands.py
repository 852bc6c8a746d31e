"""What can be done to a type from the repertoire panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QMenu

from ortolan.core.edits import Place
from ortolan.core.songs import Role
from ortolan.gui.context import MOST_EDITED_AT_ONCE, Context
from ortolan.gui.keyboard import native
from ortolan.gui.label.repertoire_panel import RepertoirePanel
from ortolan.gui.prompt import Prompt
from ortolan.gui.widgets import menu_text

_ROLES = {
    Role.SONG: "Song",
    Role.INTRODUCTORY: "Introductory note",
    Role.CALL: "Call: no part of a song",
    Role.OTHER: "Other: no part of a song",
}


class TypeCommands(QObject):
    def __init__(self, context: Context, panel: RepertoirePanel, prompt: Prompt, label: Callable[[str], None]) -> None:
        super().__init__(panel)
        self._context, self._panel, self._prompt, self._label = context, panel, prompt, label
        panel.list.pressed.connect(self._press)
        panel.list.double_clicked.connect(partial(self._press, twice=True))
        panel.list.menu_wanted.connect(self._show_menu)
        switch_zero = context.workspace.imports.set_zero_is_type
        panel.zero_switched.connect(lambda is_type: context.threads.run(partial(switch_zero, is_type)))

    def _press(self, row: int, point: QPoint, twice: bool = False) -> None:
        if (part := self._panel.list.part_at(point)) != "name" or twice:
            {"key": self._label, "example": self._play, "name": self._ask_for_name}[part](self._panel.list.names[row])

    def _show_menu(self, row: int, where: QPoint) -> None:
        menu, types, name = QMenu(self._panel), self._context.types, self._panel.list.names[row]
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Rename…", partial(self._ask_for_name, name))
        merge = menu.addMenu("Merge into")
        for other in types.by_name:
            if other != name:
                merge.addAction(menu_text(other), partial(self._rename, name, other))
        merge.setEnabled(len(types.by_name) > 1)
        menu.addAction("Change key…", partial(self._ask_for_key, name)).setEnabled(len(name) > 1)
        roles = menu.addMenu("Role")
        for role in Role:
            set_role = partial(self._context.workspace.repertoire.set_role, name, role)
            action = roles.addAction(_ROLES[role], partial(self._context.attempt, set_role))
            action.setCheckable(True)
            action.setChecked(role is types.by_name[name].role)
        if example := types.examples.get(name):
            menu.addSeparator()
            menu.addAction("Play the example", partial(self._play, name))
            place = Place(example.recording, example.span)
            menu.addAction("Show the example in its song", partial(self._context.show_in_label, place))
        menu.popup(where)

    def _play(self, name: str) -> None:
        if example := self._context.types.examples.get(name):
            self._context.player.play(example.sound, example.span)

    def _ask_for_name(self, name: str) -> None:
        question = f"Rename {name} everywhere. Another type’s name merges the two."
        self._prompt.ask(question, name, partial(self._rename, name), self._under(name))

    def _ask_for_key(self, name: str) -> None:
        def set_key(key: str) -> None:
            self._context.attempt(partial(self._context.workspace.repertoire.set_key, name, key))

        self._prompt.ask(f"The key for {name}", self._context.types.by_name[name].key, set_key, self._under(name))

    def _rename(self, old: str, new: str) -> None:
        if new and new != old:
            done = f"Merged {old} into {new}." if new in self._context.types.by_name else f"Renamed {old} to {new}."
            rename = partial(self._context.workspace.repertoire.rename, old, new)
            is_large = (known := self._context.types.by_name.get(old)) and known.confirmed > MOST_EDITED_AT_ONCE
            run = partial(self._context.exclusively, f"Renaming {old}…") if is_large else self._context.threads.run
            run(rename, lambda _: self._context.say(f"{done} {native('Ctrl+Z')} undoes it."))

    def _under(self, name: str) -> QPoint:
        rows = self._panel.list
        return rows.viewport().mapToGlobal(rows.rect_of(rows.names.index(name)).bottomLeft())
