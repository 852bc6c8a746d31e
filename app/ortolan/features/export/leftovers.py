"""Earlier exports that would pass for checked, in the folder of an export of only what is checked."""

import os
from collections.abc import Collection, Container
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.io.export.journal import cannot_write
from ortolan.io.export.own_files import Written, back_up
from ortolan.io.export.replacing import Provenance, obstacle
from ortolan.io.export.writing import Destination


class Leftovers(NamedTuple):
    removed: list[Path]
    """They hold nothing that is not in the project."""
    set_aside: list[Path]
    """They hold decisions too, so become backups."""
    left: list[Path]
    """With proposals, but edited, in another format, of other recordings or beside the audio."""

    @classmethod
    def find(
        cls, destination: Destination, replaced: Container[str], left_out: Collection[str], provenance: Provenance
    ) -> "Leftovers":
        """`replaced` and `left_out` are the paths of the recordings that the export writes, and of those to clear."""
        found = cls([], [], [])
        for entry in destination.manifests.latest(destination.path):
            file, proposed = destination.path / entry.file, any(record.packed for record in entry.records)
            if not entry.records or (not proposed and any(record.checked for record in entry.records)):
                continue
            first = entry.records[0]
            in_place = entry.file in (destination.file_name(first.path, tier) for tier in ("", first.tier))
            if (in_place and (destination.format.join or first.path in replaced)) or not os.path.lexists(file):
                continue
            if in_place and first.path in left_out and destination.own_entry(file) == entry:
                if not obstacle(destination, file, (), provenance, 1.0):
                    found.removed.append(file)
                    continue
                if proposed:
                    found.set_aside.append(file)
                    continue
            if proposed:
                found.left.append(file)
        return found

    def sentences(self) -> list[str]:
        told = (
            (self.removed, "Earlier exports of unchecked recordings are removed from the folder"),
            (self.set_aside, "Earlier exports with both proposals and someone's labels are renamed to end in .bak"),
            (self.left, "Files with unchecked proposals remain in the folder"),
        )
        return [f"{text} ({counted(len(files), 'file')}, such as {files[0].name})." for files, text in told if files]

    def clear(self, written: Written) -> None:
        written.losses += self.sentences()
        for file in (*self.removed, *self.set_aside):
            try:
                if file in self.set_aside:
                    back_up(file)
                file.unlink()
            except BadFile as problem:
                written.problems.append(problem)
            except OSError as error:
                written.problems.append(cannot_write(file, error))
