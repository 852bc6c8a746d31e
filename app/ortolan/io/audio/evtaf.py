"""EvTAF's `.rec`, which describes the headerless `.cbin` beside it and logs the feedback that the bird got."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.io.text import number

_MAX_REC_BYTES = 4 << 20
_MAX_CHANNELS = 1024
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SETTING = re.compile(r"^[ \t]{0,40}([a-z][a-z ]{0,40})=[ \t]*(\S*)", re.MULTILINE)
_CREATED = re.compile(r"file created:.{0,12}?([a-z]{3})[a-z]* +(\d\d?),? +(\d{4}),? +(\d\d?):(\d\d):(\d\d) *([ap]m)?")
_FEEDBACK = re.compile(r"^[ \t]{0,40}([-+.,\dEe]{1,40})[ \t]*msec[ \t]*:?(.*)", re.MULTILINE | re.IGNORECASE)


class Feedback(NamedTuple):
    """A moment at which EvTAF detected its target."""

    time_s: float
    text: str
    """The rest of the line: what was played, and by which template."""

    @property
    def is_catch(self) -> bool:
        """Whether the feedback was withheld."""
        return "catch" in self.text.lower() and re.search(r"(?<![\w\\/])catch\b", self.text, re.IGNORECASE) is not None


class Rec(NamedTuple):
    rate_hz: float
    channels: int
    frames: int | None
    time: datetime | None
    is_catch: bool
    """Whether feedback was withheld for the whole song."""
    feedback: tuple[Feedback, ...]


def read_rec(audio: Path) -> Rec | None:
    """What the `.rec` beside a recording says; None if it has none."""
    for suffix in (".rec", ".REC", ".Rec", audio.suffix + ".rec"):
        path = audio.with_suffix(suffix)
        try:
            with path.open("rb") as file:
                return _parse(path, file.read(_MAX_REC_BYTES).decode("latin-1").replace("\r", "\n"))
        except FileNotFoundError:
            continue
        except OSError as error:
            raise BadFile(path, f"cannot be read: {error.strerror or error}") from error
    return None


def _parse(path: Path, text: str) -> Rec:
    lower = text.lower()
    settings = {key.strip(): number(value) for key, value in _SETTING.findall(lower)}
    rate_hz, channels, frames = (settings.get(key) for key in ("adfreq", "chans", "samples"))
    if not rate_hz or not 1 <= rate_hz < 1e9:
        raise BadFile(path, "gives no sample rate (ADFREQ)")
    if not channels or not 1 <= channels <= _MAX_CHANNELS:
        raise BadFile(path, "gives no number of channels (Chans)")
    events = [(number(time_ms), rest.strip()) for time_ms, rest in _FEEDBACK.findall(text)]
    # Older versions list bare seconds.
    for time_s in map(number, lower.partition("trigger times")[2].partition("\n")[2].split()):
        if time_s is None:
            break
        events.append((1000 * time_s, ""))
    return Rec(
        rate_hz,
        int(channels),
        None if frames is None else int(frames),
        _created(lower),
        bool(settings.get("catch")),
        tuple(Feedback(time_ms / 1000, rest) for time_ms, rest in events if time_ms is not None),
    )


def _created(text: str) -> datetime | None:
    """Month names are matched here, since `strptime` would expect them in the computer's language."""
    if match := _CREATED.search(text):
        day, year, hour, minute, second = map(int, match.groups()[1:6])
        if match[7]:
            hour = hour % 12 + (12 if match[7] == "pm" else 0)
        with suppress(ValueError):
            return datetime(year, _MONTHS.index(match[1]) + 1, day, hour, minute, second)
    return None
