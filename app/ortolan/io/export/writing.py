"""Exports: any format, atomically, never over someone's work unasked, and with a manifest."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import length_hint
from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllables import State, in_time_order
from ortolan.io.export.journal import open_journal
from ortolan.io.export.label_aliases import LabelAliases
from ortolan.io.export.losses import Losses, losses
from ortolan.io.export.manifest import ManifestEntry, Record, pack_proposals
from ortolan.io.export.own_files import OutputFolder, OwnFiles, Written, back_up
from ortolan.io.formats.base import ExportItem, Format, TargetFile, rescaled
from ortolan.io.formats.registry import FORMATS, writable_format

__all__ = ["ExportItem", "Written", "back_up", "conflicts", "losses", "unchanged", "up_to_date", "write_annotations"]


class _Destination(OutputFolder):
    """The names of an export's files."""

    def __init__(self, format: str, folder: Path) -> None:
        super().__init__(folder, FORMATS)
        self.format = writable_format(format)
        self._owners: dict[str, str] = {}

    def file_name(self, recording: str) -> str:
        """Relative to the folder."""
        return self.format.shared_name or self.own_name(recording)

    def own_name(self, recording: str) -> str:
        """By stem where the format has it so, unless `x.wav` and `x.flac` would then share a name."""
        stem, audio_suffix = os.path.splitext(recording)  # noqa: PTH122 - the name must stay as it is given
        if not self.format.by_stem:
            return recording + self.format.suffix
        name = stem + self.format.suffix
        entries = [] if self.format.shared_name else self.manifests.recorded(self.path / name)
        earlier = [Path(record.path).suffix for entry in entries[:1] for record in entry.records]
        owner = self._owners.setdefault(name.casefold(), stem + (earlier[0] if earlier else audio_suffix))
        return name if owner == recording else recording + self.format.suffix

    def check_recording(self, recording: str) -> None:
        path = Path(recording)
        if path.anchor or ".." in path.parts or not path.name or "\0" in recording:
            raise BadFile(recording, "is not a path inside the export folder")
        # A linked folder of recordings is the user's own arrangement, and its labels belong beside them.
        if not os.path.lexists(self.path / path):
            self.check_inside(self.path / path)


def conflicts(format: str, paths: Iterable[str], folder: Path) -> list[Path]:
    """The files that exporting these recordings would replace, and that Ortolan did not write or were edited since."""
    destination = _Destination(format, folder)
    files = dict.fromkeys(folder / destination.file_name(path) for path in paths)
    return [file for file in files if destination.in_the_way(file)]


def unchanged(format: str, paths: Iterable[str], folder: Path) -> dict[Path, str]:
    """These recordings' own files that stand as they were exported in this format, each with its origin."""
    destination = _Destination(format, folder)
    files = () if destination.format.shared_name else (folder / destination.own_name(path) for path in paths)
    return {file: entry.origin for file in files if (entry := destination.own_entry(file)) and entry.format == format}


def up_to_date(format: str, folder: Path, stamps: Mapping[str, str]) -> set[str]:
    """The recordings whose files stand unchanged, made from these stamps. A file for all of them is all or nothing."""
    destination = _Destination(format, folder)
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

    `labels` is the whole repertoire and `keys` each label's preferred one-character alias. `overwrite` replaces
    the `conflicts` too, keeping backups. `origin` comes back as `AnnotationFile.origin`. Raises `BadFile` if
    the folder itself cannot be used.
    """
    destination, total = _Destination(format, folder), length_hint(items)
    chosen, aliases = destination.format, LabelAliases(destination.format, labels, keys)
    dropped, parts, records, shared_origin = Losses(chosen, aliases), list[bytes](), list[Record](), origin
    with open_journal(folder) as journal:
        files = OwnFiles(destination, format, journal, overwrite)
        for done, item in enumerate(items, 1):
            try:
                destination.check_recording(item.path)
                name = destination.file_name(item.path)
                inner_name = chosen.inner_name(destination.own_name(item.path)) if chosen.join else ""
                target = TargetFile(folder / name, inner_name, len(parts), aliases.names)
                data, record = _render(chosen, aliases, item, target)
            except BadFile as problem:
                files.written.problems.append(problem)
            else:
                dropped.add(item, record.blanks)
                if chosen.join:
                    parts.append(data)
                    records.append(record)
                    shared_origin = "" if item.beyond_origin else shared_origin
                else:
                    entry = ManifestEntry(names=aliases.names, answers=target.answers, records=(record,))
                    files.put(name, data, entry if item.beyond_origin else entry._replace(origin=origin))
            progress("Exporting", done, total)
        if chosen.join and parts:
            entry = ManifestEntry(origin=shared_origin, names=aliases.names, records=tuple(records))
            files.put(chosen.shared_name, chosen.join(parts), entry, shared=True)
    return replace(files.written, losses=dropped.sentences())


def _render(format: Format, aliases: LabelAliases, item: ExportItem, target: TargetFile) -> tuple[bytes, Record]:
    assert format.write
    everything = in_time_order(item.annotation.syllables)
    rows = [row for row in everything if row.state is not State.REJECTED]
    spelled, blanks = aliases.apply(rows)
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
    if format.playback_time and info.expansion != 1:
        annotation = rescaled(annotation, info.expansion, bands=True)
        info = info._replace(rate_hz=info.rate_hz / info.expansion)
    try:
        return format.write(replace(item, annotation=annotation, info=info), target), record
    except UnicodeEncodeError:
        raise BadFile(target.path, "cannot be written: a label or the recording's name is not valid text") from None
