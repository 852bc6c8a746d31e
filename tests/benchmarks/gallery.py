"""Suggested types and the gallery: `python -m tests.benchmarks.gallery [types] [learning] [songs] [speed]`."""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.metrics import v_measure_score

import ortolan
from ortolan.api.suggestions import NOISE
from ortolan.learn.scoring import edit_distance
from tests.benchmarks.timing import place
from tests.support.corpus import lesson, splits, truth


def bare_project(folder, names):
    """The recordings without their labels, and the corpus name of each id."""
    by_file = {place(name, folder).name: name for name in names}
    workspace = ortolan.open_project(folder)
    return workspace, {one.id: by_file[one.name] for one in workspace.recordings()}


def true_labels(tiles, names):
    """The label of the syllable that each tile shares most of its time with, else `NOISE`."""
    labels = []
    for id_, (onset, offset) in zip(tiles.recordings.tolist(), tiles.bounds_s.tolist(), strict=True):
        shares = (
            ((min(offset, one[1]) - max(onset, one[0])) / (max(offset, one[1]) - min(onset, one[0])), one.label)
            for one in truth()[names[id_]]
        )
        share, label = max(shares, default=(0, NOISE))
        labels.append(label if share > 0.5 else NOISE)
    return np.array(labels)


def types(scratch):
    print("V-measure on threshold segments: of song syllables / with all other sounds as one more class (rows)")
    for title, parts in (("pool, tuned on", ["pool"]), ("test, held out", ["test"]), ("both", ["pool", "test"])):
        scores = {}
        for bird, split in splits().items():
            workspace, names = bare_project(scratch / title / bird, [name for part in parts for name in split[part]])
            with workspace:
                suggested = workspace.suggestions.types()
            true, found = true_labels(suggested.tiles, names), suggested.survey.clusters
            song = true != NOISE
            scores[bird] = v_measure_score(true[song], found[song]), v_measure_score(true, found), len(suggested.rows)
        birds = ", ".join("{} {:.3f} / {:.3f} ({})".format(bird, *score) for bird, score in scores.items())
        print("{}: mean {:.3f} / {:.3f}; {}".format(title, *np.mean(list(scores.values()), axis=0)[:2], birds))


def syllable_error(workspace, names):
    workspace.learning.train()
    labeller = workspace.learning.model().labeller
    found = {name: [each.label for each in labeller.propose(lesson(name).sound).syllables()] for name in names}
    errors = sum(edit_distance([each.label for each in truth()[name]], found[name]) for name in names)
    return 100 * errors / sum(len(truth()[name]) for name in names)


def learning(scratch):
    print("Syllable error on the test files, in %, after giving each row of the pool its commonest true label")
    for bird, split in splits().items():
        workspace, names = bare_project(scratch / "learning" / bird, split["pool"])
        with workspace:
            suggested = workspace.suggestions.types()
            true = true_labels(suggested.tiles, names)
            rows = [(index, row) for index, row in enumerate(suggested.rows) if row.name]
            answers = {index: Counter(true[row.clear].tolist()).most_common(1)[0][0] for index, row in rows}
            count = workspace.suggestions.answer(suggested, answers)
            wrong = sum((true[row.clear] != answers[index]).sum() for index, row in rows)
            error = syllable_error(workspace, split["test"])
        print(f"{bird}: {error:.2f}, from {len(rows)} answers that decided {count} sounds, {wrong} of them wrongly")


def songs(scratch):
    print("After 3 songs of the pool: examples of the rarest type, and syllables typed; suggested / mean of the draws")
    for bird, split in splits().items():
        workspace, names = bare_project(scratch / "songs" / bird, split["pool"])
        chosen = []
        with workspace:
            for _ in range(3):
                id_ = workspace.suggestions.next_song()
                chosen.append(names[id_])
                workspace.edit.decide("Label", {id_: truth()[names[id_]]})
                workspace.edit.check(id_)
        repertoire = {each.label for name in split["pool"] for each in truth()[name]}
        draws = [[split["pool"][index] for index in draw] for draw in split["draws"]["3"]]
        counts = [Counter(each.label for name in draw for each in truth()[name]) for draw in (chosen, *draws)]
        rarest, typed = np.array([(min(count[name] for name in repertoire), count.total()) for count in counts]).T
        print(f"{bird}: rarest {rarest[0]} / {rarest[1:].mean():.1f}, typed {typed[0]} / {typed[1:].mean():.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place_:
        os.environ["ORTOLAN_HOME"] = place_
        for check in (types, learning, songs):
            if check.__name__ in (sys.argv[1:] or [check.__name__]):
                check(Path(place_))
