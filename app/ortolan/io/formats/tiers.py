"""Which of a file's tiers holds the syllables, and tiers for programs that allow no overlaps."""

import heapq
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count, pairwise
from typing import Any, TypeVar

from ortolan.core.syllables import Annotation
from ortolan.io.formats.base import SourceFile

MAX_TIERS = 1000
MAIN = "syllables"
MAIN_NAME = "main_tier"
"""The key in an annotation's extras of what its file called the syllables' tier."""
LIKELY_NAME = re.compile("syl|label|note|element|call", re.IGNORECASE)
_MAIN_IN_TABLE = re.compile("syl(lable)?s?|notes?|elements?", re.IGNORECASE)
_OVERFLOW = re.compile(r"(.*) \((?:overlap \d+|points(?: \d+)?)\)", re.DOTALL)

Timed = TypeVar("Timed", bound=tuple[Any, ...])


def all_tiers(annotation: Annotation) -> Collection[str]:
    return annotation.tiers


def main_name(annotation: Annotation) -> str:
    return unique(annotation.extras.get(MAIN_NAME, MAIN), annotation.tiers)


def unique(name: str, taken: Collection[str]) -> str:
    return name if name not in taken else next(text for n in count(2) if (text := f"{name} {n}") not in taken)


def joined(by_tier: Mapping[str, Annotation], extras: Mapping[str, Any]) -> Annotation:
    """One recording's tiers as one annotation. The syllables are under ""; without them, nothing is said of them."""
    main = by_tier.get("", Annotation((), ()))
    return Annotation(main.syllables, main.checked, extras, {name: each for name, each in by_tier.items() if name})


def main_in_table(source: SourceFile, names: Sequence[str]) -> str:
    """Nothing is asked: where no name fits, each is a tier of its own."""
    answer = source.answers.get("tier", "")
    fitting = [name for name in (answer.partition(": ")[2], answer, MAIN) if name and name in names]
    return next(iter(fitting or ([] if source.in_manifest else filter(_MAIN_IN_TABLE.fullmatch, names))), "")


def groups(names: Sequence[str]) -> list[list[int]]:
    """Each tier's place, with those of the tiers after it that hold its overlaps and points."""
    found: list[list[int]] = []
    for place, name in enumerate(names):
        if found and (match := _OVERFLOW.fullmatch(name)) and match[1] == names[found[-1][0]]:
            found[-1].append(place)
        else:
            found.append([place])
    return found


def choose(source: SourceFile, names: Mapping[int, str], filled: Sequence[int]) -> int:
    """The place of the syllables' tier. `filled` are the places of those with entries, the likelier first."""
    options = {f"{place + 1}: {name}": place for place, name in names.items()}
    answer = source.answers.get("tier", "")
    # An answer serves other files, and this one after an edit, in which the tier has another number.
    named = [place for place, name in names.items() if answer and name in (answer, answer.partition(": ")[2])]
    ours = [place for place, name in names.items() if name == MAIN]
    if answer in options or named or len(ours) == 1:
        return options[answer] if answer in options else (named or ours)[0]
    likely = filled or list(names)
    guess = next((place for place in likely if LIKELY_NAME.search(names[place])), likely[0])
    if len(filled) < 2:
        return guess
    return options[source.ask("tier", "Which tier holds the syllables?", [*options], f"{guess + 1}: {names[guess]}")]


def lanes(entries: Sequence[Timed], points: bool = False) -> list[list[Timed]]:
    """Sorted entries in as few lists as hold them without overlap, each as early in the lists as it can be."""
    if all(one[1] < next[0] or (one[1] == next[0] and not points) for one, next in pairwise(entries)):
        return [list(entries)] if entries else []
    found: list[list[Timed]] = []
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for entry in entries:
        while busy and (busy[0][0] < entry[0] or (busy[0][0] == entry[0] and not points)):
            heapq.heappush(free, heapq.heappop(busy)[1])
        if not free:
            free.append(len(found))
            found.append([])
        lane = heapq.heappop(free)
        found[lane].append(entry)
        heapq.heappush(busy, (entry[1], lane))
    return found


def lane_names(name: str) -> Iterable[str]:
    yield name
    yield from (f"{name} (overlap {n})" for n in count(2))
