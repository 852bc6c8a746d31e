"""What an export will drop or change, said before it is made."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from ortolan.core.spans import WHOLE
from ortolan.core.syllables import State
from ortolan.io.export.label_aliases import LabelAliases
from ortolan.io.export.manifest import MANIFEST_NAME
from ortolan.io.formats.base import ExportItem, Format
from ortolan.io.formats.registry import FORMATS, writable_format

_LISTED = 12


def losses(
    format: str, items: Iterable[ExportItem], *, labels: Sequence[str] = (), keys: Mapping[str, str] = {}
) -> list[str]:
    """Plain sentences; none if the format holds everything. Give `labels` and `keys` as to `write_annotations`."""
    chosen = writable_format(format)
    aliases = LabelAliases(chosen, labels, keys)
    sentences: dict[str, None] = {}
    stems: Counter[str] = Counter()
    used: set[str] = set()
    for item in items:
        rows = [row for row in item.annotation.syllables if row.state is not State.REJECTED]
        used.update(row.label for row in rows)
        stems[PurePosixPath(item.path).stem] += 1
        blanks = [text for text, mark in aliases.apply(rows)[1].items() if text != mark]
        sentences.update(dict.fromkeys(f"Unlabelled syllables are written as '{text}'." for text in blanks))
        sentences.update(dict.fromkeys([*_dropped(chosen, item), *chosen.losses(item)]))
    mapped = [f"{label!r} as {text!r}" for text, label in aliases.names.items() if label in used]
    if mapped:
        why = "holds one plain character a syllable" if chosen.one_character else "cannot hold every label"
        sentences[f"{chosen.title} {why}, so these are written otherwise: {', '.join(mapped)}."] = None
    if chosen.read_by_vak:
        sentences.update(dict.fromkeys(_vak_troubles(used, stems)))
    return list(sentences)


def _dropped(format: Format, item: ExportItem) -> Iterable[str]:
    annotation, rows = item.annotation, item.annotation.syllables
    states = {row.state for row in rows}
    if State.PROPOSED in states and not format.holds_states:
        yield (
            f"{format.title} cannot mark proposals or hold their confidence, so other programs will take them for "
            f"people's labels. Keep {MANIFEST_NAME} with the files: it tells Ortolan which they are."
        )
    if State.REJECTED in states:
        yield f"Rejected sounds are left out of the files, and kept in {MANIFEST_NAME}."
    if annotation.checked and annotation.checked != (WHOLE,) and not format.holds_spans:
        (start_s, stop_s), *others = annotation.checked
        if others or start_s > 0 or stop_s < item.info.duration_s:
            yield f"Some recordings are only partly checked. Which parts is kept only in {MANIFEST_NAME}."
    if not format.holds_bands and any(row.band_hz for row in rows):
        yield f"{format.title} has no frequency bounds, so they are dropped."
    sources = {*annotation.extras, *(name for row in rows if row.extra for name in row.extra)}
    for name in sorted(sources & FORMATS.keys() - {format.extras_of or format.name}):
        if FORMATS[name].has_extras(annotation):
            yield f"The extra {FORMATS[name].extras_are} of files imported as {FORMATS[name].title} are dropped."


def _vak_troubles(labels: set[str], stems: Counter[str]) -> Iterable[str]:
    values = Counter(label.lstrip("0") for label in labels if label.isdecimal())
    if alike := sorted(label for label in labels if label.isdecimal() and values[label.lstrip("0")] > 1):
        yield f"vak may read labels as numbers, and then cannot tell these apart: {', '.join(alike[:_LISTED])}."
    if repeated := [stem for stem, times in stems.items() if times > 1]:
        yield f"vak pairs labels with audio by name, and several recordings are called {', '.join(repeated[:_LISTED])}."
