"""The stretch of a recording that is on screen, shared by the lanes that are stacked on it."""

import re
from datetime import datetime
from typing import Any

from PySide6.QtCore import QObject, Signal

from ortolan.core.errors import OrtolanError
from ortolan.core.spans import Span

GUTTER = 48
"""Pixels at the left of every lane, for its axis or its tier's name."""

_NARROWEST_FRAMES = 256
_DAY_S = 86_400
_HIGHEST_KHZ = 250


class Timeline(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.duration_s = 1.0
        self.span: Span = (0.0, 1.0)
        self._narrowest_s = 0.01

    @property
    def width_s(self) -> float:
        return self.span[1] - self.span[0]

    def reset(self, frames: int, rate_hz: float, start_s: float, width_s: float) -> None:
        self.duration_s = max(frames, 1) / rate_hz
        self._narrowest_s = _NARROWEST_FRAMES / rate_hz
        self.show(start_s, width_s)

    def show(self, start_s: float, width_s: float | None = None) -> None:
        width_s = self._possible(width_s or self.width_s)
        start_s = min(max(start_s, 0.0), self.duration_s - width_s)
        if (start_s, start_s + width_s) != self.span:
            self.span = start_s, start_s + width_s
            self.changed.emit()

    def pan(self, widths: float) -> None:
        self.show(self.span[0] + widths * self.width_s)

    def zoom(self, factor: float, anchor_s: float) -> None:
        """Magnify about a moment, which stays where it is on screen."""
        width_s = self._possible(self.width_s / factor)
        self.show(anchor_s - (anchor_s - self.span[0]) * width_s / self.width_s, width_s)

    def reveal(self, span: Span) -> None:
        """Turn the page when a stretch nears an edge, keeping some of what came before it in sight."""
        margin_s = 0.08 * self.width_s
        if span[1] - span[0] > 0.6 * self.width_s:
            if span[0] < self.span[0] or span[1] > self.span[1]:
                self.show(span[0] - margin_s)
        elif span[1] > self.span[1] - margin_s:
            self.show(span[0] - 0.25 * self.width_s)
        elif span[0] < self.span[0] + margin_s / 2:
            self.show(min(span[0] - 0.25 * self.width_s, span[1] - 0.5 * self.width_s))

    def x(self, time_s: Any, lane_width: int) -> Any:
        """Where a time, or an array of them, lies in a lane."""
        return GUTTER + (time_s - self.span[0]) * (max(lane_width - GUTTER, 1) / self.width_s)

    def time_s(self, x: float, lane_width: int) -> float:
        return self.span[0] + self.seconds(x - GUTTER, lane_width)

    def seconds(self, pixels: float, lane_width: int) -> float:
        return pixels * self.width_s / max(lane_width - GUTTER, 1)

    def _possible(self, width_s: float) -> float:
        return min(max(width_s, self._narrowest_s), self.duration_s)


def around(span: Span, least_s: float, duration_s: float) -> Span:
    """A stretch of a recording that has a span in its middle, if it can, and some room on both sides."""
    width_s = min(max(least_s, 1.25 * (span[1] - span[0])), duration_s)
    start_s = min(max((span[0] + span[1] - width_s) / 2, 0), duration_s - width_s)
    return start_s, start_s + width_s


def clock(time_s: float, decimals: int = 0) -> str:
    """Such as 2.5, 1:02.5 or 3:01:02.5."""
    minutes, seconds = divmod(round(time_s, decimals), 60)
    if not minutes:
        return f"{seconds:.{decimals}f}"
    hours, minutes = divmod(int(minutes), 60)
    padded = f"{seconds:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{padded}" if hours else f"{minutes}:{padded}"


def length_text(duration_s: float) -> str:
    """Such as 54 ms, 2.5 s, 12 min 5 s or 9 h 58 min."""
    if duration_s < 59.95:
        return f"{1000 * duration_s:.0f} ms" if duration_s < 2 else f"{duration_s:.1f} s"
    minutes, seconds = divmod(round(duration_s), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def band_text(band_hz: tuple[float, float]) -> str:
    return f"{round(band_hz[0] / 1000, 2):g}–{round(band_hz[1] / 1000, 2):g} kHz"


def parse_band(text: str) -> tuple[float, float]:
    """In Hz, from 0.2-0.8 kHz or 200 to 800 Hz. Without a unit, kHz, unless the upper edge is too high for that."""
    edge = r"(\d*\.?\d+) *(k?hz|k)?"
    if found := re.fullmatch(rf"{edge} *(?:-|–|to| ) *{edge}", text.strip().lower().replace(",", ".")):
        low, low_unit, high, high_unit = found.groups()
        high_unit = high_unit or low_unit or ("hz" if float(high) > _HIGHEST_KHZ else "k")
        low_hz, high_hz = (
            float(value) * (1 if unit == "hz" else 1000)
            for value, unit in ((low, low_unit or high_unit), (high, high_unit))
        )
        if low_hz < high_hz:
            return low_hz, high_hz
    raise OrtolanError(f"“{text}” is not a band. Type a lower and a higher frequency, such as 0.2-0.8 kHz.")


def seconds_of_day(moment: datetime) -> float:
    return 3600 * moment.hour + 60 * moment.minute + moment.second + moment.microsecond / 1e6


def time_of_day(seconds: float, decimals: int = 0) -> str:
    """Such as 06:31:02.5."""
    return clock(round(seconds, decimals) % _DAY_S + 100 * 3600, decimals)[1:]


def parse_time(text: str, start: datetime | None = None) -> float:
    """Seconds into a recording, from 75, 1:15 or 1h 2m 3s. With its `start`, 6:31 is a time of day."""
    typed, number = text.strip().lower().replace(",", "."), r"(\d+(?:\.\d*)?|\.\d+)"
    if re.fullmatch(rf"(\d+:){{1,2}}{number}", typed):
        parts = [float(part) for part in typed.split(":")]
        parts += [0.0] * (3 - len(parts) if start else 0)
        seconds = sum(part * 60**place for place, part in enumerate(reversed(parts)))
        return (seconds - int(seconds_of_day(start))) % _DAY_S - start.microsecond / 1e6 if start else seconds
    if typed and (found := re.fullmatch(rf"(?:{number} *h *)?(?:{number} *m(?:in)? *)?(?:{number} *s?)?", typed)):
        return sum(float(part or 0) * unit for part, unit in zip(found.groups(), (3600, 60, 1), strict=True))
    raise OrtolanError(f"“{text}” is not a time. Type one such as 75, 1:15 or 2h 5m.")
