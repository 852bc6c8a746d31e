"""Choosing, adding, renaming, hiding and removing tiers. The chooser shows only once there are two."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from ortolan.core.edits import SYLLABLES, Change, Topic
from ortolan.gui.actions import Actions
from ortolan.gui.context import Context
from ortolan.gui.keyboard import native
from ortolan.gui.prompt import Prompt
from ortolan.gui.widgets import ask, choice


class TierCommands(QObject):
    def __init__(self, view: QWidget, current: Callable[[], Context], commands: Actions, prompt: Prompt) -> None:
        super().__init__(view)
        self._view, self._current, self._commands, self._prompt = view, current, commands, prompt
        self._main = main = current()
        self._tiers = main.workspace.tiers
        self.chooser = choice()
        self.chooser.setMinimumContentsLength(13)
        self.chooser.setToolTip("The tier that every tab works on")
        self.chooser.activated.connect(lambda: main.show_tier(self.chooser.currentData(), None))
        commands.bind(
            add_tier=self._ask_for_new,
            rename_tier=self._ask_for_name,
            hide_tier=self._hide,
            remove_tier=self._ask_to_remove,
        )
        commands.bind(next_tier=partial(self._turn, 1), previous_tier=partial(self._turn, -1))
        main.changed.connect(self._refresh)
        self.chooser.hide()

    def renew(self) -> None:
        tiers, own = {each.id: each for each in self._tiers.all()}, self._current().tier
        if own not in tiers:  # It was removed, or its making undone.
            self._main.show_tier(SYLLABLES, None)
            return
        texts = [f"Tier: {each.name}{' (hidden)' * each.hidden}" for each in tiers.values()]
        if texts != [self.chooser.itemText(place) for place in range(self.chooser.count())]:
            self.chooser.clear()
            for id_, text in zip(tiers, texts, strict=True):
                self.chooser.addItem(text, id_)
        self.chooser.setCurrentIndex(list(tiers).index(own))
        self.chooser.setVisible(several := len(tiers) > 1)
        self._commands["hide_tier"].setChecked(tiers[own].hidden)
        self._commands.enable(next_tier=several, previous_tier=several, hide_tier=several)
        self._commands.enable(remove_tier=own != SYLLABLES)

    @property
    def _name(self) -> str:
        return next(each.name for each in self._tiers.all() if each.id == self._current().tier)

    def _refresh(self, change: Change) -> None:
        if change.topics & Topic.SETTINGS:
            self.renew()

    def _ask_for_new(self) -> None:
        self._prompt.ask("Name of the new tier, such as calls or female", "", self._add)

    def _add(self, name: str) -> None:
        if name and self._main.attempt(partial(self._tiers.add, name)):
            self._main.show_tier(self._tiers.id_of(name), None)
            self._main.say(
                f"Every tab now works on the tier {name}. {native('Ctrl+Up')} and {native('Ctrl+Down')} switch tiers."
            )

    def _ask_for_name(self) -> None:
        rename = partial(self._tiers.rename, self._current().tier)
        self._prompt.ask(
            "Rename this tier", self._name, lambda name: name and self._main.attempt(partial(rename, name))
        )

    def _hide(self) -> None:
        hidden, name = self._commands["hide_tier"].isChecked(), self._name
        if self._main.attempt(partial(self._tiers.hide, self._current().tier, hidden)) and hidden:
            self._turn(1)
            self._main.say(f"The lane of {name} is hidden. The list at the top still has it.")

    def _ask_to_remove(self) -> None:
        name, remove = self._name, partial(self._tiers.remove, self._current().tier)
        told = f"Removed the tier {name}. {native('Ctrl+Z')} brings it back."
        answers = {
            "Remove": lambda: self._main.exclusively(f"Removing {name}…", remove, lambda _: self._main.say(told))
        }
        ask(
            self._view,
            f"Remove the tier {name}, with its labels in every recording?",
            native("Ctrl+Z brings it back until you close the project."),
            answers,
        )

    def _turn(self, step: int) -> None:
        own = self._current().tier
        ids = [each.id for each in self._tiers.all() if each.id == own or not each.hidden]
        self._main.show_tier(ids[(ids.index(own) + step) % len(ids)], None)
