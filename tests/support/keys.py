"""The page of keys, from the tables of actions. `python -m tests.support.keys docs/reference/keys.md` renews it."""

import sys
from collections.abc import Iterable
from pathlib import Path

from ortolan.gui.actions import PROJECT_ACTIONS, WINDOW_ACTIONS, Action
from ortolan.gui.pages import TABS

_KEY_NAMES = {"Return": "Enter", "PgDown": "PageDown", "PgUp": "PageUp", "Del": "Delete", "Ins": "Insert"}

_INTRODUCTION = """\
# Keys and gestures

Bare letters and digits are labels, never commands. A text box gives the keys back on Enter or Esc.
On macOS, read Cmd for Ctrl. F1 shows this page in the window.
"""


def markdown() -> str:
    tabs = [_section(tab.title, [*tab.gestures(), *_rows(tab.actions())]) for tab in TABS]
    return "\n".join([_INTRODUCTION, *tabs, _section("Everywhere", _rows(PROJECT_ACTIONS + WINDOW_ACTIONS))])


def _rows(actions: Iterable[Action]) -> list[tuple[str, str]]:
    return [
        (" or ".join(dict.fromkeys(map(_spelled, action.keys))), action.help or action.text.rstrip("…"))
        for action in actions
        if action.keys
    ]


def _spelled(key: str) -> str:
    modifiers, plus, last = key.rpartition("+")
    return f"`{modifiers}{plus}{_KEY_NAMES.get(last, last)}`"


def _section(title: str, rows: Iterable[tuple[str, str]]) -> str:
    return f"## {title}\n\n| Input | Action |\n|---|---|\n" + "".join(f"| {keys} | {what} |\n" for keys, what in rows)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(markdown(), encoding="utf-8", newline="\n")
