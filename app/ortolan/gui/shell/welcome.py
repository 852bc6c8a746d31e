"""What the window shows until a folder is open."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy, QWidget

from ortolan.gui import theme
from ortolan.gui.widgets import STRETCH, ElidedLabel, Panel, button, column, label, menu_text, row, set_role

_STEPS = (
    ("1  Open a folder", "WAV, FLAC or .cbin, as it is. Labels that you already have appear."),
    ("2  Label three songs", "One key for each syllable. There is nothing to set up or save."),
    ("3  Learn and label", "Get proposals for all the rest, check the doubtful ones, export."),
)
_WIDTH = 660
_RECENT_SHOWN = 5


class Welcome(QWidget):
    browse = Signal()
    demo = Signal()
    chosen = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(theme.application_icon().pixmap(76, 76))
        tagline = label("Label three songs, and check the proposals for all the rest.", "muted")
        steps = [
            Panel(column(label(title, "strong"), label(text, "muted", wrap=True), STRETCH, margin=14))
            for title, text in _STEPS
        ]
        self._status = label(wrap=True, align=Qt.AlignmentFlag.AlignTop)
        self._status.setMinimumHeight(2 * self.fontMetrics().height())
        self._heading = label("Recent", "heading")
        self._recent = column(spacing=2)
        self.open_button = button("Open a folder of recordings…", self.browse.emit, "primary")
        self.open_button.setMinimumHeight(36)
        self.demo_button = button("Try it on a demo bird", self.demo.emit, "link")
        drop = label("or drop one on this window", "muted")
        content = QWidget()
        content.setFixedWidth(_WIDTH)
        content.setLayout(
            column(
                row(logo, column(STRETCH, label("Ortolan", "hero"), tagline, STRETCH, spacing=0), STRETCH, spacing=16),
                18,
                row(*steps, spacing=10),
                18,
                row(self.open_button, drop, STRETCH, self.demo_button, spacing=12),
                4,
                self._status,
                self._heading,
                self._recent,
            )
        )
        self.setLayout(column(STRETCH, row(STRETCH, content, STRETCH), STRETCH))

    def say(self, text: str, role: str = "muted") -> None:
        self._status.setText(text)
        set_role(self._status, role)

    def set_recent(self, folders: Sequence[Path]) -> None:
        while (item := self._recent.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        self._heading.setVisible(bool(folders))
        for folder in folders[:_RECENT_SHOWN]:
            place, line = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle), QWidget()
            place.setText(str(folder.parent))
            line.setLayout(row(self._link(folder), place))
            self._recent.addWidget(line)

    def _link(self, folder: Path) -> QPushButton:
        link = button(menu_text(folder.name or str(folder)), lambda: self.chosen.emit(folder), "link")
        link.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        return link
