"""A small generated project on which the whole job can be tried."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from ortolan.core.sound import ArraySound
from ortolan.core.syllables import Syllable
from ortolan.dsp.synthesis import generate_song
from ortolan.io.files import write_atomically
from ortolan.io.places import user_folder

_DAYS = ("2026-05-04", "2026-05-05", "2026-05-06")
_SONGS_A_DAY = 6


def demo_songs() -> Iterator[tuple[str, tuple[ArraySound, tuple[Syllable, ...]]]]:
    """Each recording's path, sound and true syllables."""
    for seed in range(len(_DAYS) * _SONGS_A_DAY):
        day, number = divmod(seed, _SONGS_A_DAY)
        path = f"{_DAYS[day]}/finch_{_DAYS[day].replace('-', '')}_{8 + number:02}{seed * 7 % 60:02}00.wav"
        # The voice drifts, the room gets louder and the cage rattles, so that later days leave something to check.
        labels = () if seed == 2 * _SONGS_A_DAY - 1 else None
        sound, syllables = generate_song(seed, labels=labels, pitch=1 + 0.021 * day, noise_db=-58 + 5 * day)
        if day and number % 2 == 0:
            _rattle(sound, syllables[seed], seed)
        yield path, (sound, syllables)


def _rattle(sound: ArraySound, syllable: Syllable, seed: int) -> None:
    """Cover a syllable with the noise of the cage, in place."""
    covered = sound.samples[int(syllable.onset_s * sound.rate_hz) : int(syllable.offset_s * sound.rate_hz)]
    covered += np.random.default_rng(seed).normal(0, 0.15, len(covered)).astype(np.float32)


def demo_folder(folder: Path | str | None = None) -> Path:
    """Write the songs that are not there yet, by default in the user's data folder. Work done on them is kept."""
    folder = user_folder("data") / "Demo finch" if folder is None else Path(folder)
    for path, (sound, _) in demo_songs():
        if not (folder / path).exists():
            soundfile.write(data := io.BytesIO(), sound.samples, round(sound.rate_hz), format="WAV")
            write_atomically(folder / path, data.getvalue(), sync=False)
    return folder
