import ast
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from ortolan import gui
from ortolan.gui.actions import MENUS, PROJECT_ACTIONS, WINDOW_ACTIONS
from ortolan.gui.keyboard import KEY_IN_TEXT, key_names, native, shortcuts
from ortolan.gui.pages import TABS
from ortolan.io.places import resource
from tests.support import keys
from tests.support.labelling import labels, shown
from tests.support.songs import write_bird

RESERVED = {
    False: "Ctrl+Esc Ctrl+Shift+Esc Ctrl+Space Ctrl+Shift+0 F10 Shift+F10 Print",
    # From Apple's Human Interface Guidelines, Keyboards. Ctrl is Command, and Meta is Control.
    True: "Ctrl+Tab Ctrl+Shift+Tab Ctrl+Space Ctrl+Shift+Space Ctrl+Alt+Space Meta+Space Ctrl+H Ctrl+Alt+H Ctrl+M "
    "Ctrl+Alt+M Ctrl+` Ctrl+, Ctrl+. Ctrl+? Ctrl+Shift+Q Ctrl+Alt+D Ctrl+Alt+Esc Ctrl+Shift+3 Ctrl+Shift+4 "
    "Ctrl+Shift+5 Meta+Up Meta+Down Meta+Left Meta+Right Ctrl+F5 F11 F12",
}
on_a_mac = pytest.mark.parametrize("mac", [True])
every_tab = pytest.mark.parametrize("tab", TABS, ids=lambda tab: tab.title)


def active(tab):
    return [*WINDOW_ACTIONS, *PROJECT_ACTIONS, *tab.actions()]


def test_the_manual_has_the_current_keys():
    page = Path(__file__).resolve().parents[2] / "docs" / "reference" / "keys.md"
    assert page.read_text(encoding="utf-8") == keys.markdown(), (
        "run: python -m tests.support.keys docs/reference/keys.md"
    )


@every_tab
@pytest.mark.parametrize("mac", [False, True])
def test_no_key_does_two_things_or_is_the_systems(tab, mac):
    used = Counter(QKeySequence(key).toString() for action in active(tab) for key in shortcuts(action.keys, mac))
    assert "" not in used
    assert not used.keys() & {QKeySequence(key).toString() for key in RESERVED[mac].split()}
    assert mac or not any("Alt" in key or "Meta" in key for key in used)  # menus, AltGr and the Windows key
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


def test_hints_name_real_keys_and_are_worded_for_the_system():
    real = {name for tab in TABS for action in active(tab) for name in key_names(action.keys, mac=False)}
    for path in Path(gui.__file__).parent.rglob("*.py"):
        if path.name in ("actions.py", "keyboard.py"):
            continue
        functions = [
            each for each in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(each, ast.FunctionDef)
        ]
        nodes = [node for function in functions for node in ast.walk(function)]
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        calls = (node for node in nodes if isinstance(node, ast.Call))
        worded = {call.args[0] for call in calls if getattr(call.func, "id", "") in ("native", "QKeySequence")}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                for key in KEY_IN_TEXT.findall(str(node.value)):
                    assert node in worded and key in real | {"Ctrl", "Ctrl+drag", "Ctrl+click"}, (path, node.value)


def test_a_hint_names_the_key_that_a_mac_has_instead():
    hint = "Ctrl+Enter, Ctrl+M, Ctrl+Backspace, Ctrl+Delete, PageDown or Ctrl+drag."
    assert native(hint, mac=False) == hint
    assert native(hint, mac=True) == "Cmd+Return, Cmd+Shift+N, Option+Delete, Cmd+Delete, Fn+Down or Cmd+drag."


@pytest.fixture
def user(open_window, tmp_path):
    write_bird(tmp_path, labelled=0, unlabelled=1)
    return open_window(tmp_path)


@on_a_mac
def test_a_mac_laptop_does_what_the_manual_says(user):
    count = len(shown(user))
    user.press("Backspace")
    assert len(shown(user)) == count - 1
    user.type("ab")
    user.press("Left", "Alt+Backspace")
    assert labels(user)[:2] == ["a", ""]
    user.settle()
    assert "Cmd+Return" in user.status
    user.press("Ctrl+Shift+N", "Ctrl+Backspace", "Esc")
    assert not user.page.navigator.recording.excluded
    user.press("Ctrl+Backspace")
    user.settle()
    assert user.page.navigator.recording.excluded
    for tab in range(1, len(TABS)):
        user.press("Meta+Tab")
        assert user.view.tabs.currentIndex() == tab
    user.settle()
    widgets = user.window.findChildren(QWidget)
    texts = [each.toolTip() + (each.text() if isinstance(each, QLabel | QAbstractButton) else "") for each in widgets]
    assert any("Cmd+L" in text for text in texts)
    assert [text for text in texts if "Ctrl" in text or "Enter" in text] == []


@pytest.mark.parametrize(("mac", "for_signs"), [(False, "Ctrl+Alt"), (True, "Alt")])
def test_signs_that_need_altgr_or_option_are_labels(user, for_signs):
    for held, sign in {"Ctrl": "#", "Alt": "@", "Meta": "$", "Ctrl+Alt": "|"}.items():
        modifiers = QKeySequence(f"{held}+7")[0].keyboardModifiers()
        QApplication.sendEvent(user.page, QKeyEvent(QKeyEvent.Type.KeyPress, Qt.Key.Key_7, modifiers, sign))
    assert "".join(labels(user)) == {"Alt": "@", "Ctrl+Alt": "|"}[for_signs]
