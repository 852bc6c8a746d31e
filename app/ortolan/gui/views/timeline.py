"""The stretch of a recording that is on screen, shared by the lanes that are stacked on it."""

from typing import Any

from PySide6.QtCore import QObject, Signal

from ortolan.core.spans import Span

GUTTER = 38
"""Pixels at the left of every lane, for its axis."""

_NARROWEST_FRAMES = 256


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
