"""What a folder's sub-folders are: the days of one bird, or something that the user has to say."""

import re
from collections.abc import Iterable, Sequence

from ortolan.io.audio.recording_time import MONTHS

_MONTH = "|".join(MONTHS)
_DAY = re.compile(
    rf"""
    (?<!\d) (19|20)\d\d [-_. ]? (0[1-9]|1[0-2]) [-_. ]? [0-3]\d (?!\d)   # 2024-05-01, anywhere in the name
    | ^ ( \d{{6}} | \d{{8}} | \d\d?[-_.]\d\d?[-_.](\d\d){{1,2}} ) (?![\da-z])     # 032412, 24.3.2012
    | ^ \d\d? [-_. ]? ({_MONTH}) [a-z]* [-_. ]? \d* $
    | ^ ({_MONTH}) [a-z]* [-_., ]* \d\d? ([-_., ]+\d+)? $
    | ^ (day|dph|phd|week) [-_ ]? \d+ (?![\da-z]) | ^ \d+ [-_ ]? (dph|phd) $
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BIRD_ID = re.compile(r"[a-z]+\d[a-z\d]*(?=[-_ ])", re.IGNORECASE)


def look_like_days(names: Iterable[str]) -> bool:
    """Whether all are dates or ages, and what stands before the date is the same in each."""
    found = [_DAY.search(name) for name in names]
    return all(found) and len({match.string[: match.start()].casefold() for match in found if match}) <= 1


def unexplained_subfolders(paths: Sequence[str]) -> list[str]:
    """The sub-folders that hold these recordings, if there are several and they may be different birds."""
    names = sorted({path.partition("/")[0] for path in paths if "/" in path})
    return [] if len(names) < 2 or look_like_days(names) else names


def name_one_bird(paths: Iterable[str]) -> bool:
    """Whether every file's name starts with the same ring code, such as `gy6or6_`."""
    ids = {match and match[0].casefold() for match in (_BIRD_ID.match(path.rpartition("/")[2]) for path in paths)}
    return len(ids) == 1 and None not in ids
