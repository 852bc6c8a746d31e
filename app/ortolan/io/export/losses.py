"""What an export drops or changes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from operator import attrgetter
from pathlib import PurePosixPath

from ortolan.core.spans import WHOLE
from ortolan.core.syllables import USER_COLUMNS, State
from ortolan.io.export.label_aliases import LabelAliases
from ortolan.io.export.manifest_entries import MANIFEST_NAME
from ortolan.io.formats.base import ExportItem, Format
from ortolan.io.formats.registry import FORMATS

_LISTED = 12


class Losses:
    """Gathers plain sentences, recording by recording; none if the format holds everything."""

    def __init__(self, format: Format, aliases: LabelAliases) -> None:
        self._format, self._aliases = format, aliases
        self._sentences: dict[str, None] = {}
        self._paths: set[str] = set()
        self._used: set[str] = set()

    def add(self, item: ExportItem, blanks: Mapping[str, str], tier: str) -> None:
        """`blanks` is as `LabelAliases.apply` gave it, and `tier` is that of a file for a tier alone."""
        if tier:
            self._sentences[f"The tier {tier!r} goes in files of its own, with .tier- in their names."] = None
        else:
            self._paths.add(item.path)
        rejected = State.REJECTED
        self._used.update([row.label for row in item.annotation.syllables if row.state is not rejected])
        changed = [f"Unlabelled syllables are written as '{text}'." for text, was in blanks.items() if text != was]
        self._sentences.update(dict.fromkeys([*changed, *_dropped(self._format, item), *self._format.losses(item)]))

    def sentences(self) -> list[str]:
        format, sentences = self._format, list(self._sentences)
        if mapped := [f"{label!r} as {text!r}" for text, label in self._aliases.names.items() if label in self._used]:
            why = "holds one plain character a syllable" if format.one_character else "cannot hold every label"
            sentences.append(f"{format.title} {why}, so these are written otherwise: {', '.join(mapped)}.")
        return [*sentences, *(_vak_troubles(self._used, self._paths) if format.read_by_vak else ())]


def _dropped(format: Format, item: ExportItem) -> Iterable[str]:
    annotation, rows = item.annotation, item.annotation.syllables
    states, extras = {row.state for row in rows}, [row.extra for row in rows if row.extra]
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
    if not format.holds_bands and any(map(attrgetter("band_hz"), rows)):
        yield f"{format.title} has no frequency bounds, so they are dropped."
    if not format.holds_channels and {row.channel for row in rows} - {None, item.channel}:
        yield f"{format.title} has no channels, so the events of all channels are written together."
    if not format.holds_columns and any(USER_COLUMNS in extra for extra in extras):
        yield f"{format.title} has no further columns, so yours are dropped."
    sources = {*annotation.extras, *(name for extra in extras for name in extra)}
    for name in sorted(sources & FORMATS.keys() - {format.extras_of or format.name}):
        if FORMATS[name].has_extras(annotation):
            yield f"The extra {FORMATS[name].extras_are} of files imported as {FORMATS[name].title} are dropped."


def _vak_troubles(labels: set[str], paths: set[str]) -> Iterable[str]:
    stems = Counter(PurePosixPath(path).stem for path in sorted(paths))
    values = Counter(label.lstrip("0") for label in labels if label.isdecimal())
    if alike := sorted(label for label in labels if label.isdecimal() and values[label.lstrip("0")] > 1):
        yield f"vak may read labels as numbers, and then cannot tell these apart: {', '.join(alike[:_LISTED])}."
    if repeated := [stem for stem, times in stems.items() if times > 1]:
        yield f"vak pairs labels with audio by name, and several recordings are called {', '.join(repeated[:_LISTED])}."
