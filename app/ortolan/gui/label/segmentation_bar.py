"""Threshold, minimum gap and minimum duration, under the envelope."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QWidget

from ortolan.dsp.envelope import Band
from ortolan.dsp.segmentation import Segmentation
from ortolan.gui.views.timeline import GUTTER, band_text
from ortolan.gui.widgets import STRETCH, button, label, number_box, row


class SegmentationBar(QWidget):
    edited = Signal()
    automatic = Signal()
    for_all = Signal()
    band_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.threshold = number_box(-200, 100, " dB")
        self.gap, self.duration = (number_box(0, 9999, " ms") for _ in range(2))
        choose = "Choose these settings from this recording’s background and song"
        apply = "Segment every recording like this. Your labels and bounds stay as they are"
        self.automatic_button = button("Automatic", self.automatic.emit, "link", choose)
        self.all_button = button("Use for all", self.for_all.emit, "link", apply)
        self._band_hz: Band | None = None
        self.band_button = button(
            "Band…", self.band_wanted.emit, "link", "The frequencies that the threshold listens to"
        )
        layout = row(GUTTER, spacing=5)
        for title, box, help in (
            ("Threshold", self.threshold, "Sound above this level makes a segment. You can also drag the line"),
            ("Min. gap", self.gap, "Shorter gaps are closed"),
            ("Min. duration", self.duration, "Shorter segments are dropped"),
        ):
            box.setToolTip(help)
            box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            box.setFixedWidth(self.fontMetrics().horizontalAdvance("-100.0 dB") + 20)
            box.valueChanged.connect(self.edited)
            name = label(title, "muted")
            name.setMinimumWidth(name.sizeHint().width() // 2)
            layout.addLayout(row(name, box, 6, spacing=5))
        layout.addLayout(row(STRETCH, self.band_button, self.automatic_button, self.all_button, spacing=2), 1)
        self.setLayout(layout)

    @property
    def settings(self) -> Segmentation:
        return Segmentation(
            self.threshold.value(), self.gap.value() / 1000, self.duration.value() / 1000, self._band_hz
        )

    def set_settings(self, settings: Segmentation) -> None:
        self._band_hz = settings.band_hz
        self.band_button.setText(band_text(settings.band_hz) if settings.band_hz else "Band…")
        values = settings.threshold_db, 1000 * settings.min_gap_s, 1000 * settings.min_duration_s
        with QSignalBlocker(self):
            for box, value in zip((self.threshold, self.gap, self.duration), values, strict=True):
                if box.value() != round(value, 1):
                    box.setValue(value)
