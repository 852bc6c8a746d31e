"""Which recording an annotation file, or a name inside one, belongs to."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from ortolan.io.audio.files import AUDIO_SUFFIXES, AudioInfo
from ortolan.io.export.manifest import Manifests

_FILE_SUFFIX = re.compile(r"(\.not\.mat|\.(csv|tsv|txt|textgrid|lab|rec|mat|xml|mlf))$", re.IGNORECASE)
_TOOL_SUFFIX = re.compile(
    r"(\.table\.\d+(\.selections)?|\.birdnet\.(selection\.table|results)"
    r"|[._ -](selections|audacity|raven|annotations?|labels?))$",
    re.IGNORECASE,
)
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
        self._folders: dict[str, tuple[str, ...]] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_name_and_parent: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._by_place: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
        for recording in recordings:
            *folders, name = _folded(recording).split("/")
            folder = self._folders[recording] = (*self._root_parts, *folders)
            for key in {name, _stem(name)}:
                self._by_name[key].append(recording)
                self._by_name_and_parent[key, folder[-1]].append(recording)
                self._by_place[key, folder].append(recording)
        self._audio_folders = set(self._folders.values())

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
        for key in keys:
            found = self._by_name_and_parent.get((key, folder[-1])) or self._by_name.get(key, [])
            if folder in self._audio_folders:
                # Among recordings, a file whose own is missing must not fall to a namesake from another day.
                found = [other for other in found if self._folders[other][: len(folder)] == folder]
            found = [other for other in found if not _are_siblings(self._folders[other][-1], folder[-1])]
            if found:
                return _same_case(self._nearest(found, folder), written)
        return []

    def _nearest(self, found: list[str], folder: tuple[str, ...]) -> list[str]:
        """Folders that end alike (`labels/day1`, `audio/day1`) count first, then those that begin alike."""
        places = [self._folders[recording] for recording in found]
        scores = [(_shared(place[::-1], folder[::-1]), _shared(place, folder)) for place in places]
        best = max(scores)
        return [recording for recording, score in zip(found, scores, strict=True) if score == best]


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
        name = _TOOL_SUFFIX.sub("", _FILE_SUFFIX.sub("", written)) or written
        paths.append("/".join([*folders[common:], name if _stem(name.lower()) != name.lower() else f"{name}.wav"]))
    return paths


def _parts(folder: Path) -> tuple[str, ...]:
    return tuple(_folded(os.path.abspath(folder)).replace(os.sep, "/").rstrip("/").split("/"))  # noqa: PTH100


def _same_case(found: list[str], written: str) -> list[str]:
    if len(found) == 1:
        return found
    return [other for other in found if written.startswith(other.rpartition("/")[2].rpartition(".")[0])] or found
