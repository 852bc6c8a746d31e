"""What the window remembers between runs: the theme, its size, recent folders, and how each was being looked at."""

import hashlib
import json
import os
from dataclasses import astuple
from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QSettings

from ortolan.gui.views.sound_image import DisplaySettings
from ortolan.io.places import user_folder

_MOST_RECENT = 8


class Preferences(QSettings):
    def __init__(self, parent: QObject) -> None:
        super().__init__(str(user_folder("config") / "window.ini"), QSettings.Format.IniFormat, parent)

    def text(self, key: str, default: str = "") -> str:
        return str(self.value(key, default))

    def state(self, key: str) -> QByteArray:
        """What a widget's `saveState` or `saveGeometry` gave; empty if there is none."""
        value = self.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def recent(self) -> list[Path]:
        return [Path(text) for place in range(_MOST_RECENT) if (text := self.text(f"recent/{place}"))]

    def add_recent(self, folder: Path) -> None:
        for place, each in enumerate(list(dict.fromkeys([folder, *self.recent()]))[:_MOST_RECENT]):
            self.setValue(f"recent/{place}", str(each))

    def last_recording(self, folder: Path) -> str:
        return self.text(_key(folder, "recording"))

    def set_last_recording(self, folder: Path, path: str) -> None:
        self.setValue(_key(folder, "recording"), path)

    def display(self, folder: Path) -> DisplaySettings:
        try:
            fft_size, band_hz, *rest = json.loads(self.text(_key(folder, "display")))
        except ValueError:
            return DisplaySettings()
        return DisplaySettings(fft_size, band_hz and tuple(band_hz), *rest)

    def set_display(self, folder: Path, display: DisplaySettings) -> None:
        self.setValue(_key(folder, "display"), json.dumps(astuple(display)))

    def switch(self, folder: Path, name: str) -> bool:
        return self.text(_key(folder, f"show/{name}")) == "yes"

    def set_switch(self, folder: Path, name: str, on: bool) -> None:
        self.setValue(_key(folder, f"show/{name}"), "yes" if on else "")

    def columns(self, folder: Path) -> list[str]:
        """The user's own columns, which the table of events shows even where they are empty."""
        return json.loads(self.text(_key(folder, "columns"), "[]"))

    def set_columns(self, folder: Path, names: list[str]) -> None:
        self.setValue(_key(folder, "columns"), json.dumps(list(dict.fromkeys(names))))


def _key(folder: Path, name: str) -> str:
    return f"project-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}/{name}"
