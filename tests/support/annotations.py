"""Small helpers for writing annotation files and reading them back."""

from datetime import datetime

from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.audio.files import AudioInfo
from ortolan.io.export.writing import ExportItem, write_annotations
from ortolan.io.formats.registry import FORMATS
from ortolan.io.importing.reading import Catalogue, Choices, read_annotation_file

WRITABLE = [name for name, format in FORMATS.items() if format.writable]
RATE_HZ = 32000
INFO = AudioInfo(RATE_HZ, 10 * RATE_HZ, 1, datetime(2024, 5, 1, 6))


def confirmed(onset_s, offset_s, label, **more):
    return Syllable(onset_s, offset_s, label, State.CONFIRMED, **more)


def proposed(onset_s, offset_s, label, confidence=0.75):
    return Syllable(onset_s, offset_s, label, State.PROPOSED, confidence)


def item(syllables, path="x.wav", checked=None, info=INFO, **more):
    return ExportItem(path, info, Annotation(tuple(syllables), checked), **more)


def export(format, items, folder, **options):
    """The files written, having checked that there was no problem."""
    written = write_annotations(format, items, folder, **options)
    assert not written.problems
    return list(written.files)


def read(path, recordings=("x.wav",), info=INFO, root=None, **choices):
    catalogue = Catalogue(root or path.parent, dict.fromkeys(recordings, info))
    return read_annotation_file(path, catalogue, Choices(**choices))


def read_text(folder, name, text, encoding="utf-8", **options):
    (folder / name).write_bytes(text.encode(encoding))
    return read(folder / name, **options)


def rows(reading, recording="x.wav"):
    return [
        (round(row.onset_s, 7), round(row.offset_s, 7), row.label) for row in reading.annotations[recording].syllables
    ]


def states(reading, recording="x.wav"):
    return [row.state.value for row in reading.annotations[recording].syllables]
