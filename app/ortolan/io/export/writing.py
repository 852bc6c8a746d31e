"""Exports: any format, atomically, never over someone's work unasked, and with a manifest."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from operator import length_hint
from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllables import State, in_time_order
from ortolan.io.export.journal import Journal, cannot_write, open_journal
from ortolan.io.export.label_aliases import LabelAliases
from ortolan.io.export.losses import losses
from ortolan.io.export.manifest import MANIFEST_NAME, ManifestEntry, Manifests, Record, digest_of, pack_proposals
from ortolan.io.files import write_atomically
from ortolan.io.formats.base import ExportItem, Format, TargetFile, rescaled
from ortolan.io.formats.registry import writable_format

__all__ = ["ExportItem", "Written", "conflicts", "losses", "unchanged", "up_to_date", "write_annotations"]


@dataclass
class Written:
    files: dict[Path, str] = field(default_factory=dict)
    """Each file with the digest of its content, as `Reading.digest` gives it."""
    problems: list[BadFile] = field(default_factory=list)
    backups: list[Path] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    """The true label behind each text that was written in place of one."""


class _Destination:
    """The names of an export's files, and what stands there now."""

    def __init__(self, format: Format, folder: Path) -> None:
        self.format = format
        self.folder = folder
        self.manifests = Manifests()
        self._owners: dict[str, str] = {}
        self._inside: dict[str, bool] = {}

    def file_name(self, recording: str) -> str:
        """Relative to the folder."""
        return self.format.shared_name or self.own_name(recording)

    def own_name(self, recording: str) -> str:
        """By stem where the format has it so, unless `x.wav` and `x.flac` would then share a name."""
        stem, audio_suffix = os.path.splitext(recording)  # noqa: PTH122 - the name must stay as it is given
        if not self.format.by_stem:
            return recording + self.format.suffix
        name = stem + self.format.suffix
        entries = [] if self.format.shared_name else self.manifests.recorded(self.folder / name)
        earlier = [Path(record.path).suffix for entry in entries[:1] for record in entry.records]
        owner = self._owners.setdefault(name.casefold(), stem + (earlier[0] if earlier else audio_suffix))
        return name if owner == recording else recording + self.format.suffix

    def check_inside(self, recording: str) -> None:
        path = Path(recording)
        if path.anchor or ".." in path.parts or not path.name or "\0" in recording:
            raise BadFile(recording, "is not a path inside the export folder")
        parent = str(path.parent)
        if parent not in self._inside:
            self._inside[parent] = Path(os.path.realpath(self.folder / parent)).is_relative_to(self.folder.resolve())
        # A linked folder of recordings is the user's own arrangement, and its labels belong beside them.
        if not self._inside[parent] and not os.path.lexists(self.folder / path):
            raise BadFile(self.folder / parent, "is a link that leads outside the export folder")

    def own_entry(self, file: Path) -> ManifestEntry | None:
        """The file's entry if it is as Ortolan wrote it."""
        if not (entries := self.manifests.recorded(file)):
            return None
        try:
            digest = digest_of(file.read_bytes())
        except OSError:
            return None
        return next((entry for entry in entries if entry.digest == digest), None)

    def in_the_way(self, file: Path) -> bool:
        return os.path.lexists(file) and self.own_entry(file) is None


def conflicts(format: str, paths: Iterable[str], folder: Path) -> list[Path]:
    """The files that exporting these recordings would replace, and that Ortolan did not write or were edited since."""
    destination = _Destination(writable_format(format), folder)
    files = dict.fromkeys(folder / destination.file_name(path) for path in paths)
    return [file for file in files if destination.in_the_way(file)]


def unchanged(format: str, paths: Iterable[str], folder: Path) -> dict[Path, str]:
    """These recordings' own files that stand as they were exported in this format, each with its origin."""
    destination = _Destination(writable_format(format), folder)
    files = () if destination.format.shared_name else (folder / destination.own_name(path) for path in paths)
    return {file: entry.origin for file in files if (entry := destination.own_entry(file)) and entry.format == format}


def up_to_date(format: str, folder: Path, stamps: Mapping[str, str]) -> set[str]:
    """The recordings whose files stand unchanged, made from these stamps. A file for all of them is all or nothing."""
    destination = _Destination(writable_format(format), folder)
    wanted: dict[str, dict[str, str]] = {}
    for path, stamp in stamps.items():
        wanted.setdefault(destination.file_name(path), {})[path] = stamp
    current: set[str] = set()
    for name, made_from in wanted.items():
        entry = destination.own_entry(folder / name)
        if entry and entry.format == format and {r.path: r.stamp for r in entry.records if r.stamp} == made_from:
            current.update(made_from)
    return current


def write_annotations(
    format: str,
    items: Iterable[ExportItem],
    folder: Path,
    *,
    labels: Sequence[str] = (),
    keys: Mapping[str, str] = {},
    overwrite: bool = False,
    origin: str = "",
    progress: Progress = no_progress,
) -> Written:
    """Write `items` under `folder` as they come, going on past a file that cannot be written.

    `labels` is the whole repertoire and `keys` each label's preferred one-character stand-in. `overwrite` replaces
    the `conflicts` too, keeping backups. `origin` comes back as `Reading.origin`. Raises `BadFile` if the folder
    itself cannot be used.
    """
    chosen, total = writable_format(format), length_hint(items)
    aliases = LabelAliases(chosen, labels, keys)
    with open_journal(folder) as journal:
        export = _Export(_Destination(chosen, folder), journal, aliases, overwrite, origin)
        for done, item in enumerate(items, 1):
            export.add(item)
            progress("Exporting", done, total)
        export.finish()
    return export.written


class _Export:
    def __init__(
        self, destination: _Destination, journal: Journal, aliases: LabelAliases, overwrite: bool, origin: str
    ) -> None:
        self.written = Written(aliases=aliases.names)
        self._format = destination.format
        self._destination = destination
        self._journal = journal
        self._aliases = aliases
        self._overwrite = overwrite
        self._origin = origin
        self._beyond_origin: set[str] = set()
        self._parts: list[bytes] = []
        self._records: list[Record] = []
        # Read the earlier manifest now, before this export's own lines make it longer.
        destination.manifests.recorded(destination.folder / MANIFEST_NAME)

    def add(self, item: ExportItem) -> None:
        try:
            self._destination.check_inside(item.path)
            name = self._destination.file_name(item.path)
            inner_name = self._format.inner_name(self._destination.own_name(item.path)) if self._format.join else ""
            target = TargetFile(self._destination.folder / name, inner_name, len(self._parts), self._aliases.names)
            data, record = self._render(item, target)
        except BadFile as problem:
            self.written.problems.append(problem)
            return
        if item.beyond_origin:
            self._beyond_origin.add(item.path)
        if self._format.join:
            self._parts.append(data)
            self._records.append(record)
        else:
            self._put(name, data, [record], target.answers)

    def finish(self) -> None:
        if self._format.join and self._parts:
            self._put(self._format.shared_name, self._format.join(self._parts), self._records, {})

    def _render(self, item: ExportItem, target: TargetFile) -> tuple[bytes, Record]:
        assert self._format.write
        everything = in_time_order(item.annotation.syllables)
        rows = [row for row in everything if row.state is not State.REJECTED]
        spelled, blanks = self._aliases.apply(rows)
        record = Record(
            item.path,
            target.name,
            item.stamp,
            item.annotation.checked,
            tuple(row for row in everything if row.state is State.REJECTED) if len(rows) < len(everything) else (),
            tuple(row.span for row in rows if row.pinned and row.state is not State.CONFIRMED),
            blanks,
            *pack_proposals([row for row in rows if row.state is State.PROPOSED]),
        )
        annotation, info = replace(item.annotation, syllables=tuple(spelled)), item.info
        if self._format.playback_time and info.expansion != 1:
            annotation = rescaled(annotation, info.expansion, bands=True)
            info = info._replace(rate_hz=info.rate_hz / info.expansion)
        try:
            return self._format.write(replace(item, annotation=annotation, info=info), target), record
        except UnicodeEncodeError:
            raise BadFile(target.path, "cannot be written: a label or the recording's name is not valid text") from None

    def _put(self, name: str, data: bytes, records: Sequence[Record], answers: Mapping[str, str]) -> None:
        file, digest = self._destination.folder / name, digest_of(data)
        names = self._aliases.names
        origin = self._origin if self._beyond_origin.isdisjoint(record.path for record in records) else ""
        entry = ManifestEntry(
            name, self._format.name, digest, origin, round(time.time(), 3), names, answers, (*records,)
        )
        try:
            if self._destination.in_the_way(file):
                if not self._overwrite:
                    raise BadFile(file, "was left as it is: Ortolan did not write it, or it was edited since")
                self.written.backups.append(back_up(file))
            elif self._format.join and self._drops_recordings(file, records):
                self.written.backups.append(back_up(file))
            with self._journal.announcing(entry):
                write_atomically(file, data, sync=bool(self._format.join))
        except BadFile as problem:
            self.written.problems.append(problem)
        except OSError as error:
            raise cannot_write(self._destination.folder / MANIFEST_NAME, error) from error
        else:
            self.written.files[file] = digest

    def _drops_recordings(self, file: Path, records: Sequence[Record]) -> bool:
        earlier = self._destination.own_entry(file)
        return earlier is not None and not {old.path for old in earlier.records} <= {new.path for new in records}


def back_up(file: Path) -> Path:
    """Keep the file as `NAME.bak`, or `NAME.2.bak` and so on: an earlier backup is never replaced."""
    names = (f"{file.name}{f'.{number}' if number > 1 else ''}.bak" for number in count(1))
    backup = next(path for path in map(file.with_name, names) if not os.path.lexists(path))
    try:
        backup.hardlink_to(file)
    except OSError:  # Memory sticks and many network drives have no links.
        try:
            write_atomically(backup, file.read_bytes())
        except OSError as error:
            raise BadFile(file, f"was left as it is, since it cannot be backed up: {error.strerror}") from error
    return backup
