"""A condition is some days, sub-folders or tags: to keep only those recordings, or to set them beside others."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple, Protocol

from ortolan.core.errors import OrtolanError

_DAY = r"\d{4}-\d\d?-\d\d?"
_RANGE = re.compile(rf"({_DAY})(?:\s*(?:\.\.|to)\s*({_DAY}))?")


class Dated(Protocol):
    """A recording, as a project or a dataset describes it."""

    @property
    def path(self) -> str: ...
    @property
    def day(self) -> str: ...
    @property
    def tags(self) -> Mapping[str, str]: ...


class Condition(NamedTuple):
    """Any of its days or folders, with one of the values of each of its tags. With none of these, it is everything."""

    name: str
    days: tuple[tuple[str, str], ...] = ()
    """First and last days, as `2012-03-23`."""
    folders: tuple[str, ...] = ()
    tags: tuple[tuple[str, str], ...] = ()
    """Names and values. A blank value is a recording without that tag."""

    def holds(self, source: Dated) -> bool:
        if any((name, source.tags.get(name, "")) not in self.tags for name, _ in self.tags):
            return False
        if any(first <= source.day <= last for first, last in self.days):
            return True
        return any(f"/{folder}/" in f"/{source.path}" for folder in self.folders) or not (self.days or self.folders)


EVERYTHING = Condition("All days")


def folders(sources: Iterable[Dated]) -> list[str]:
    """Every sub-folder that holds any of them, at any depth."""
    parts = {tuple(one.path.split("/")[:-1]) for one in sources}
    return sorted({"/".join(path[:depth]) for path in parts for depth in range(1, len(path) + 1)})


def tags(sources: Iterable[Dated]) -> list[tuple[str, str]]:
    """Every name and value that any of them has."""
    return sorted({tag for one in sources for tag in one.tags.items()})


def parse_condition(text: str, sources: Sequence[Dated]) -> Condition:
    """`[NAME=]PART,PART...`, where a part is a day, `FIRST..LAST`, a sub-folder or `TAG=VALUE`.

    It must hold one of the `sources`.
    """
    known, known_tags = [f"/{folder}" for folder in folders(sources)], tags(sources)
    names = {name.casefold(): name for name, _ in known_tags}

    def as_folder(part: str) -> str:
        part = part.replace("\\", "/").strip().strip("/")
        ends = [folder[-len(part) :] for folder in known if folder.casefold().endswith(f"/{part.casefold()}")]
        return part if part in ends else next(iter(ends), "")

    def as_tag(part: str) -> list[tuple[str, str]]:
        name, equals, value = (each.strip() for each in part.partition("="))
        if not (equals and name.casefold() in names):
            return []
        alike = [
            tag for tag in known_tags if (tag[0].casefold(), tag[1].casefold()) == (name.casefold(), value.casefold())
        ]
        return [(names[name.casefold()], "")] if not value else [(name, value)] if (name, value) in alike else alike

    def is_part(part: str) -> bool:
        return bool(as_tag(part) or as_folder(part) or _RANGE.fullmatch(part.strip()))

    unnamed = "=" not in text or is_part(text) or is_part(text.partition(",")[0])
    name, _, rest = ("", "", text) if unnamed else text.partition("=")
    days, chosen, tagged = [], [], []
    for part in [rest] if as_folder(rest) or as_tag(rest) else rest.split(","):
        if found := as_tag(part):
            tagged += found
        elif folder := as_folder(part):
            chosen.append(folder)
        elif match := _RANGE.fullmatch(part.strip()):
            first, last = sorted((_day(match[1]), _day(match[2] or match[1])))
            days.append((first, last))
        else:
            forms = "a day such as 2012-03-23, a range such as 2012-03-23..2012-03-25, a tag nor a sub-folder"
            listed = ", ".join(map("=".join, known_tags[:20]))
            raise OrtolanError(f"{part.strip()!r} is neither {forms}." + f" The tags are {listed}." * bool(listed))
    condition = Condition(name.strip() or rest.strip(), tuple(days), tuple(chosen), tuple(tagged))
    if not any(map(condition.holds, sources)):
        dated = sorted(one.day for one in sources)
        span = f" They run from {dated[0]} to {dated[-1]}." if dated else ""
        raise OrtolanError(f"{text!r} holds no recordings.{span}")
    return condition


def _day(text: str) -> str:
    try:
        return date(*map(int, text.split("-"))).isoformat()
    except ValueError:
        raise OrtolanError(f"There is no day {text}. Write the year, month and day, as in 2012-03-23.") from None


def listed_condition(entry: str, last_day: str = "") -> Condition | None:
    """From a list's entry, as projects remember it: blank, `all`, or `day:`, `folder:` or `tag:` and which."""
    kind, _, which = entry.partition(":")
    if kind == "tag":
        name, _, value = which.partition("\n")
        return Condition(f"{name}={value}", tags=((name, value),))
    if kind == "day":
        last_day = last_day or which
        return Condition(which if last_day == which else f"{which} to {last_day}", ((which, last_day),))
    return Condition(which, folders=(which,)) if kind == "folder" else EVERYTHING if kind else None
