"""Suggested types and the gallery: `python -m tests.benchmarks.gallery [types] [learning] [songs] [speed]`."""

import gc
import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

import ortolan
from ortolan.core.proposals import Proposals
from ortolan.features.gallery.gallery import Order
from ortolan.features.gallery.suggestions import NOISE
from ortolan.learn.evaluation.metrics import edit_distance
from ortolan.project.storage.models import StoredProposals
from tests.benchmarks.timing import place
from tests.support.corpus import recording, splits, truth
from tests.support.projects import decide

RECORDINGS = 5000
MIXED_FROM, SPLITS = 3, 5
"""The technician splits a row that shows so many tiles of another kind, up to so many times."""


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
    from sklearn.metrics import v_measure_score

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
    found = {name: [each.label for each in labeller.propose(recording(name).sound).syllables()] for name in names}
    errors = sum(edit_distance([each.label for each in truth()[name]], found[name]) for name in names)
    return 100 * errors / sum(len(truth()[name]) for name in names)


def commonest(labels):
    return Counter(labels.tolist()).most_common(1)[0]


def learning(scratch):
    print("Syllable error on the test files, in %, after a technician who sees only the tiles shown names the rows")
    for bird, split in splits().items():
        workspace, names = bare_project(scratch / "learning" / bird, split["pool"])
        with workspace:
            suggested = workspace.suggestions.types()
            true = true_labels(suggested.tiles, names)
            for _ in range(SPLITS):
                shown = [(index, true[row.shown]) for index, row in enumerate(suggested.rows) if row.name]
                if mixed := [index for index, seen in shown if len(seen) - commonest(seen)[1] >= MIXED_FROM]:
                    suggested = workspace.suggestions.split(suggested, mixed[0])
            rows = [(index, row) for index, row in enumerate(suggested.rows) if row.name]
            answers = {index: commonest(true[row.shown])[0] for index, row in rows}
            count = workspace.suggestions.answer(suggested, answers)
            wrong = sum((true[row.shown] != answers[index]).sum() for index, row in rows)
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
                decide(workspace, id_, truth()[names[id_]])
                workspace.edit.check(id_)
        repertoire = {each.label for name in split["pool"] for each in truth()[name]}
        draws = [[split["pool"][index] for index in draw] for draw in split["draws"]["3"]]
        counts = [Counter(each.label for name in draw for each in truth()[name]) for draw in (chosen, *draws)]
        rarest, typed = np.array([(min(count[name] for name in repertoire), count.total()) for count in counts]).T
        print(f"{bird}: rarest {rarest[0]} / {rarest[1:].mean():.1f}, typed {typed[0]} / {typed[1:].mean():.0f}")


def timed(title, work):
    started, computed = time.perf_counter(), time.process_time()
    result = work()
    seconds, own_s = time.perf_counter() - started, time.process_time() - computed
    print(f"{title}: {1000 * seconds:.0f} ms ({1000 * own_s:.0f} ms of this process's CPU)", flush=True)
    return result


def propose_everywhere(workspace, names):
    """Train on three songs, and give every copy of a recording the proposals of its original."""
    for id_ in list(names)[:3]:
        decide(workspace, id_, truth()[names[id_]])
        workspace.edit.check(id_)
    record = workspace.learning.train()
    workspace.learning.automatic = False
    found = {name: workspace.learning.model().labeller.propose(recording(name).sound) for name in set(names.values())}
    for id_, name in names.items():
        named = Proposals(found[name].types, found[name].rows[:0])
        workspace.views.put_proposals(
            id_, StoredProposals(record.id, workspace.recording(id_).stamp, found[name], named)
        )


def speed(scratch):
    split, folder = splits()["gy6or6"], scratch / "speed" / "bird"
    sources = islice(cycle(split["pool"] + split["test"]), RECORDINGS)
    by_file = {place(name, folder, f"{number}_").name: name for number, name in enumerate(sources)}
    with ortolan.open_project(folder) as workspace:
        suggested = timed(f"Suggest types, {RECORDINGS} recordings", workspace.suggestions.types)
        timed("Name a row", lambda: workspace.suggestions.answer(suggested, {0: "x"}))
        workspace.undo()
        propose_everywhere(workspace, {one.id: by_file[one.name] for one in workspace.recordings()})
        timed("Suggest a song", lambda: (workspace.repertoire.types(), workspace.suggestions.next_song()))
        matches = timed("Find a sequence", lambda: workspace.finding.find("abc"))
        timed(f"Relabel its {len(matches)} matches", lambda: workspace.finding.relabel(matches, 1, "x"))
        workspace.undo()
    # In a process of its own, so that the memory is the window's.
    window = multiprocessing.get_context("spawn").Process(target=in_the_window, args=[folder])
    window.start()
    window.join()
    if window.exitcode:
        sys.exit(f"The window ended with status {window.exitcode}.")


def in_the_window(folder):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from ortolan.gui.shell.window import MainWindow

    application = QApplication([])
    sys.setswitchinterval(0.001)

    def until(condition):
        application.processEvents()
        while not condition():
            time.sleep(0.0005)
            application.processEvents()
        application.processEvents()

    def frames(title, step, every_s=0.016):
        times = []
        for number in range(200):
            started, computed = time.perf_counter(), time.thread_time()
            step(number)
            application.processEvents()
            times.append((time.perf_counter() - started, time.thread_time() - computed))
            rest = started + every_s
            until(lambda rest=rest: time.perf_counter() > rest)
        print(
            "{}, 95th percentile: {:.1f} ms ({:.1f} ms of CPU)".format(title, *1000 * np.percentile(times, 95, axis=0))
        )

    window = MainWindow(folder)
    window.showNormal()
    window.resize(1366, 740)
    until(lambda: window.view)
    workspace = window.view.context.workspace
    workspace.wait()
    gc.freeze()
    timed(
        "Open the tab", lambda: (window.view.open_tab("Gallery"), until(lambda: window.view.page.browser.model.tiles))
    )
    page = window.view.page
    model, grid, painter = page.browser.model, page.browser.grid, page.browser.tiles
    timed(
        "First page, with every picture", lambda: (page.open("i"), until(lambda: model.tiles and not painter.waiting))
    )
    print(f"  of a gallery of {len(model.tiles)}; {grid.per_page} tiles in sight")
    timed("  then the first map", lambda: until(lambda: not np.isnan(model.positions[::50]).all()))
    bar = grid.verticalScrollBar()
    frames("Scroll while sounds are compared", lambda _: bar.setValue(bar.value() + 40))
    timed(
        "  then the whole map",
        lambda: (workspace.activities.wait(), until(lambda: not np.isnan(model.positions).any())),
    )
    frames("Scroll", lambda _: bar.setValue(bar.value() + 40))
    frames("Drag the scroll bar", lambda number: bar.setValue(number * bar.maximum() // 200))
    frames("Arrow key", lambda _: QTest.keyClick(page, Qt.Key.Key_Right))
    frames("Label one tile, 60 a second", lambda _: QTest.keyClick(page, "i"))
    frames("Label one tile, 10 a second", lambda _: QTest.keyClick(page, "i"), every_s=0.1)
    for order in (Order.ODDNESS, Order.CONFIDENCE):
        before = model.tiles
        timed(
            order.value,
            lambda order=order, before=before: (model.sort(order), until(lambda: model.tiles is not before)),
        )
    total = len(model.tiles)
    model.selection.set(np.arange(total) < 1000, 0)
    recordings = len(set(model.selected.recordings.tolist()))
    title = f"Relabel 1,000 tiles in {recordings} recordings, until the grid shows it"
    timed(title, lambda: (QTest.keyClick(page, "a"), until(lambda: len(model.tiles) == total - 1000)))
    workspace.wait()
    until(lambda: window.view.context.threads.idle)
    timed("Undo that", lambda: (window.view.commands["undo"].trigger(), until(lambda: len(model.tiles) == total)))
    print(f"The window's memory: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place_:
        os.environ["ORTOLAN_HOME"] = place_
        for check in (types, learning, songs, speed):
            if check.__name__ in (sys.argv[1:] or [check.__name__]):
                check(Path(place_))
