"""Time zones and clock corrections, as people type them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from ortolan.core.errors import OrtolanError

_OFFSET = re.compile(r"(?:utc|gmt|z)?\s*(?:([-+−])\s*(0?\d|1[0-4])(?::?([0-5]\d))?)?", re.IGNORECASE)
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")
_AMOUNT = re.compile(r"(\d{1,9}(?:[.,]\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_MOST_SHIFT_S = 300 * 365 * 86400


@cache
def zone_names() -> dict[str, str]:
    """By their names in lower case."""
    return {name.casefold(): name for name in sorted(available_timezones())}


def parse_zone(text: str) -> tzinfo:
    """`UTC`, an offset such as `UTC+2` or `-03:30`, or a place such as `Europe/Warsaw`, which follows summer time."""
    if (text := text.strip()) and (match := _OFFSET.fullmatch(text)):
        offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    if name := zone_names().get(text.replace(" ", "_").casefold()):
        return ZoneInfo(name)
    raise OrtolanError(f"{text!r} is not a time zone. Write one such as UTC, UTC+2 or Europe/Warsaw.")


def in_zone(time: datetime, recorder: tzinfo, local: tzinfo) -> datetime:
    return time.replace(tzinfo=recorder).astimezone(local).replace(tzinfo=None)


def parse_time(text: str) -> datetime:
    """Year first, as in `2024-05-01 6:30`."""
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)[ T,]+(\d\d?):(\d\d)(?::(\d\d))?", text.strip()):
        with suppress(ValueError):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            return datetime(year, month, day, hour, minute, second)
    raise OrtolanError(f"{text!r} is not a date and time. Write the year first, as in 2024-05-01 06:30.")


def parse_shift(text: str) -> timedelta:
    """Such as `+1h`, `-2d 30min` or `-1:30`, which is hours and minutes."""
    sign, rest = re.fullmatch(r"\s*([-+−]?)\s*(.*?)\s*", text.casefold(), re.DOTALL).groups()  # type: ignore[union-attr]
    if clock := _CLOCK.fullmatch(rest):
        seconds = float(sum(int(part or 0) * unit for part, unit in zip(clock.groups(), (3600, 60, 1), strict=True)))
    elif rest and not _AMOUNT.sub("", rest):
        seconds = sum(float(amount.replace(",", ".")) * _SECONDS[unit[0]] for amount, unit in _AMOUNT.findall(rest))
    else:
        raise OrtolanError(f"{text!r} is not a length of time. Write it as +1h, -2d 30min or -1:30.")
    if seconds > _MOST_SHIFT_S:
        raise OrtolanError("A clock can be corrected by 300 years at most.")
    return timedelta(seconds=-seconds if sign in ("-", "−") else seconds)
