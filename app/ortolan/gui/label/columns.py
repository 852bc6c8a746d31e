"""Adding columns of the user's own, and filling them in for the selection."""

from functools import partial

from PySide6.QtCore import QObject, QPoint

from ortolan.core.syllables import USER_COLUMNS
from ortolan.gui.actions import Actions
from ortolan.gui.context import Context
from ortolan.gui.keyboard import native
from ortolan.gui.label.editing import Editing
from ortolan.gui.label.event_table import BUILT_IN, LABEL, EventTable
from ortolan.gui.prompt import Prompt


class OwnColumns(QObject):
    def __init__(
        self, context: Context, table: EventTable, editing: Editing, prompt: Prompt, commands: Actions
    ) -> None:
        super().__init__(table)
        self._context, self._table, self._editing, self._prompt, self._commands = (
            context,
            table,
            editing,
            prompt,
            commands,
        )
        self._latest = ""
        table.edit_wanted.connect(self._ask_for_value)
        commands.bind(add_column=self._ask_for_name, fill_column=self._fill_latest)

    @property
    def _names(self) -> list[str]:
        return self._context.preferences.columns(self._context.workspace.folder)

    def _ask_for_name(self) -> None:
        self._commands["table"].setChecked(True)
        self._prompt.ask("Name of the new column, such as individual or quality", "", self._add)

    def _add(self, name: str) -> None:
        if name.casefold() in map(str.casefold, BUILT_IN):
            self._context.warn(f"The table has a column {name} already. Choose another name.")
        elif name:
            self._latest = name
            self._context.preferences.set_columns(self._context.workspace.folder, [*self._names, name])
            self._table.renew()
            self._context.say(
                f"Double-click a cell under {name} to fill it in, or press {native('F3')} for the selection."
            )

    def _fill_latest(self) -> None:
        if name := self._latest or next(reversed(self._names), ""):
            self._ask_for_value(name)
        else:
            self._ask_for_name()

    def _ask_for_value(self, name: str, near: QPoint | None = None) -> None:
        if name == LABEL:
            self._commands["name"].trigger()
        elif chosen := self._editing.chosen():
            self._latest, before = name, (chosen[0].extra or {}).get(USER_COLUMNS, {}).get(name, "")
            # From the table the user picks each row. By key they go through the events, so the selection advances.
            self._prompt.ask(name, str(before), partial(self._editing.set_column, name, advance=near is None), near)
