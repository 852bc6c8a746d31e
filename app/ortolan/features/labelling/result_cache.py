"""A batch's results kept in the user's cache, for outputs that can only be written once all are in."""

import zlib
from pathlib import Path

from ortolan.core.proposals import Proposals
from ortolan.features.labelling.prediction import Labelled
from ortolan.io.cache import FileCache
from ortolan.io.places import user_folder

CACHE_BYTES = 512 << 20


class ResultCache:
    def __init__(self, out: Path) -> None:
        self._files, self._out = FileCache(user_folder("cache") / "batches", CACHE_BYTES), out.resolve()

    def get(self, path: str, stamp: str) -> Labelled | None:
        try:
            data = zlib.decompress(self._files.get((self._out, path, stamp)))  # Its checksum shows damage.
            split = 8 + int.from_bytes(data[:8])
            return Labelled(Proposals.from_bytes(data[8:split]), Proposals.from_bytes(data[split:]))
        except (zlib.error, ValueError):
            return None

    def put(self, path: str, stamp: str, result: Labelled) -> None:
        found, named = result.found.to_bytes(), result.named.to_bytes()
        self._files.put((self._out, path, stamp), zlib.compress(len(found).to_bytes(8) + found + named, 0))

    def close(self) -> None:
        self._files.trim()
