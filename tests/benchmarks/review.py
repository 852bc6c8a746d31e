"""The review queue and the audit: `python -m tests.benchmarks.review [technician] [audit] [speed] [window]`.

The technician is simulated: it answers from the labels that people gave the corpus, through the window's API.
"""

import argparse
import os
import random
import shutil
import tempfile
import time
from pathlib import Path
from statistics import mean

import numpy as np

import ortolan
from ortolan.core.proposals import Proposals
from ortolan.core.syllables import State
from ortolan.features.audit.statistics import FEWEST_SYLLABLES, Estimate, StretchErrors, cut, draw
from ortolan.features.review.queue import RETRAIN_EVERY
from ortolan.learn.evaluation.metrics import edit_distance
from ortolan.project.storage.models import StoredProposals
from tests.benchmarks.window import Bench
from tests.support import corpus
from tests.support.songs import write_bird
from tests.support.technician import Technician

REVIEWED_SHARE = 0.05


def item_view(folder, bird, draw_number):
    """A project of three labelled songs and the bird's test files, and the test files' true syllables by id."""
    split = corpus.splits()[bird]
    taught = [split["pool"][index] for index in split["draws"]["3"][draw_number]]
    for name in taught + split["test"]:
        for source in ((corpus.CORPUS / name), (corpus.CORPUS / name).with_suffix(".rec")):
            if source.exists():
                shutil.copyfile(source, folder / source.name)
    for name in taught:
        rows = "".join(f"{each.onset_s},{each.offset_s},{each.label}\n" for each in corpus.truth()[name])
        (folder / f"{Path(name).name}.csv").write_text(f"onset_s,offset_s,label\n{rows}")
    workspace = ortolan.open_project(folder, jobs=1)
    workspace.learning.learn()
    return workspace, {workspace.recording(Path(name).name).id: corpus.truth()[name] for name in split["test"]}


def syllable_error(workspace, truth):
    edits = (
        edit_distance([each.label for each in true], [each.label for each in workspace.syllables(id_) if each.label])
        for id_, true in truth.items()
    )
    return 100 * sum(edits) / sum(map(len, truth.values()))


def review(bird, draw_number, at_random):
    """The error before and after. An answer costs the true syllables that it touches, and at least one."""
    with tempfile.TemporaryDirectory() as folder:
        workspace, truth = item_view(Path(folder), bird, draw_number)
        with workspace:
            technician, rng = Technician(workspace, truth), random.Random(draw_number)
            before, budget, answers = (
                syllable_error(workspace, truth),
                REVIEWED_SHARE * sum(map(len, truth.values())),
                0,
            )
            while True:
                if at_random:
                    shown = [(id_, each) for id_ in truth for each in workspace.syllables(id_)]
                    id_, chosen = rng.choice([one for one in shown if one[1].state is State.PROPOSED])
                    item, span = None, chosen.span
                elif item := next(iter(workspace.review.head()), None):
                    id_, span = item.place
                    if id_ not in truth:  # A dispute in the taught songs can change nothing that is scored.
                        workspace.review.skip(item)
                        continue
                else:
                    break
                if (budget := budget - max(len(technician.touched(id_, span)), 1)) < 0:
                    break
                technician.answer(item) if item else technician.correct(id_, span)
                if (answers := answers + 1) % RETRAIN_EVERY == 0:
                    workspace.learning.learn()
            workspace.learning.learn()
            return before, syllable_error(workspace, truth)


def technician(options):
    print(f"Syllable error in %, after reviewing {REVIEWED_SHARE:.0%} of syllables; {options.draws} draws of 3 songs")
    rows = []
    for bird in options.only or corpus.splits():
        runs = [(*review(bird, number, False), review(bird, number, True)[1]) for number in range(options.draws)]
        rows.append(np.mean(runs, axis=0))
        print("{:10} before {:.2f}  queue {:.2f}  random {:.2f}".format(bird, *rows[-1]), flush=True)
    print("{:10} before {:.2f}  queue {:.2f}  random {:.2f}".format("mean", *np.mean(rows, axis=0)))


def population(rng, error, clustered, silence_s, songs=1500):
    """What checking each stretch would find, with real songs' timing if the corpus is here."""
    if corpus.CORPUS.is_dir():
        timings = [np.array([each.span for each in song]) for song in corpus.truth().values()]
    else:
        timings = [1 + 0.13 * np.arange(80)[:, None] + [0, 0.08]]
    findings = []
    for song in range(songs):
        spans = timings[song % len(timings)]
        # Clustered: recordings differ tenfold in quality, and a third of the faults spoil two syllables in a row.
        rate = error * (rng.gamma(1.0) / (4 / 3) if clustered else 1)
        faults = rng.choice(4, len(spans), p=[1 - rate, 0.4 * rate, 0.4 * rate, 0.2 * rate])
        for index in np.flatnonzero(faults[:-1]):
            if clustered and rng.random() < 1 / 3:
                faults[index + 1] = faults[index]
        misnamed, missed, spurious = (faults == kind for kind in (1, 2, 3))
        edges = cut((0.0, spans[:, 1].max() + silence_s), spans[~missed], 0.07)
        place = np.searchsorted(edges, spans.mean(axis=1), "right") - 1
        counts = [np.bincount(place, side, len(edges) - 1) for side in (~missed, ~spurious, misnamed, missed, spurious)]
        findings += [StretchErrors(not shown, *map(int, rest)) for shown, *rest in zip(*counts, strict=True)]
    return findings


def audits(findings, rng, count=500, syllables=1000, width=None):
    """The true error, the share of intervals that cover it, and their mean width. With `width`, stop when told to."""
    table = np.array(findings)
    quiet, true = table[:, 0] > 0, table[:, 2:].sum() / table[:, 1].sum()
    intervals = []
    for _ in range(count):
        order = draw(quiet, rng)
        stop, strata = np.searchsorted(np.cumsum(table[order, 1]), syllables) + 1, ((~quiet).sum(), quiet.sum())
        while (estimate := Estimate.of(table[order[:stop]], *strata)) and width and estimate.more_for(width):
            stop += 5
        intervals.append(estimate.interval)
    return true, mean(float(low <= true <= high) for low, high in intervals), np.diff(intervals).mean()


def audit(options):
    print("500 audits of 1,000 syllables")
    rng = np.random.default_rng(0)
    for title, *kind in (
        ("independent errors", 0.01, False, 1),
        ("clustered errors", 0.01, True, 1),
        ("clustered, 95 % silence", 0.01, True, 200),
        ("clustered, few", 0.002, True, 1),
        ("clustered, many", 0.05, True, 1),
    ):
        true, covered, width = audits(population(rng, *kind), rng)
        print(f"{title:24} error {true:.2%}  covered {covered:.1%}  width {100 * width:.2f} points")
    print("500 audits with clustered errors, each stopped when the window says so")
    for error in (0.01, 0.02):
        true, covered, _ = audits(population(rng, error, True, 1), rng, syllables=FEWEST_SYLLABLES, width=0.02)
        print(f"{'2 points wanted':24} error {true:.2%}  covered {covered:.1%}")


def big_project(folder, recordings=5000, syllables=80, hours=0):
    """Links to one generated song, drawn out with silence to `hours`, and made-up proposals with many doubts."""
    write_bird(folder, unlabelled=1)
    if hours:
        with (folder / "song3.wav").open("r+b") as file:
            size = round(hours * 3600 * 32_000) * 2
            for place, value in ((4, size + 36), (40, size)):
                file.seek(place)
                file.write(value.to_bytes(4, "little"))
            file.truncate(size + 44)
    for number in range(recordings - 4):
        (folder / f"copy{number}.wav").hardlink_to(folder / "song3.wav")
    workspace, rng = ortolan.open_project(folder, jobs=1), np.random.default_rng(0)
    model = workspace.learning.train()
    for one in workspace.recordings():
        if one.done:
            continue
        onsets = np.linspace(0, one.info.duration_s, syllables, endpoint=False)
        bounds = np.column_stack([onsets, onsets + 0.6 * onsets[1] * rng.lognormal(0, 0.06, syllables)])
        chances = rng.dirichlet(np.ones(len(model.types)), syllables) * rng.beta(0.04, 3, (syllables, 1))
        chances[np.arange(syllables), np.arange(syllables) % len(model.types)] += 1 - chances.sum(axis=1)
        found = Proposals.from_probabilities(model.types, bounds, chances)
        workspace.views.put_proposals(
            one.id, StoredProposals(model.id, one.stamp, found, Proposals(found.types, found.rows[:0]))
        )
    return workspace


def timed(title, work, times=1):
    spent = []
    for _ in range(times):
        started = time.perf_counter(), time.thread_time()
        work()
        spent.append((time.perf_counter() - started[0], time.thread_time() - started[1]))
    wall_ms, cpu_ms = 1000 * np.percentile(spent, 95, axis=0)
    print(f"{title:44} {wall_ms:8.1f} ms  (CPU {cpu_ms:.1f})")


def speed(options):
    print("5,000 recordings and 400,000 syllables; the 95th percentile where repeated")
    with tempfile.TemporaryDirectory() as folder, big_project(Path(folder)) as workspace:
        queue = workspace.review
        timed("First ranking (background)", queue.update)
        print(f"{queue.outlook().total:,} items")
        timed("Answer, and rank again (background)", lambda: (queue.accept(*queue.head()), queue.update()), 5)
        queue.keep_up(workspace.scheduler)
        workspace.learning.automatic = False
        timed("Answer, and get the next item", lambda: (queue.accept(*queue.head()), queue.head(), time.sleep(0)), 150)
        timed("The list of 40 items (background)", lambda: queue.head(40), 20)
        workspace.wait()
        timed("Start an audit (background)", workspace.audit.start)
        for _ in range(110):
            workspace.audit.confirm(workspace.audit.report().next)
        timed("Confirm a stretch, and report", lambda: workspace.audit.confirm(workspace.audit.report().next), 40)
        timed("Look for drift (background)", workspace.watching.drift)


def time_tab(folder, with_learning):
    bench = Bench(folder)
    view = bench.window.view

    def drawn():
        return view.page.mode.is_working and view.page.mode.item_view.lanes.spectrogram.complete

    bench.time("open the tab, to its first item", 0, lambda _: view.open_tab("Review"), 1, drawn)
    bench.page = view.page
    bench.until(lambda: not bench.workspace.review.outlook().behind)
    bench.time("answer, to the next item", 50, lambda _: bench.press("Return"), 60, drawn, pause_s=0.2)
    bench.time("undo, to the item", 50, lambda _: bench.press("Ctrl+Z"), 20, drawn, pause_s=0.1)
    if with_learning:
        bench.workspace.learning.automatic = True
        bench.time("answer, to the next item, learning", 50, lambda _: bench.press("Return"), 60, drawn, pause_s=0.2)
    else:
        bench.press("Ctrl+U")
        bench.time("start an audit", 0, lambda _: view.page.audit.start(), 1, drawn)
        bench.time("confirm a stretch, to the next", 50, lambda _: bench.press("Return"), 130, drawn, pause_s=0.05)
    bench.window.close()


def window(options):
    from ortolan.gui import application

    application.start()
    for title, with_learning, size in (
        ("5,000 recordings, 400,000 syllables", False, ()),
        ("The same, while the model retrains and relabels", True, ()),
        ("One recording of 10 hours, 200,000 syllables", False, (4, 200_000, 10)),
    ):
        print(f"{title}; median and 95th percentile")
        with tempfile.TemporaryDirectory() as folder:
            big_project(Path(folder), *size).close()
            time_tab(Path(folder), with_learning)


def main():
    parts = {"technician": technician, "audit": audit, "speed": speed, "window": window}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--only", nargs="*", help="birds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["ORTOLAN_HOME"] = home
        for name in options.parts:
            parts[name](options)


if __name__ == "__main__":
    main()
