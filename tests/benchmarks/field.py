"""The default labeller on field recordings: `python -m tests.benchmarks.field [PART...]`.

The parts are own (a model on its own training audio), hour (five hermit songs taught in a noisy hour) and stranger
(each finch's model on the other finches).
"""

import csv
import sys
from dataclasses import replace
from itertools import permutations

import numpy as np
import soundfile
from scipy.signal import resample_poly

from ortolan.core import spans
from ortolan.core.proposals import Kind
from ortolan.core.sound import ArraySound
from ortolan.core.syllables import Syllable, in_time_order
from ortolan.learn.evaluation.metrics import pair
from ortolan.learn.fit import Fit
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.methods import train
from tests.support import corpus
from tests.support.audio import open_audio

FIELD = corpus.CORPUS / "field"
RATE_HZ = 22_500


def boxed(onset_s, offset_s, label, low_hz, high_hz):
    return Syllable(float(onset_s), float(offset_s), label, band_hz=(float(low_hz), float(high_hz)))


def long_billed_hermits():
    columns = ("Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)")
    for path in sorted(FIELD.glob("hermits/LBH*.txt")):
        rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
        songs = [boxed(*cells[:2], "song", *cells[2:]) for cells in ([row[name] for name in columns] for row in rows)]
        yield TrainingRecording(open_audio(path.with_name(rows[0]["Begin File"])), in_time_order(songs))


def field_sets():
    yield "long-billed hermits", list(long_billed_hermits())
    rows = list(csv.DictReader((FIELD / "hermits/P. eurynome selection table.csv").read_text().splitlines()))
    notes = [
        boxed(row["start"], row["end"], row["elm"], 1000 * float(row["bottom.freq"]), 1000 * float(row["top.freq"]))
        for row in rows
    ]
    sound, checked = open_audio(FIELD / "hermits" / rows[0]["sound.files"]), ((0, notes[-1].offset_s + 0.2),)
    yield "scale-throated hermit", [TrainingRecording(sound, in_time_order(notes), checked=checked)]
    lines = [line.split("\t") for line in (FIELD / "spinetail/spinetail.txt").read_text().splitlines()]
    notes = [boxed(*times, *band[1:]) for times, band in zip(lines[::2], lines[1::2], strict=True)]
    yield "spinetail", [TrainingRecording(open_audio(FIELD / "spinetail/spinetail.wav"), in_time_order(notes))]


def right_count(truth, found):
    """Each type is paired apart, so that singers who overlap do not take each other's proposals."""
    return sum(
        one.is_right
        for label in {each.label for each in truth}
        for one in pair(*([each for each in side if each.label == label] for side in (truth, found)))
    )


def own():
    for name, taught in [*((name, draws[0]) for name, draws, _ in corpus.sets()), *field_sets()]:
        model = train(taught)
        right = sum(right_count(each.syllables, model.propose(each.sound).syllables()) for each in taught)
        count = sum(len(each.syllables) for each in taught)
        print(f"{name}: finds {right} of {count}, {100 * right / count:.1f} %")


def noisy_recording(rng, length_s=3600):
    """Every noise clip in random order and at random levels, with a song at 3 to 15 dB above it every 15 s or so."""
    clips = [
        resample_poly(samples, RATE_HZ, rate) for samples, rate in map(soundfile.read, sorted(FIELD.glob("noise/*")))
    ]
    parts = []
    while sum(map(len, parts)) < length_s * RATE_HZ:
        clip = clips[rng.integers(len(clips))]
        parts.append((clip / clip.std() * 0.01 * 10 ** rng.uniform(-0.2, 0.2)).astype(np.float32))
    samples, truth = np.concatenate(parts), []
    songs = [
        (resample_poly(each.sound.read(), RATE_HZ, int(each.sound.rate_hz)), song)
        for each in long_billed_hermits()
        for song in each.syllables
    ]
    for onset_s in np.arange(5, length_s - 10, 15) + rng.uniform(0, 8, (length_s - 1) // 15):
        source, song = songs[rng.integers(len(songs))]
        sung = source[int(song.onset_s * RATE_HZ) : int(song.offset_s * RATE_HZ)]
        samples[int(onset_s * RATE_HZ) :][: len(sung)] += sung / sung.std() * 0.01 * 10 ** rng.uniform(0.15, 0.75)
        truth.append(song._replace(onset_s=onset_s, offset_s=onset_s + len(sung) / RATE_HZ))
    return ArraySound(samples, RATE_HZ), truth


def five_songs(sound, truth):
    """The person checks a second around each of five songs."""
    checked = spans.union((each.onset_s - 1, each.offset_s + 1) for each in truth[:5])
    return TrainingRecording(sound, tuple(truth[:5]), checked=checked)


def answered(taught, proposals, truth):
    """With answers about the ten rows that are likeliest to be wrong."""
    rows, known = (
        proposals.rows,
        spans.union([*taught.checked, *taught.rejected, *(each.span for each in taught.syllables)]),
    )
    doubts = [(row["onset_s"], row["offset_s"]) for row in rows[np.argsort(abs(rows["probabilities"][:, 0] - 0.5))]]
    for span in [span for span in doubts if not spans.intersect(span, known)][:10]:
        songs = [each for each in truth if spans.overlap(each.span, span) > 0]
        syllables = in_time_order([*taught.syllables, *(each for each in songs if each not in taught.syllables)])
        taught = replace(taught, syllables=syllables, rejected=(*taught.rejected, *[span][len(songs) :]))
    return taught


def hour():
    sound, truth = noisy_recording(np.random.default_rng(0))
    taught = five_songs(sound, truth)
    for answers in (0, 10, 20):
        model = train([taught])
        proposals = model.propose(sound)
        found, marks = proposals.syllables(), proposals.syllables(Kind.MARK)
        right = right_count(truth, found)
        print(
            f"{answers} answers: {100 * right / len(truth):.1f} % of {len(truth)} songs, {len(found) - right} false,",
            f"{len(marks)} marks; asks for noise: {model.needs_noise}",
        )
        taught = answered(taught, proposals, truth)


def stranger():
    birds = {name: (train(draws[0]), tests) for name, draws, tests in corpus.sets() if name in corpus.splits()}
    for (name, (model, _)), (other, (_, tests)) in permutations(birds.items(), 2):
        results = [model.propose(each.sound) for each in tests[:8]]
        sure = [each.confidence >= 0.9 for result in results for each in result.syllables()]
        warned = Fit.total(Fit.of(result.rows) for result in results).is_poor
        print(f"{name} on {other}: {sum(sure)} of {len(sure)} proposals at 0.9 or more; warns: {warned}")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (own, hour, stranger)}
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
