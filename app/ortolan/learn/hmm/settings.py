"""The method's options, and what they come to once the preset has filled the gaps."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from ortolan.core.errors import OrtolanError
from ortolan.learn.labeller import Options
from ortolan.learn.options import Option, parse_options


class _Band(Option):
    def parse(self, value: object) -> Any:
        text = "-".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        number = r"(\d+(?:\.\d*)?)"
        if match := re.fullmatch(rf"[\[(\s]*{number}\s*(?:[-–,;:\s]|to)\s*{number}\s*(?:hz)?[\])\s]*", text.lower()):
            low_hz, high_hz = map(float, match.groups())
            if 0 < low_hz < high_hz:
                return [low_hz, high_hz]
        raise OrtolanError(
            f"The option {self.name} must be two frequencies in Hz above 0, the lower first, such as 400-7200, "
            f"not {value!r}."
        )


OPTIONS = (
    Option(
        "preset",
        "Settings",
        "The paper has 400-7200 Hz, 5 ms windows, 15 states, and plain MLLR without MAP.",
        choices={"fitted": "Fitted to the labels", "paper": "As in Tao et al. 2008"},
    ),
    _Band("band_hz", "Hearing range (Hz)", "The lowest and highest frequency, such as 400-7200."),
    Option("window_ms", "Window (ms)", "The length of a frame. Frames overlap by half.", float),
    Option("states", "States", "For each syllable type. Short types get fewer.", int),
    Option("song_types_only", "Known song types only", "Every song must be of a song type in the labels.", bool),
    Option(
        "mllr",
        "Adapt",
        "What MLLR transforms. Without labels, it is only ever the means.",
        choices={"means": "Means", "means-and-variances": "Means and variances"},
    ),
    Option(
        "mllr_mode",
        "Adaptation mode",
        "Incremental adaptation hears each recording with the model adapted to those before it.",
        choices={"static": "All recordings at once", "incremental": "One recording after another"},
    ),
    Option("mllr_classes", "Regression classes", "Leaves of the regression class tree. 1 is a global transform.", int),
    Option("mllr_occupancy", "Occupancy threshold", "The frames that a class needs for a transform of its own.", float),
    Option("mllr_iterations", "MLLR iterations", "Rounds of alignment and re-estimation.", int),
    Option("map", "MAP after MLLR", "Then move each mean toward its own labelled examples.", bool),
)
_RANGES = {
    "window_ms": (0.5, 200),
    "states": (1, 50),
    "mllr_classes": (1, 256),
    "mllr_occupancy": (0, 1_000_000),
    "mllr_iterations": (1, 20),
}
TRAINING_ONLY = ("preset", "band_hz", "window_ms", "states")


@dataclass(frozen=True)
class Settings:
    """None means fitted from the labels."""

    preset: str = "fitted"
    band_hz: tuple[float, float] | None = None
    window_ms: float | None = None
    states: int | None = None
    song_types_only: bool = False
    mllr: str = "means-and-variances"
    mllr_mode: str = "static"
    mllr_classes: int = 8
    mllr_occupancy: float = 400.0
    mllr_iterations: int = 2
    map: bool = True

    @property
    def as_paper(self) -> bool:
        return self.preset == "paper"

    @classmethod
    def from_options(cls, options: Options) -> Self:
        chosen = check_options(options)
        if "band_hz" in chosen:
            chosen["band_hz"] = tuple(chosen["band_hz"])
        return replace(cls(**_PAPER) if chosen.get("preset") == "paper" else cls(), **chosen)


_PAPER: dict[str, Any] = {
    "band_hz": (400.0, 7200.0),
    "window_ms": 5.0,
    "states": 15,
    "map": False,
    # The paper gives no values for these.
    "mllr_classes": 32,
    "mllr_occupancy": 700.0,
    "mllr_iterations": 3,
}


def check_options(options: Options) -> dict[str, Any]:
    """The options as JSON data, or an error that says what is wrong."""
    chosen = parse_options(OPTIONS, options)
    for name, (least, most) in _RANGES.items():
        if not least <= chosen.get(name, least) <= most:
            raise OrtolanError(f"The option {name} must be from {least} to {most:,}, not {chosen[name]:g}.")
    return chosen
