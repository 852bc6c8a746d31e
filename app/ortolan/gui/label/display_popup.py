"""Contrast, frequency range, FFT size and channel, in a pop-up that leaves the spectrogram in sight."""

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QSlider, QWidget

from ortolan.gui.views.sound_image import DisplaySettings, SoundImage
from ortolan.gui.widgets import STRETCH, Panel, button, choice, label, number_box, row

_FFT_SIZES = (64, 128, 256, 512, 1024, 2048, 4096)
_CONTRAST_REACH_DB = 30
_NARROWEST_KHZ = 0.5


class DisplayPopup(Panel):
    changed = Signal(object)
    channel_chosen = Signal(int, bool)
    """The channel, and whether it is for all recordings."""

    def __init__(self, parent: QWidget, picture: SoundImage) -> None:
        super().__init__(role="floating")
        self.setParent(parent, Qt.WindowType.Popup)
        self._picture = picture
        self._band_hz: tuple[float, float] | None = None
        self.floor, self.brightness = _slider("Hide more of the background noise"), _slider("Bring out quiet sounds")
        self.low, self.high = (number_box(0, 1000, " kHz", step=0.5) for _ in range(2))
        self.fft = choice(["Automatic", *map(str, _FFT_SIZES)])
        self.channel, self.grey = choice(), QCheckBox("Greyscale")
        self._all = button("Use for all", lambda: self.channel_chosen.emit(self.channel.currentIndex(), True), "link")
        form = QFormLayout(self)
        form.setContentsMargins(14, 14, 14, 10)
        form.setSpacing(9)
        form.addRow("Contrast", self.floor)
        form.addRow("Brightness", self.brightness)
        form.addRow("Frequencies", row(self.low, label("to", "muted"), self.high))
        form.addRow("FFT size", self.fft)
        form.addRow("", self.grey)
        form.addRow("Channel", row(self.channel, self._all))
        form.addRow(row(STRETCH, button("Reset to automatic", self._reset, "link")))
        for signal in (self.floor.valueChanged, self.brightness.valueChanged, self.fft.activated, self.grey.toggled):
            signal.connect(self._emit)
        self.low.valueChanged.connect(self._take_band)
        self.high.valueChanged.connect(self._take_band)
        self.channel.activated.connect(lambda channel: self.channel_chosen.emit(channel, False))

    def open_under(self, anchor: QWidget, channel: int, channels: int) -> None:
        self._fill(self._picture.display)
        self.channel.clear()
        self.channel.addItems([f"{number} of {channels}" for number in range(1, channels + 1)])
        self.channel.setCurrentIndex(channel)
        self.channel.setEnabled(channels > 1)
        self._all.setVisible(channels > 1)
        self.adjustSize()
        self.move(anchor.mapToGlobal(QPoint(anchor.width() - self.width(), anchor.height() + 2)))
        self.show()

    def _fill(self, display: DisplaySettings) -> None:
        self._band_hz = display.band_hz
        with QSignalBlocker(self):
            self.floor.setValue(round(display.floor_db))
            self.brightness.setValue(-round(display.ceiling_db))
            self.grey.setChecked(display.grey)
            self.fft.setCurrentText(str(display.fft_size or "Automatic"))
        for box, edge_hz in zip((self.low, self.high), self._picture.band_hz, strict=True):
            with QSignalBlocker(box):
                box.setMaximum(self._picture.sound.rate_hz / 2000 if self._picture.sound else 1000)
                box.setValue(edge_hz / 1000)

    def _reset(self) -> None:
        self.changed.emit(DisplaySettings())
        self._fill(DisplaySettings())

    def _take_band(self) -> None:
        low_khz = max(min(self.low.value(), self.high.value() - _NARROWEST_KHZ), 0)
        self._band_hz = 1000 * low_khz, 1000 * max(self.high.value(), low_khz + _NARROWEST_KHZ)
        self._emit()

    def _emit(self) -> None:
        fft_size = int(self.fft.currentText()) if self.fft.currentIndex() else None
        self.changed.emit(
            DisplaySettings(
                fft_size, self._band_hz, self.floor.value(), -self.brightness.value(), self.grey.isChecked()
            )
        )


def _slider(help: str) -> QSlider:
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(-_CONTRAST_REACH_DB, _CONTRAST_REACH_DB)
    slider.setToolTip(help)
    return slider
