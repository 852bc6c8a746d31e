"""Exports: any format, atomically, never over someone's work unasked, and with a manifest."""

import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from operator import length_hint
from pathlib import Path

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllable_table import REJECTED, SyllableTable
from ortolan.core.syllables import Annotation, State, Syllable, in_time_order
from ortolan.io.export.journal import open_journal
from ortolan.io.export.label_aliases import LabelAliases
from ortolan.io.export.losses import Losses
from ortolan.io.export.manifest_entries import ManifestEntry, Record
from ortolan.io.export.own_files import InTheWay, Obstacle, OutputFolder, OwnFiles, Written, back_up
from ortolan.io.export.remembered import remember_export
from ortolan.io.export.replacing import NO_PROJECT, Provenance, obstacle
from ortolan.io.formats.base import ExportItem, Format, TargetFile, rescaled
from ortolan.io.formats.registry import FORMATS, writable_format
from ortolan.io.importing.pairing import tier_file

__all__ = ["ExportItem", "Written", "back_up", "conflicts", "foresee", "up_to_date", "write_annotations"]

ROWS_A_PIECE = 2000


class Destination(OutputFolder):
    """The names of an export's files."""

    def __init__(self, format: str, folder: Path) -> None:
        super().__init__(folder, FORMATS)
        self.format = writable_format(format)
        self._owners: dict[str, str] = {}

    def file_name(self, recording: str, tier: str = "") -> str:
        """Relative to the folder. Give the `tier` only if it needs a file of its own."""
        name = self.format.shared_name or self.own_name(recording)
        return tier_file(name, Path(self.format.shared_name).suffix or self.format.suffix, tier) if tier else name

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
        try:
            self.check_inside(self.path / path)
        except BadFile:
            if not os.path.lexists(self.path / path):
                raise


def conflicts(format: str, paths: Iterable[str], folder: Path) -> list[Path]:
    """The files that exporting these recordings would replace, and that Ortolan did not write or were edited since."""
    destination = Destination(format, folder)
    files = dict.fromkeys(folder / destination.file_name(path) for path in paths)
    return [file for file in files if destination.in_the_way(file)]


def up_to_date(format: str, folder: Path, stamps: Mapping[str, str]) -> set[str]:
    """The recordings whose files stand unchanged, made from these stamps. A file for all of them is all or nothing."""
    destination = Destination(format, folder)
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
    provenance: Provenance = NO_PROJECT,
    progress: Progress = no_progress,
) -> Written:
    """Write `items` under `folder` as they come, going on past a file that cannot be written.

    `labels` is the whole repertoire and `keys` each label's preferred one-character alias. `overwrite` also replaces
    what is in the way, keeping backups. `origin` comes back as `AnnotationFile.origin`. Raises `BadFile` if the folder
    itself cannot be used.
    """
    export, total = _Export(Destination(format, folder), labels, keys, origin, provenance), length_hint(items)
    unmarked: list[str] = []
    with open_journal(folder) as journal, ExitStack() as stack:
        stack.callback(remember_export, folder, unmarked)  # Also if it is cancelled.
        files = OwnFiles(export.destination, format, journal, overwrite)
        for name, file in export.files(items, files.written, lambda done: progress("Exporting", done, total)):
            if not export.format.holds_states and any(record.packed for record in file.records):
                unmarked += [name, *(record.path for record in file.records)]
            join = export.format.join
            data = join(file.parts) if join else file.parts[0]
            files.replace(name, data, file.entry._replace(records=tuple(file.records)), export.obstacle(name, file))
    return files.written


def foresee(
    format: str,
    items: Iterable[ExportItem],
    folder: Path,
    *,
    labels: Sequence[str] = (),
    keys: Mapping[str, str] = {},
    provenance: Provenance = NO_PROJECT,
) -> Written:
    """The losses and problems that `write_annotations` would give, without writing."""
    export, written = _Export(Destination(format, folder), labels, keys, "", provenance, renders=False), Written()
    for name, file in export.files(items, written, lambda done: None):
        if (found := export.obstacle(name, file)) and found.cause:
            written.problems.append(InTheWay(folder / name, found.cause))
    return written


@dataclass
class _File:
    entry: ManifestEntry
    rate_hz: float
    parts: list[bytes] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


class _Export:
    def __init__(
        self,
        destination: Destination,
        labels: Sequence[str],
        keys: Mapping[str, str],
        origin: str,
        provenance: Provenance,
        renders: bool = True,
    ) -> None:
        self.destination, self.format = destination, destination.format
        self._origin, self._provenance, self._renders = origin, provenance, renders
        # A tier with files of its own does not use up the syllables' characters.
        self._aliases: dict[str, LabelAliases] = defaultdict(lambda: LabelAliases(self.format, (), {}))
        self._aliases[""] = LabelAliases(self.format, labels, keys)
        self._losses = Losses(self.format, self._aliases[""])
        self._waiting: dict[str, _File] = {}

    def files(
        self, items: Iterable[ExportItem], written: Written, done: Callable[[int], None]
    ) -> Iterator[tuple[str, _File]]:
        """Each file by its name, as soon as it is whole."""
        for count, item in enumerate(items, 1):
            try:
                self.destination.check_recording(item.path)
                tiers, held = item.annotation.tiers, self.format.held_tiers(item.annotation)
                together = replace(item.annotation, tiers={name: tiers[name] for name in tiers if name in held})
                if not tiers or together.syllables or together.checked or together.tiers:
                    self._add(replace(item, annotation=together) if tiers else item, "")
                for tier in (name for name in tiers if name not in held):
                    self._add(replace(item, annotation=tiers[tier]), tier)
            except BadFile as problem:
                written.problems.append(problem)
            if not self.format.join:
                yield from self._waiting.items()
                self._waiting = {}
            done(count)
        yield from self._waiting.items()
        written.losses = self._losses.sentences()

    def obstacle(self, name: str, file: _File) -> Obstacle | None:
        return obstacle(self.destination, self.destination.path / name, file.records, self._provenance, file.rate_hz)

    def _add(self, item: ExportItem, tier: str) -> None:
        format, aliases, name = self.format, self._aliases[tier], self.destination.file_name(item.path, tier)
        entry = ManifestEntry(origin=self._origin, names=aliases.names, state=self._provenance.state or self._origin)
        file = self._waiting.get(name) or _File(entry, item.info.rate_hz)
        inner_name = format.inner_name(self.destination.own_name(item.path)) if format.join else ""
        target = TargetFile(self.destination.path / name, inner_name, len(file.parts), aliases.names)
        about = Record(item.path, inner_name, item.stamp, audio=self._provenance.fingerprints.get(item.path, ""))
        about = about._replace(tier=tier)
        data, records = self._in_pieces(item, target, about) or self._whole(item, target, about)
        file.parts.append(data)
        file.records += records
        file.entry = file.entry._replace(answers={**file.entry.answers, **target.answers})
        if item.path in self._provenance.unsaved:
            file.entry = file.entry._replace(origin="", state="")
        self._waiting[name] = file

    def _whole(self, item: ExportItem, target: TargetFile, about: Record) -> tuple[bytes, list[Record]]:
        """The file's content, and a record for each of its tiers."""
        aliases, given = self._aliases[about.tier], _as_rows(item.annotation)
        annotation, record = _spelled(given, aliases, about)
        others = {key: _spelled(layer, aliases, about._replace(tier=key)) for key, layer in given.tiers.items()}
        if others:
            annotation = replace(annotation, tiers={key: layer for key, (layer, _) in others.items()})
        data = _rendered(self.format, replace(item, annotation=annotation), target) if self._renders else b""
        self._losses.add(replace(item, annotation=given), record.blanks, about.tier)
        return data, [record, *(each for _, each in others.values())]

    def _in_pieces(self, item: ExportItem, target: TargetFile, about: Record) -> tuple[bytes, list[Record]] | None:
        """The same as `_whole`, without hours of rows in memory at once; None unless it is needed and possible."""
        annotation, aliases, header_lines = item.annotation, self._aliases[about.tier], self.format.header_lines
        table = annotation.syllables
        if header_lines is None or annotation.tiers or not isinstance(table, SyllableTable):
            return None
        if len(table) <= ROWS_A_PIECE or any(each and each.placeholder for each in table.details.values()):
            return None  # How a placeholder is written depends on all the labels in the file.
        aliases.add(
            table.vocabulary.names[code] for code in np.unique(table.rows["label"][table.rows["state"] != REJECTED])
        )
        record = about._replace(checked=annotation.checked).with_pieces(map(in_time_order, table.pieces(ROWS_A_PIECE)))
        data, header = io.BytesIO(), None
        for rows in map(in_time_order, table.pieces(ROWS_A_PIECE)):
            self._losses.add(replace(item, annotation=replace(annotation, syllables=rows)), {}, about.tier)
            if self._renders:
                piece = replace(annotation, syllables=_shown(rows, aliases)[0])
                *top, body = _rendered(self.format, replace(item, annotation=piece), target).split(b"\n", header_lines)
                if header is None:
                    data.writelines(line + b"\n" for line in top)
                elif top != header:  # It has a column that others lack.
                    return None
                header = top
                data.write(body)
        return data.getvalue(), [record]


def _as_rows(annotation: Annotation) -> Annotation:
    """With each tier's rows as a tuple, in order of time."""
    rows = annotation.syllables
    if isinstance(rows, SyllableTable):
        rows = next(rows.pieces(len(rows)), [])
    tiers = {name: _as_rows(tier) for name, tier in annotation.tiers.items()}
    return Annotation(in_time_order(rows), annotation.checked, annotation.extras, tiers)


def _shown(rows: Sequence[Syllable], aliases: LabelAliases) -> tuple[Sequence[Syllable], dict[str, str]]:
    rejected = State.REJECTED
    return aliases.apply([row for row in rows if row.state is not rejected])


def _spelled(annotation: Annotation, aliases: LabelAliases, about: Record) -> tuple[Annotation, Record]:
    """One tier's rows as a writer takes them, and their record."""
    rows, blanks = _shown(annotation.syllables, aliases)
    record = about._replace(checked=annotation.checked, blanks=blanks).with_rows(annotation.syllables)
    return replace(annotation, syllables=tuple(rows)), record


def _rendered(format: Format, item: ExportItem, target: TargetFile) -> bytes:
    assert format.write
    if format.playback_time and (expansion := item.info.expansion) != 1:
        slowed = item.info._replace(rate_hz=item.info.rate_hz / expansion)
        item = replace(item, annotation=rescaled(item.annotation, expansion, bands=True), info=slowed)
    try:
        return format.write(item, target)
    except UnicodeEncodeError:
        raise BadFile(target.path, "cannot be written: a label or the recording's name is not valid text") from None
