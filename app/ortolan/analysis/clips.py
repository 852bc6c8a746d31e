"""Audio clips of syllables, in a folder for each type."""

import io
from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ortolan.analysis.acoustics import excerpts, spread
from ortolan.analysis.file_names import readable, safe_name
from ortolan.analysis.song_dataset import SongDataset
from ortolan.analysis.tables import Table, by_day
from ortolan.core.sound import Sound

_INDEX_COLUMNS = "individual", "day", "recording", "onset_s", "offset_s", "label", "state", "confidence", "basis"
_LONGEST_STEM = 48


def choose_clips(dataset: SongDataset, most: int | None) -> tuple[NDArray[np.intp], Table]:
    """The rows to cut, at most so many of each individual's types, and the table that lists their files."""
    rows = dataset.rows
    places = {name: index for index, name in enumerate(dataset.individuals)}
    individual = dataset.per_row([places.get(one.individual, 0) for one in dataset.sources])
    audible = np.flatnonzero(rows["duration_ms"] > 0)
    groups = (individual * len(dataset.types) + rows["label"])[audible]
    order = np.argsort(groups, kind="stable")
    parts = np.split(audible[order], np.flatnonzero(np.diff(groups[order])) + 1)
    chosen = np.sort(np.concatenate([spread(part, most or len(part)) for part in parts]))
    syllables = by_day(dataset, "syllables")
    index = {column: syllables[column][chosen] for column in _INDEX_COLUMNS}
    taken: Counter[str] = Counter()
    names = []
    columns = (index[column].tolist() for column in ("individual", "label", "recording", "onset_s"))
    for bird, label, path, onset_s in zip(*columns, strict=True):
        stem = readable(path.rpartition("/")[2].rpartition(".")[0])[-_LONGEST_STEM:]
        name = f"{safe_name(bird) + '/' if bird else ''}{safe_name(label)}/{stem}_{1000 * onset_s:06.0f}ms"
        taken[name.casefold()] += 1
        names.append(f"{name}.wav" if taken[name.casefold()] == 1 else f"{name}-{taken[name.casefold()]}.wav")
    return chosen, {"clip": np.array(names, object), **index}


def wav_files(sound: Sound, bounds_s: NDArray[np.float64]) -> Iterator[tuple[int, bytes]]:
    """Each clip with its place in `bounds_s`. The samples are the recording's: 16 bits if they fit, else floats."""
    import soundfile

    bounds = np.rint(np.clip(bounds_s * sound.rate_hz, 0, sound.frames)).astype(np.int64)
    for batch, pieces in excerpts(sound, bounds):
        for place, samples in zip(batch.tolist(), pieces, strict=True):
            counts = np.clip(samples * 32768, -32768, 32767).astype(np.int16)
            data, subtype = (counts, "PCM_16") if (counts == samples * 32768).all() else (samples, "FLOAT")
            soundfile.write(file := io.BytesIO(), data, round(sound.rate_hz), subtype, format="WAV")
            yield place, file.getvalue()
