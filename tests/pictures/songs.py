"""A folder of generated songs for each guide. Each function returns the true syllables by file name."""

import numpy as np
import soundfile

from ortolan.dsp.synthesis import generate_song
from tests.support.singing import write_rec
from tests.support.songs import write_song

RATE_HZ = 32_000


def stamped(bird, day, hour):
    return f"{bird}_202605{day:02}_{hour:02}0000.wav"


def write_feedback(folder):
    """Two days of baseline, then two with noise on the lower renditions of b, whose pitch rises."""
    rng = np.random.default_rng(0)
    for day, (pitch, hit_rate) in enumerate([(1, 0), (1, 0), (1.012, 0.65), (1.03, 0.35)], 4):
        for hour in range(7, 19, 2):
            path = folder / f"2026-05-{day:02}" / stamped("finch", day, hour)
            syllables = write_song(path, 100 * day + hour, labelled=day == 4, pitch=pitch)
            targets = [each for each in syllables if each.label == "b" and rng.random() < hit_rate]
            events = [(each.onset_s + 0.03, "catch" if rng.random() < 0.3 else "FB") for each in targets]
            samples, _ = soundfile.read(path)
            for start in (round(time_s * RATE_HZ) for time_s, kind in events if kind == "FB"):
                samples[start : start + 1280] += rng.normal(0, 0.1, 1280)
            soundfile.write(path, samples, RATE_HZ)
            write_rec(path, events)


def write_canary(folder):
    """Runs of one syllable."""
    orders = ["adbfe", "adcfe", "abfde", "adbce", "cdbfe", "adbfc"]
    return {
        (name := stamped("canary", 4, 7 + seed)): write_song(
            folder / name,
            seed,
            labels="".join(label * (6 + (seed + place) % 4) for place, label in enumerate(order)),
            tempo=1.4,
            distractions=False,
        )
        for seed, order in enumerate(orders)
    }


def write_field(folder):
    """A high species, over a low one and noise that grows from one recording to the next."""
    folder.mkdir()
    truth = {}
    for seed in range(8):
        sound, syllables = generate_song(seed, labels="dddddd", pitch=2, tempo=0.4, noise_db=-44 + 2 * seed)
        other, _ = generate_song(50 + seed, labels="bfbbfbf", pitch=0.45, tempo=0.45, distractions=False)
        truth[name := stamped("marsh", 4, 4 + seed)] = syllables
        soundfile.write(folder / name, sound.samples + 0.3 * np.resize(other.samples, len(sound.samples)), RATE_HZ)
    return truth


def write_population(folder):
    repertoires = [("ab", "cd"), ("ab", "cd", "efb"), ("efb", "af"), ("ab", "af")]
    for bird, song_types in enumerate(repertoires, 1):
        for hour in range(5, 11):
            first, *rest = song_types[hour % len(song_types)]
            labels = first * (4 + hour % 3) + "".join(label * 3 for label in rest)
            path = folder / f"male {bird}" / stamped(f"male{bird}", 4, hour)
            write_song(path, 20 * bird + hour, labelled=True, labels=labels, pitch=0.9 + 0.05 * bird)


def write_colony(folder):
    for number, bird in enumerate(("blue 12", "green 7", "red 31", "white 4")):
        for seed in range(4 + number):
            path = folder / bird / stamped(bird.replace(" ", ""), 4 + seed // 3, 8 + seed)
            write_song(path, seed, labelled=seed < 3 and number < 3, pitch=1 + 0.1 * number)
