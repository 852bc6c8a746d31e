from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence

from ortolan.gui.actions import MENUS, PROJECT_ACTIONS, WINDOW_ACTIONS
from ortolan.gui.pages import TABS
from ortolan.io.places import resource
from tests.support import keys

every_tab = pytest.mark.parametrize("tab", TABS, ids=lambda tab: tab.title)


def active(tab):
    return [*WINDOW_ACTIONS, *PROJECT_ACTIONS, *tab.actions()]


def test_the_manual_has_the_current_keys():
    page = Path(__file__).resolve().parents[2] / "docs" / "reference" / "keys.md"
    assert page.read_text(encoding="utf-8") == keys.markdown(), (
        "run: python -m tests.support.keys docs/reference/keys.md"
    )


@every_tab
def test_no_key_does_two_things(tab):
    used = Counter(QKeySequence(key).toString() for action in active(tab) for key in action.keys)
    assert "" not in used
    assert [key for key, times in used.items() if times > 1] == []


@every_tab
def test_characters_are_never_commands(tab):
    for action in active(tab):
        for key in action.keys:
            combination = QKeySequence(key)[0]
            is_character = Qt.Key.Key_Space < combination.key() < Qt.Key.Key_Escape
            assert not is_character or combination.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier, key


@every_tab
def test_every_action_has_a_menu_and_its_icon(tab):
    for action in active(tab):
        assert action.menu.split("/")[0] in MENUS
        assert not action.icon or resource(f"icons/{action.icon}.svg").is_file()
