"""When a recording was made, by the recorder's own clock, from its metadata or its name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from enum import StrEnum

_AUDIOMOTH = re.compile(rb"Recorded at (\d\d):(\d\d):(\d\d)(?:\.\d+)? (\d\d)/(\d\d)/(\d{4})")
_BROADCAST = re.compile(rb"(\d{4})\D(\d\d)\D(\d\d)(\d\d)\D(\d\d)\D(\d\d)")
_BROADCAST_DATE_AT = 320
_SAP = re.compile(r"_(\d{5})\.(\d{1,8})_(\d\d?)_(\d\d?)_(\d\d?)_(\d\d?)_(\d\d?)(?!\d)")
_SAP_EPOCH = datetime(1899, 12, 30)
_EVTAF = re.compile(r"_(\d\d)(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d)?\.-?\d+(?:\.|$)")
_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:[-_T $]{0,3}(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?)?(?!\d)"
)
_HEXADECIMAL = re.compile(r"[5-7][0-9A-F]{7}\.WAV")
MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_YEARS = range(1950, 2100)


class TimeSource(StrEnum):
    """Where a recording's time came from. Each value reads after "from"."""

    METADATA = "the file’s metadata"
    REC = "the .rec file"
    NAME = "the file’s name"
    PATTERN = "the name pattern"
    FOLDER = "the folder’s name"
    """It gives the day only."""
    FILE_DATE = "the file’s date"
    """A guess: copying a file can change its date."""
    BY_HAND = "a correction by hand"
    UNKNOWN = "an earlier version of Ortolan"
    """Until the next scan, or while the audio is missing."""


def guano_fields(chunk: bytes) -> dict[str, str]:
    pairs = (line.partition(":") for line in chunk.decode("utf-8", "replace").split("\n"))
    return {key.strip(" \t\r\0"): value.strip(" \t\r\0") for key, _, value in pairs}


def _moment(*parts: str | bytes | int | None) -> datetime | None:
    year, month, day, hour, minute, second = (int(part or 0) for part in parts)
    with suppress(ValueError):
        return datetime(year, month, day, hour, minute, second) if year in _YEARS else None
    return None


def time_in_metadata(guano: Mapping[str, str], chunks: Mapping[bytes, bytes]) -> datetime | None:
    """From GUANO, an AudioMoth comment or a Broadcast WAV header. A stated zone is dropped, not converted."""
    with suppress(ValueError):
        if (time := datetime.fromisoformat(guano.get("Timestamp", ""))).year in _YEARS:
            return time.replace(tzinfo=None)
    if match := _AUDIOMOTH.search(chunks.get(b"LIST", b"")):
        return _moment(*match.group(6, 5, 4, 1, 2, 3))
    if match := _BROADCAST.match(chunks.get(b"bext", b""), _BROADCAST_DATE_AT):
        return _moment(*match.groups())
    return None


def full_year(two_digits: str) -> int:
    return int(two_digits) + (1900 if int(two_digits) >= 90 else 2000)


def _evtaf_or_moove(name: str, written: datetime, first: str, month: str, last: str, *clock: str) -> datetime | None:
    """EvTAF puts the day first. Moove, which writes WAV and always gives seconds, puts the year first."""
    readings = [_moment(full_year(last), month, first, *clock)]
    if clock[2] and not name.lower().endswith(".cbin"):
        readings.insert(0, _moment(full_year(first), month, last, *clock))
    # Nothing is recorded after its file was written; a day allows for another zone.
    return min(filter(None, readings), key=lambda moment: moment - written > timedelta(days=1), default=None)


def time_in_name(name: str, written: datetime = datetime.max) -> datetime | None:
    """As Sound Analysis Pro, EvTAF, Moove and field recorders name their files. `written` is the file's date."""
    if match := _SAP.search(name):
        # The serial day gives the year, taken so that the stated month and day fall nearest to it.
        serial = _SAP_EPOCH + timedelta(int(match[1]))
        moments = [_moment(serial.year + shift, *match.groups()[2:]) for shift in (-1, 0, 1)]
        return min(filter(None, moments), key=lambda moment: abs(moment - serial), default=None)
    if match := _EVTAF.search(name):
        return _evtaf_or_moove(name, written, *match.groups())
    for match in _YEAR_FIRST.finditer(name):
        if moment := _moment(*match.group(1, 3, 4, 5, 6, 7)):
            return moment
    if _HEXADECIMAL.fullmatch(name) and not name[:8].isdecimal():  # Early AudioMoths count seconds since 1970.
        return datetime(1970, 1, 1) + timedelta(seconds=int(name[:8], 16))
    return None
