"""A condition is some days or sub-folders, to set beside another."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from ortolan.analysis.song_dataset import RecordingCoverage, SongDataset
from ortolan.core.errors import OrtolanError

_DAY = r"\d{4}-\d\d?-\d\d?"
_RANGE = re.compile(rf"({_DAY})(?:\s*(?:\.\.|to)\s*({_DAY}))?")


class Condition(NamedTuple):
    """With neither days nor folders, it is everything."""

    name: str
    days: tuple[tuple[str, str], ...] = ()
    """First and last days, as `2012-03-23`."""
    folders: tuple[str, ...] = ()

    def holds(self, source: RecordingCoverage) -> bool:
        if any(first <= source.day <= last for first, last in self.days):
            return True
        return any(f"/{folder}/" in f"/{source.path}" for folder in self.folders) or not (self.days or self.folders)


EVERYTHING = Condition("All days")


def folders(sources: Iterable[RecordingCoverage]) -> list[str]:
    """Every sub-folder that holds any of them, at any depth."""
    parts = {tuple(one.path.split("/")[:-1]) for one in sources}
    return sorted({"/".join(path[:depth]) for path in parts for depth in range(1, len(path) + 1)})


def parse_condition(text: str, dataset: SongDataset) -> Condition:
    """`[NAME=]PART,PART...`, where a part is a day, `FIRST..LAST` or a sub-folder. It must hold something."""
    known = [f"/{folder}" for folder in folders(dataset.sources)]

    def as_folder(part: str) -> str:
        part = part.replace("\\", "/").strip().strip("/")
        ends = [folder[-len(part) :] for folder in known if folder.casefold().endswith(f"/{part.casefold()}")]
        return part if part in ends else next(iter(ends), "")

    name, _, rest = ("", "", text) if as_folder(text) or "=" not in text else text.partition("=")
    days, chosen = [], []
    for part in [rest] if as_folder(rest) else rest.split(","):
        if folder := as_folder(part):
            chosen.append(folder)
        elif match := _RANGE.fullmatch(part.strip()):
            first, last = sorted((_day(match[1]), _day(match[2] or match[1])))
            days.append((first, last))
        else:
            forms = "a day such as 2012-03-23, a range such as 2012-03-23..2012-03-25 nor a sub-folder"
            raise OrtolanError(f"{part.strip()!r} is neither {forms}.")
    condition = Condition(name.strip() or rest.strip(), tuple(days), tuple(chosen))
    if not len(dataset.where(condition.holds).rows):
        span = f" There is song from {dataset.days[0]} to {dataset.days[-1]}." if dataset.days else ""
        raise OrtolanError(f"{text!r} holds no syllables ({dataset.basis}).{span}")
    return condition


def _day(text: str) -> str:
    try:
        return date(*map(int, text.split("-"))).isoformat()
    except ValueError:
        raise OrtolanError(f"There is no day {text}. Write the year, month and day, as in 2012-03-23.") from None
