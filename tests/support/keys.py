"""The page of keys, from the tables of actions. `python -m tests.support.keys docs/reference/keys.md` renews it."""

import sys
from collections.abc import Iterable
from pathlib import Path

from ortolan.gui.actions import PROJECT_ACTIONS, WINDOW_ACTIONS, Action, Gesture
from ortolan.gui.keyboard import key_names, native
from ortolan.gui.pages import TABS

_INTRODUCTION = """\
# Keys and gestures

Bare letters, digits and signs are labels, never commands. That includes signs typed with AltGr or Option. For one that
takes two strokes, such as an accented letter, press F2 first. A text box gives the keys back on Enter or Esc.
F1 shows this page in the window.

The Mac column is for a laptop. On a full-size keyboard, Page Up, Page Down, Home and End need no Fn, and both Delete
keys do the same.
"""
_HEADER = "| Action | Windows and Linux | Mac |\n|---|---|---|\n"


def markdown() -> str:
    tabs = [_section(tab.title, tab.gestures(), tab.actions()) for tab in TABS]
    return "\n".join([_INTRODUCTION, *tabs, _section("Everywhere", (), PROJECT_ACTIONS + WINDOW_ACTIONS)])


def _section(title: str, gestures: Iterable[Gesture], actions: Iterable[Action]) -> str:
    rows = [(each.meaning, *(native(each.input, mac) for mac in (False, True))) for each in gestures]
    for each in actions:
        if each.keys:
            keys = (" or ".join(f"`{name}`" for name in key_names(each.keys, mac)) for mac in (False, True))
            rows.append((each.help or each.text.rstrip("…"), *keys))
    return f"## {title}\n\n{_HEADER}" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(markdown(), encoding="utf-8", newline="\n")
