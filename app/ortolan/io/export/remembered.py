"""The folders to which this user exported unmarked proposals, so that a file copied out of one is still known."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ortolan.io.cache import FileCache
from ortolan.io.places import user_folder

MOST_BYTES = 8 << 20
"""The names of some 250,000 recordings. Past that, the folders that were exported to longest ago are forgotten."""


def name_key(name: str) -> str:
    """What `x.wav`, `x.wav.csv` and `day/x.txt` share."""
    return unicodedata.normalize("NFC", name).casefold().rpartition("/")[2].partition(".")[0]


def remember_export(folder: Path, names: Collection[str]) -> None:
    if not names:
        return
    store, place = _store(), str(folder.absolute())
    keys = {*_parsed(store.get(place))[1], *map(name_key, names)}
    store.put(place, json.dumps([place, sorted(keys)]).encode())
    store.trim()


def exported_folders() -> dict[str, list[Path]]:
    """By `name_key`, so that no folder is opened, perhaps on an absent drive, for a recording that it never held."""
    found = defaultdict(list)
    with suppress(OSError):
        for file in _store().folder.iterdir():
            place, keys = _parsed(file.read_bytes())
            for key in keys:
                found[key].append(place)
    return found


def _store() -> FileCache:
    return FileCache(user_folder("data") / "exports", MOST_BYTES)


def _parsed(data: bytes) -> tuple[Path, list[str]]:
    try:
        place, keys = json.loads(data)
        return Path(place), list(map(str, keys))
    except (ValueError, TypeError):
        return Path(), []
