"""Saying which types are song, introductory notes and calls."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QFormLayout, QScrollArea, QWidget

from ortolan.analysis.figures.canvas import fitted
from ortolan.core.songs import Role
from ortolan.gui.context import Context
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.widgets import choice, label, row

_ABOUT = "Calls and others make no song and no transition. Introductory notes are counted at the start of each song."


class RolesDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context, guesses: Mapping[str, Role]) -> None:
        super().__init__(parent, "Roles of the types", 440)
        self._context, self._guesses = context, guesses
        self._before, self.boxes = context.workspace.repertoire.roles(), {}
        form = QFormLayout(listing := QWidget(), horizontalSpacing=16, verticalSpacing=4)
        # Suggestions first, so that none is accepted unseen.
        for name in sorted(context.types.by_name, key=lambda name: name not in guesses):
            self.boxes[name] = box = choice(role.capitalize() for role in Role)
            box.setMinimumContentsLength(12)
            box.setCurrentIndex(list(Role).index(self._before.get(name) or guesses.get(name, Role.SONG)))
            hint = label("suggested" * (name in guesses), "doubt")
            (title := label(fitted(name, 160))).setMinimumHeight(box.sizeHint().height())
            form.addRow(title, row(box, hint, grow=hint))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll.setWidget(listing)
        scroll.setFixedHeight(min(listing.sizeHint().height() + 4, 480))
        self.use_button = self.add_main_button("Use these")
        self.lay_out(label(_ABOUT, "muted", wrap=True), scroll)

    def accept(self) -> None:
        """A suggestion that is turned down is stored as song, so that it is not made again."""
        roles = {name: list(Role)[box.currentIndex()] for name, box in self.boxes.items()}
        changed = {
            name: role
            for name, role in roles.items()
            if name in self._guesses or role != self._before.get(name, Role.SONG)
        }
        if self._context.attempt(partial(self._context.workspace.repertoire.set_roles, changed)):
            super().accept()
