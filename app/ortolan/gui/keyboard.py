"""What differs between the keyboards of the systems. Tables and hints are written for Windows and Linux."""

import re
import sys
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

IS_MAC = sys.platform == "darwin"

# In Qt's spelling, where on a Mac "Ctrl" is Command, "Meta" is Control, and "Backspace" is the key marked Delete.
_ON_MAC = {
    "Del": ("Backspace", "Del"),
    "Shift+Del": ("Shift+Backspace", "Shift+Del"),
    "Ctrl+Del": ("Ctrl+Backspace", "Ctrl+Del"),
    "Ctrl+Shift+Del": ("Ctrl+Shift+Backspace", "Ctrl+Shift+Del"),
    "Backspace": ("Left",),
    "Shift+Backspace": ("Shift+Left",),
    "Ctrl+Backspace": ("Alt+Backspace",),
    "Ins": ("Ctrl+N",),
    # The system has these for switching apps, minimising, and input sources.
    "Ctrl+Tab": ("Meta+Tab", "Ctrl+Alt+Right"),
    "Ctrl+Shift+Tab": ("Meta+Shift+Tab", "Ctrl+Alt+Left"),
    "Ctrl+M": ("Ctrl+Shift+N",),
    "Ctrl+Shift+Space": ("Ctrl+Alt+L",),
}
_NAMES = {"Return": "Enter", "PgDown": "PageDown", "PgUp": "PageUp", "Del": "Delete", "Ins": "Insert"}
_MAC_NAMES = {
    "Ctrl": "Cmd",
    "Alt": "Option",
    "Meta": "Control",
    "Enter": "Return",
    "Backspace": "Delete",
    "Del": "Delete",
    "PgDown": "Fn+Down",
    "PgUp": "Fn+Up",
    "Home": "Fn+Left",
    "End": "Fn+Right",
} | {f"F{number}": f"Fn+F{number}" for number in range(1, 13)}
_IN_QT = {name: key for key, name in _NAMES.items()}
KEY_IN_TEXT = re.compile(r"\b(?:Shift\+)?(?:Ctrl(?:\+\w+)*|Enter|Page(?:Up|Down)|Home|End|F\d)\b")
"""A key that a Mac calls something else."""


def shortcuts(keys: Iterable[str], mac: bool | None = None) -> list[str]:
    """An action's keys on this system, or on the one given, in Qt's spelling."""
    table = _ON_MAC if (IS_MAC if mac is None else mac) else {}
    return list(dict.fromkeys(each for key in keys for each in table.get(key, (key,))))


def key_names(keys: Iterable[str], mac: bool | None = None) -> list[str]:
    """The same, as they are printed on the keyboard."""
    names = _MAC_NAMES if (IS_MAC if mac is None else mac) else _NAMES
    return list(dict.fromkeys(_renamed(key, names) for key in shortcuts(keys, mac)))


def native(text: str, mac: bool | None = None) -> str:
    """A hint with its keys named for this system. Keep users' text out of it: a bird may be called F1."""
    return KEY_IN_TEXT.sub(lambda found: key_names([_renamed(found[0], _IN_QT)], mac)[0], text)


def typed_character(event: QKeyEvent) -> str:
    """The letter, digit or sign that a key gives; blank if it was pressed as a command."""
    modifier, text = Qt.KeyboardModifier, event.text()
    held = event.modifiers() & (modifier.ControlModifier | modifier.AltModifier | modifier.MetaModifier)
    # Many keyboards need Option or AltGr for signs, and Windows reports AltGr as Ctrl with Alt.
    for_signs = modifier.AltModifier if IS_MAC else modifier.ControlModifier | modifier.AltModifier
    is_character = len(text) == 1 and text.isprintable() and not text.isspace()
    return text if is_character and held in (modifier.NoModifier, for_signs) else ""


def _renamed(key: str, names: dict[str, str]) -> str:
    return "+".join(names.get(part, part) for part in key.split("+"))
