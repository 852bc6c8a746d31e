"""How far the default labeller can be trusted: `python -m tests.benchmarks.reliability [PART...]`.

The parts are curve (which also draws docs/images/reliability.svg), unfamiliar, amounts and species.
"""

import csv
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ortolan.core import spans
from ortolan.core.proposals import Kind, Proposals
from ortolan.core.syllables import Syllable, in_time_order
from ortolan.learn.evaluation.metrics import pair, pairs_edit_distance
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.methods import train
from tests.support import corpus, songs
from tests.support.audio import open_audio

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "images" / "reliability.svg"
EDGES = (0, 0.02, 0.15, 0.5, 0.7, 0.85, 0.95, 0.99, 1.01)


def birds():
    """Each bird's name, its draws of training recordings by size, and its test recordings."""
    for bird, split in corpus.splits().items():
        if "3" in split["draws"]:
            pool = list(map(corpus.recording, split["pool"]))
            draws = {size: [[pool[i] for i in draw] for draw in each] for size, each in split["draws"].items()}
            yield bird, draws | {"all": [pool]}, list(map(corpus.recording, split["test"]))


def syllable_error(model, tests):
    errors = sum(pairs_edit_distance(pair(each.syllables, model.propose(each.sound).syllables())) for each in tests)
    return 100 * errors / sum(len(each.syllables) for each in tests)


def all_rows(model, test, kinds=(Kind.MISS,)):
    """The proposed syllables together with the rows of other `kinds`, and the latter alone."""
    proposals = model.propose(test.sound)
    others = proposals.rows[np.isin(proposals.rows["kind"], kinds)]
    others["kind"] = Kind.SYLLABLE
    others = Proposals(proposals.types, others).syllables()
    return in_time_order(proposals.syllables() + others), set(others)


def curve():
    outcomes = [
        (one.found.confidence, one.is_right)
        for _, draws, tests in birds()
        for model in map(train, draws["3"])
        for test in tests
        for one in pair(test.syllables, all_rows(model, test)[0])
        if one.found
    ]
    stated, right = np.array(outcomes).T
    bins = np.digitize(stated, EDGES)
    points = [(stated[bins == i].mean(), right[bins == i].mean(), np.sum(bins == i)) for i in np.unique(bins)]
    for point in points:
        print("confidence {:.3f}: {:.3f} right, of {}".format(*point))
    PICTURE.parent.mkdir(exist_ok=True)
    PICTURE.write_text(drawing(points), encoding="utf-8")


def drawing(points):
    def at(x, y):
        return 60 + 300 * x, 320 - 300 * y

    parts = [
        '<rect width="390" height="370" fill="white"/>',
        '<path d="M60 320L360 20" stroke="#999" stroke-dasharray="4"/>',
    ]
    for tick in np.linspace(0, 1, 6):
        x, y = at(tick, tick)
        parts.append(f'<path d="M{x:.0f} 20V320M60 {y:.0f}H360" stroke="#ddd"/>')
        parts.append(f'<text x="{x:.0f}" y="337">{tick:.1f}</text><text x="43" y="{y + 4:.0f}">{tick:.1f}</text>')
    for stated, right, count in points:
        x, y = at(stated, right)
        reach = 600 * np.sqrt(right * (1 - right) / count)
        parts.append(f'<path d="M{x:.1f} {y - reach:.1f}v{2 * reach:.1f}" stroke="#0072b2"/>')
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5" fill="#0072b2"/>')
    parts.append('<text x="210" y="360">Stated confidence</text>')
    parts.append('<text transform="translate(18 170) rotate(-90)">Share that were right</text>')
    style = 'font-family="sans-serif" font-size="12" text-anchor="middle"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="390" height="370" {style}>', *parts, "</svg>\n"])


def without_type(recording, label):
    hidden = spans.union(each.span for each in recording.syllables if each.label == label)
    kept = tuple(each for each in recording.syllables if each.label != label)
    return replace(recording, syllables=kept, checked=tuple(spans.subtract(spans.WHOLE, hidden)))


def fate(true, rows, misses):
    touching = [row for row in rows if spans.shared_s(row.span, true.span) > 0.01]
    if any(row.unfamiliar for row in touching):
        return "flagged"
    if any(row.is_doubtful or row in misses for row in touching):
        return "queued"
    return "misnamed" if touching else "passed over"


def unfamiliar():
    """Leave out each type in turn, and see what becomes of its renditions."""
    for bird, draws, tests in birds():
        fates = Counter()
        for label in sorted({each.label for recording in draws["3"][0] for each in recording.syllables}):
            model = train([without_type(recording, label) for recording in draws["3"][0]])
            for test in tests:
                rows = all_rows(model, test, (Kind.MISS, Kind.MARK))
                fates.update(fate(each, *rows) for each in test.syllables if each.label == label)
        print(bird, *(f"{name} {100 * count / fates.total():.1f} %" for name, count in fates.most_common()), sep="  ")


def amounts():
    for bird, draws, tests in birds():
        errors = {size: np.mean([syllable_error(train(draw), tests) for draw in each]) for size, each in draws.items()}
        print(bird, *(f"{size} songs {error:.2f} %" for size, error in errors.items()), sep="  ")


def spoken(path):
    with Path(f"{path}.csv").open(newline="") as file:
        rows = [Syllable(float(row["onset_s"]), float(row["offset_s"]), row["label"]) for row in csv.DictReader(file)]
    return TrainingRecording(open_audio(path), tuple(rows))


def species():
    sets = {"ultrasonic": ([songs.recording(seed, rate_hz=250_000, pitch=10, tempo=2) for seed in range(13)], 3)}
    for speaker in sorted(corpus.CORPUS.glob("callers/digits/*/test")):
        sets[f"digits, {speaker.parent.name}"] = list(map(spoken, sorted(speaker.glob("*.flac")))), 46
    for name, (training_data, taught) in sets.items():
        order = np.random.default_rng(0).permutation(len(training_data))
        model = train([training_data[index] for index in order[:taught]])
        layout, error = (
            model.voices[0].frontend.layout,
            syllable_error(model, [training_data[index] for index in order[taught:]]),
        )
        band = f"{layout.low_hz:,.0f} to {layout.high_hz:,.0f} Hz, window {1000 * layout.window_s:g} ms"
        print(f"{name}: {taught} songs, {band}, error {error:.2f} %")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (curve, unfamiliar, amounts, species)}
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
