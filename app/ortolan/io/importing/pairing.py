"""Which recording an annotation file, or a name inside one, belongs to."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from ortolan.io.audio.files import AUDIO_SUFFIXES, AudioInfo
from ortolan.io.export.manifest import Manifests

_FILE_SUFFIX = re.compile(
    r"(\.not\.mat|\.(csv|tsv|txt|textgrid|lab|rec|mat|xml|mlf|eaf|svl|jsonl?|ndjson|ya?ml))$", re.IGNORECASE
)
_TOOL_SUFFIX = re.compile(
    r"(\.table\.\d+(\.selections)?|\.birdnet\.(selection\.table|results(\.(r|kaleidoscope))?)"
    r"|[._ -](selections|audacity|raven|annotations?|labels?))$",
    re.IGNORECASE,
)
_KINDS_OF_FOLDER = frozenset(
    {"audio", "wav", "wave", "flac", "cbin", "sound", "song", "recording", "raw", "data", "file", "label", "annotation"}
    | {"selection", "table", "textgrid", "raven", "audacity", "csv", "txt", "lab", "notmat", "export", "out", "output"}
    | {"result", "checked", "manual"}
)
"""Folders named for what they hold, and not for whose it is."""
_IDENTIFYING = re.compile(r"\d{6}|\d{4}-\d\d-\d\d")
"""A name with a date or a long number is one recording's own, unlike `001` or `song1`."""
_MOST_CANDIDATES = 50
Folder = tuple[str, ...]
_TIER = re.compile(r"\.tier-([^._/\\]+)(?=[._][^/\\]*$)")


def tier_file(name: str, suffix: str, tier: str) -> str:
    """`x.tier-songs.txt` for `x.txt`: the file of a tier that the format cannot hold beside the syllables."""
    safe = re.sub(r'[\x00-\x1f<>:"/\\|?*%._]', lambda match: f"%{ord(match[0]):02X}", tier)
    return f"{name.removesuffix(suffix)}.tier-{safe}{suffix}"


def tier_of(name: str) -> str:
    """The tier that `tier_file` put in a name; empty if there is none."""
    return unquote(match[1]) if (match := _TIER.search(name)) else ""


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stem(name: str) -> str:
    """Only an audio suffix is cut: the `.138` of `bird_0808.138` is part of the name."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in AUDIO_SUFFIXES else name


def bare_stem(name: str) -> str:
    """What stays the same when a recording is moved, or converted to another kind of audio."""
    return _stem(_FILE_SUFFIX.sub("", _folded(re.split(r"[/\\]", name)[-1])))


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """How many leading parts are the same."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))


class Catalogue:
    """The recordings under `root`, by their posix paths relative to it."""

    def __init__(self, root: Path, recordings: Mapping[str, AudioInfo]) -> None:
        self.root = root
        self.recordings = recordings
        self.manifests = Manifests()
        self._root_parts = _parts(root)
        self._folders: dict[str, Folder] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_place: dict[tuple[str, Folder], list[str]] = defaultdict(list)
        self._by_ending: dict[str, dict[Folder, list[str]]] = {}
        self._by_beginning: dict[tuple[str, Folder], dict[Folder, list[str]]] = {}
        for recording in recordings:
            *folders, name = _folded(recording).split("/")
            folder = self._folders[recording] = (*self._root_parts, *folders)
            for key in {name, _stem(name)}:
                self._by_name[key].append(recording)
                self._by_place[key, folder].append(recording)
        self._audio_folders = set(self._folders.values())
        self._folder_names = {part for folder in self._audio_folders for part in folder[len(self._root_parts) :]}

    def candidates(self, path: Path, name: str = "") -> list[str]:
        """The recordings that fit `name` in the file at `path`, or that file's own name. One is a pairing."""
        *named_folders, written = re.split(r"[/\\]", name.strip()) if name.strip() else [path.name]
        here = _parts(path.parent)
        folder = (*here, *(_folded(part) for part in named_folders if part not in ("", ".", "*")))
        bare = _FILE_SUFFIX.sub("", _folded(_TIER.sub("", written)))
        plain = _TOOL_SUFFIX.sub("", bare)
        keys = list(dict.fromkeys([bare, plain, _stem(plain)]))
        for key in keys:
            if found := self._by_place.get((key, folder)):
                return _same_case(found, written)
        for key in (key for key in keys if key in self._by_name):
            if folder in self._audio_folders:
                # Among recordings, a file whose own is missing must not fall to a namesake from another day.
                found = self._beginning_alike(key, ()).get(folder, [])
            else:
                found = self._nearest(key, folder)
            common = not _IDENTIFYING.search(key)
            if found := [each for each in found[:_MOST_CANDIDATES] if not self._is_anothers(each, folder, common)]:
                return _same_case(found, written)
        return []

    def _nearest(self, key: str, folder: Folder) -> list[str]:
        """Folders that end alike (`labels/day1`, `audio/day1`) count first, then those that begin alike."""
        endings = (folder[start:] for start in range(len(folder) + 1))
        alike = self._beginning_alike(key, next(each for each in endings if each in self._ending_alike(key)))
        return next(alike[folder[:end]] for end in range(len(folder), -1, -1) if folder[:end] in alike)

    def _ending_alike(self, key: str) -> dict[Folder, list[str]]:
        """Namesakes by each ending of their folders, so that thousands of them cost no more each than two."""
        if key not in self._by_ending:
            index: dict[Folder, list[str]] = {}
            for recording in self._by_name[key]:
                folder = self._folders[recording]
                for start in range(len(folder) + 1):
                    index.setdefault(folder[start:], []).append(recording)
            self._by_ending[key] = index
        return self._by_ending[key]

    def _beginning_alike(self, key: str, ending: Folder) -> dict[Folder, list[str]]:
        if (key, ending) not in self._by_beginning:
            index: dict[Folder, list[str]] = {}
            for recording in self._ending_alike(key)[ending]:
                folder = self._folders[recording]
                for end in range(len(folder) + 1):
                    index.setdefault(folder[:end], []).append(recording)
            self._by_beginning[key, ending] = index
        return self._by_beginning[key, ending]

    def _is_anothers(self, recording: str, folder: Folder, common_name: bool) -> bool:
        """Whether the folders say that the recording is of another bird or day than the labels in `folder`."""
        place = self._folders[recording]
        if _are_siblings(place[-1], folder[-1]):
            return True
        start = _shared(place, folder)
        end = _shared(place[start:][::-1], folder[start:][::-1])
        theirs, ours = place[start : len(place) - end], folder[start : len(folder) - end]
        one, other = (next((part for part in reversed(each) if not _is_kind(part)), "") for each in (theirs, ours))
        if not common_name or any(one in part for part in ours) or any(other in part for part in theirs):
            return False
        if not one or not other or one in other or other in one:
            return False
        kinds = [list(map(_is_kind, each)) for each in (theirs, ours)]
        side_by_side = kinds[0] == kinds[1] and any(kinds[0])
        # Above the root, a folder's name may only be where the recordings were moved to.
        comparable = one in self._folder_names or kinds[0] == kinds[1]
        numbered = comparable and all(re.search(r"\d", part) for part in (one, other))
        return side_by_side or numbered or (other in self._folder_names and one in self._folder_names)


@lru_cache(maxsize=1024)
def _is_kind(folder: str) -> bool:
    words = re.findall(r"[^\W_]+", folder)
    return bool(words) and all(word.removesuffix("s") in _KINDS_OF_FOLDER for word in words)


def _are_siblings(one: str, other: str) -> bool:
    """Whether two folders differ only in a number, as days and birds do: `day1` and `day2`."""
    return one != other and re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other)


def without_rivals(pairs: Mapping[str, str | None]) -> dict[str, str | None]:
    """Names from different folders cannot be one recording: it goes to the name in a folder like its own, or none."""

    def parent(name: str) -> str:
        return _folded(["", *re.split(r"[/\\]", name)][-2]).strip(".*")

    claims: dict[str | None, set[str]] = defaultdict(set)
    for name, recording in pairs.items():
        claims[recording].add(parent(name))
    return {
        name: recording if recording and (len(claims[recording]) == 1 or parent(name) == parent(recording)) else None
        for name, recording in pairs.items()
    }


def audio_paths(names: Iterable[str]) -> list[str]:
    """A relative path for the absent audio of each name, with only the folders that tell them apart."""
    split = [[part for part in re.split(r"[/\\:]", name.strip()) if part.strip(".*")] or ["_"] for name in names]
    common = min((_shared(parts[:-1], split[0][:-1]) for parts in split), default=0)
    paths = []
    for *folders, written in split:
        written = _TIER.sub("", written)
        name = _TOOL_SUFFIX.sub("", _FILE_SUFFIX.sub("", written)) or written
        paths.append("/".join([*folders[common:], name if _stem(name.lower()) != name.lower() else f"{name}.wav"]))
    return paths


def _parts(folder: Path) -> tuple[str, ...]:
    return tuple(_folded(os.path.abspath(folder)).replace(os.sep, "/").rstrip("/").split("/"))  # noqa: PTH100


def _same_case(found: list[str], written: str) -> list[str]:
    if len(found) == 1:
        return found
    return [other for other in found if written.startswith(other.rpartition("/")[2].rpartition(".")[0])] or found
