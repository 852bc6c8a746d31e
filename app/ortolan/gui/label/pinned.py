"""A second recording beside the open one, at the same zoom, to compare with."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QWidget

from ortolan.gui.context import Context
from ortolan.gui.label.navigator import Navigator
from ortolan.gui.views.lanes import Lanes
from ortolan.gui.views.timeline import GUTTER
from ortolan.gui.widgets import ElidedLabel, button, column, row


class PinnedRecording(QWidget):
    """It can be panned, zoomed and played, but not edited."""

    def __init__(self, context: Context, beside: Lanes, close: Callable[[], None]) -> None:
        super().__init__()
        self._beside, self.lanes = beside, Lanes(context)
        self.navigator = Navigator(context, self.lanes)
        self.name = ElidedLabel("strong", Qt.TextElideMode.ElideMiddle)
        buttons = button("Play", self.navigator.play, "link"), button("Close", close, "link")
        self.lanes.envelope.hide()
        self.lanes.strips.addStretch()
        foot = row(self.name, *buttons, margin=(GUTTER, 0, 0, 0), grow=self.name)
        self.setLayout(column(self.lanes, foot, spacing=0, grow=self.lanes))
        beside.spectrogram.installEventFilter(self)
        self.lanes.gestures.activated.connect(self.navigator.play)
        beside.timeline.changed.connect(self._follow)
        beside.picture.changed.connect(self._follow)

    def pin(self, navigator: Navigator) -> None:
        if recording := navigator.recording:
            self.name.setText(recording.name)
            self.navigator.show_view(recording.id, self._beside.timeline.span)
            self._follow()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._follow()
        return False

    def _follow(self) -> None:
        self.lanes.spectrogram.setMaximumHeight(self._beside.spectrogram.height())  # So that frequencies line up.
        timeline, width_s = self.lanes.timeline, self._beside.timeline.width_s
        if self.navigator.id is not None and abs(timeline.width_s - width_s) > 1e-9:
            timeline.show(sum(timeline.span) / 2 - width_s / 2, width_s)
        self.lanes.picture.set_display(self._beside.picture.display)
