"""A form for a method's options, built from their description."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from ortolan.core.errors import OrtolanError
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.widgets import choice, label, tooltip
from ortolan.learn.labeller import Options
from ortolan.learn.options import Option

_UNSET = "Default"


class OptionsDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        described: Sequence[Option],
        values: Options,
        chosen: Callable[[Options], Any],
    ) -> None:
        super().__init__(parent, title, 500)
        self._described, self._chosen = described, chosen
        self.fields = {option.name: _field(option, values.get(option.name)) for option in described}
        self.problem = label(role="alarm", wrap=True)
        self.problem.hide()
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=5)
        for option in described:
            self.fields[option.name].setToolTip(tooltip(option.help))
            form.addRow(label(option.title), self.fields[option.name])
        self.add_main_button("Use these")
        hint = "None of these needs setting. Point at one to see what it does."
        self.lay_out(label(hint, "muted", wrap=True), form, self.problem)

    def accept(self) -> None:
        values: dict[str, Any] = {}
        for option in self._described:
            field = self.fields[option.name]
            value = field.currentData() if isinstance(field, QComboBox) else field.text().strip() or None
            try:
                values |= {} if value is None else {option.name: option.parse(value)}
            except OrtolanError as error:
                self.problem.setText(str(error).replace(f"The option {option.name}", option.title))
                self.problem.show()
                field.setFocus()
                return
        self._chosen(values)
        super().accept()


def _field(option: Option, value: Any) -> QComboBox | QLineEdit:
    choices = {True: "Yes", False: "No"} if option.kind is bool else option.choices
    if choices is None:
        parts = [] if value is None else value if isinstance(value, list) else [value]
        return QLineEdit("-".join(f"{part:.10g}" for part in parts), placeholderText=_UNSET)
    box = choice([_UNSET])
    for key, title in choices.items():
        box.addItem(title, key)
    box.setCurrentIndex(max(box.findData(value), 0))
    return box
