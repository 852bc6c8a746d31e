"""Fit the weights that all `auto` models share: `python -m tests.benchmarks.combiner [--write] [FOLDER...]`.

Each FOLDER is a changed copy of the finch corpus, from `perturb.py`. `--write` fits the weights on all sets, and stores
them in resources/combiner.json. Every set is then scored twice: by the stored weights, and by some fitted without it.
"""

import json
import multiprocessing
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from ortolan.core import spans
from ortolan.core.proposals import Proposals
from ortolan.core.spans import share_inside
from ortolan.io.places import resource
from ortolan.learn.auto.blocks import normalise, read_blocks
from ortolan.learn.auto.combiner import ONE_TYPE, SEVERAL_TYPES, WEIGHTS_FILE, Combiner, Perceptron, load_combiner
from ortolan.learn.auto.evidence import Evidence, find_evidence
from ortolan.learn.auto.network import sigmoid
from ortolan.learn.auto.prediction import decode_rows
from ortolan.learn.auto.rows import block_rows
from ortolan.learn.auto.second_look import SecondLook, look_again
from ortolan.learn.auto.voice import Voice
from ortolan.learn.evaluation.metrics import LEAST_OVERLAP, edit_distance
from ortolan.learn.labeller import TrainingRecording
from ortolan.learn.methods import train
from tests.benchmarks.field import right_count
from tests.benchmarks.tasks import further_tasks, relabelled
from tests.support import corpus
from tests.support.audio import open_audio

PURPOSES = ONE_TYPE, SEVERAL_TYPES
WEIGHTS = {"own": 0.15, "noise": 0.2, "stranger": 0.01, "further": 0.3}
"""Of each kind of case, against a set's test recordings. Changed copies count `CHANGED`, and a finch `FINCH` times."""
CHANGED, FINCH, FINCH_TEST = 1.0, 2.0, 3.0
MEMBERS, STEPS, BATCH = 3, 1200, 768
SIZES = (10, 3e-4), (8, 5e-4), (10, 7e-4)
"""The hidden units and the weight decay of the three perceptrons."""
HIDDEN_DECAY = {ONE_TYPE: 8, SEVERAL_TYPES: 2}
"""Times that decay. The sets with one type are small and differ widely, so their weights stay nearly linear."""
NOISE = 0.1
"""Added to every input."""
OTHER = 0.25
SAME_SINGER = {
    "two-singers": {"stone-curlew", "flycatcher"},
    "stone-curlew": {"two-singers"},
    "flycatcher": {"two-singers"},
}
"""Sets that share recordings are left out together."""


class Block(NamedTuple):
    """One voice's evidence on one block, and how each candidate matches the truth."""

    voice: Voice
    evidence: Evidence
    nearest: np.ndarray
    fit: np.ndarray
    best_fit: np.ndarray
    kinds: np.ndarray
    covered: np.ndarray


class Case(NamedTuple):
    name: str
    kind: str
    recordings: list[tuple[tuple, list[Block]]]
    weight: float
    """Of each of its candidates and rows."""

    @property
    def purpose(self):
        return ONE_TYPE if len(self.blocks[0].voice.types) == 1 else SEVERAL_TYPES

    @property
    def blocks(self):
        return [block for _, blocks in self.recordings for block in blocks]


def judged(recording, voices):
    for voice in voices:
        true = [each for each in recording.syllables if len(voices) == 1 or each.label in voice.types]
        true_s = np.array([each.span for each in true] + [(-2, -1)])
        kinds = np.array([voice.types.index(each.label) if each.label in voice.types else -1 for each in true] + [-1])
        for block in read_blocks(recording.sound, voice.frontend):
            evidence = find_evidence(normalise(block), voice)
            # The power would take much memory, and is of no more use.
            heard = replace(evidence.normalised, block=replace(block, power=block.power[:0].copy()))
            evidence = evidence._replace(normalised=heard)
            overlaps = spans.overlap(evidence.bounds_s[:, None], true_s)
            nearest, covered = overlaps.argmax(axis=1), share_inside(evidence.bounds_s, spans.union(map(tuple, true_s)))
            best_fit = overlaps.max(axis=0, initial=0)[nearest]
            yield Block(voice, evidence, nearest, overlaps.max(axis=1), best_fit, kinds[nearest], covered)


def gather(job):
    """One model's cases. `parts` gives each kind's recordings, and its weight in all."""
    name, taught, parts = job
    voices, made = [replace(voice, memory={}) for voice in train(taught).voices], []
    for kind, (recordings, weight) in parts.items():
        recordings = [each for each in recordings if each.sound.rate_hz > voices[0].frontend.layout.high_hz]
        blocks = [(each.syllables, list(judged(each, voices))) for each in recordings]
        made += [Case(name, kind, blocks, weight / (sum(len(each.syllables) for each in recordings) or 100))] * bool(
            blocks
        )
    return made


def jobs(folders):
    finches = {name: tests for name, _, tests in corpus.sets([corpus.CORPUS])}
    changed = {(folder.name, name): tests for folder in folders for name, _, tests in corpus.sets([folder])}
    noise = [TrainingRecording(open_audio(path)) for path in sorted(corpus.CORPUS.glob("field/noise/*"))]
    for name, draws, tests in corpus.sets():
        for number, taught in enumerate(draws):
            parts = {"own": taught[:4], "noise": noise[number::7]}
            if name in finches:
                parts |= {kind: each[number % 2 :: 2] for (kind, bird), each in changed.items() if bird == name}
                strangers = [each[number] for bird, each in finches.items() if bird != name]
                parts["stranger"] = [relabelled(each, {one.label: "?" for one in each.syllables}) for each in strangers]
            share = (FINCH if name in finches else 1) / len(draws)
            weighed = {kind: (each, share * WEIGHTS.get(kind, CHANGED)) for kind, each in parts.items()}
            yield name, taught, weighed | {"test": (tests, share * (FINCH_TEST if name in finches else 1))}
    for name, taught, tests in further_tasks():
        yield name, taught, {"further": (tests, WEIGHTS["further"])}


def candidate_types(block):
    right = (block.fit == block.best_fit) & (block.fit > 0.5) & (block.kinds >= 0)
    return [part[right] for part in block.evidence.for_types()], block.kinds[right]


def doubt_types(first):
    chosen = first.chosen[first.look.rows]
    right = (first.block.fit[chosen] > LEAST_OVERLAP) & (first.block.kinds[chosen] >= 0)
    return [part[right] for part in first.look.for_types()], first.block.kinds[chosen][right]


def fit_naming(parts_by_case, examples):
    """A conditional logit over the types, which starts from the first kind of evidence and forgives slips."""
    tables = []
    for case, parts in parts_by_case:
        rows = []
        for evidence, kinds in map(examples, parts if case.kind not in ("own", "noise", "stranger") else ()):
            table = np.einsum("nc,nte->ntce", *evidence)
            rows.append(table - table[np.arange(len(table)), kinds][:, None])
        if rows and rows[0].shape[1] > 1 and len(table := np.concatenate(rows)):
            tables.append((table[:500], case.weight * len(table) / len(table[:500])))
    start = np.zeros(tables[0][0].shape[2:])
    start[0, 0] = 3

    def loss(weights):
        value, gradient = 0.004 * np.sum((weights - start.ravel()) ** 2), 0.008 * (weights - start.ravel())
        for table, weight in tables:
            flat = table.reshape(-1, len(weights))
            odds = np.exp(np.minimum(flat @ weights.astype(np.float32), 40)).reshape(table.shape[:2])
            right = 1 / odds.sum(axis=1, keepdims=True)
            value -= weight * np.log(right + 0.003).sum()
            gradient = gradient + weight * (odds * right**2 / (right + 0.003)).ravel() @ flat
        return value, gradient

    fitted = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 20}).x
    return fitted.reshape(start.shape).astype(np.float32)


def candidate_examples(block, naming):
    nearly_best = np.clip((block.fit / np.maximum(block.best_fit, 1e-9) - 0.75) / 0.2, 0, 1)
    targets = nearly_best * np.clip((block.fit - 0.25) / 0.25, 0, 1)
    return block.evidence.for_presence(block.evidence.naming(naming)), targets[:, None]


def row_targets(block, chosen, shares):
    right = (block.fit[chosen] >= LEAST_OVERLAP) & (block.kinds[chosen] == shares.argmax(axis=1))
    # Of two rows on one syllable, only the one that fits better is right.
    best = np.zeros(block.nearest.max(initial=0) + 1)
    np.maximum.at(best, block.nearest[chosen][right], block.fit[chosen][right])
    right &= block.fit[chosen] == best[block.nearest[chosen]]
    return np.column_stack([right, right | (block.covered[chosen] > 0.4)])


class FirstLook(NamedTuple):
    block: Block
    chosen: np.ndarray
    shares: np.ndarray
    inputs: np.ndarray
    look: SecondLook | None = None

    def row_examples(self):
        return self.inputs, row_targets(self.block, self.chosen, self.shares)

    def looked_again(self, rows):
        chances = sigmoid(rows.logits(self.inputs))
        return self._replace(look=look_again(self.block.evidence, self.block.voice, self.chosen, self.shares, chances))

    def doubt_examples(self, renaming):
        rows, shares = self.look.rows, self.shares.copy()
        shares[rows] = renamed = self.look.naming(renaming)
        targets = row_targets(self.block, self.chosen, shares)
        return np.hstack([self.inputs[rows], self.look.inputs(renamed)]), targets[rows]


def tables(parts_by_case, examples, *arguments):
    for case, parts in parts_by_case:
        inputs, targets = map(np.concatenate, zip(*(examples(part, *arguments) for part in parts), strict=True))
        yield inputs, targets.astype(np.float32), np.full(len(inputs), case.weight)


def fit_perceptron(tables, width, decay, purpose):
    """The mean of several, which start from different weights, as one wider perceptron."""
    table = [np.concatenate(column) for column in zip(*tables, strict=True)]
    members = (fit_member(*table, width, decay, purpose, np.random.default_rng(seed)) for seed in range(MEMBERS))
    direct, hidden, hidden_bias, output, bias = zip(*members, strict=True)
    return Perceptron(
        np.mean(direct, axis=0),
        np.hstack(hidden),
        np.hstack(hidden_bias),
        np.vstack(output) / MEMBERS,
        np.mean(bias, axis=0),
    )


def fit_member(inputs, targets, weights, width, decay, purpose, rng):
    """By Adam on the weighted cross-entropy."""
    shares = weights / weights.sum()
    centre, (size, outputs) = (shares @ inputs).astype(np.float32), (inputs.shape[1], targets.shape[1])
    shapes = {(size, outputs): 0, (size, width): 0.15, (width,): 0, (width, outputs): 0.1, (outputs,): 0}
    model = Perceptron(*(rng.normal(0, spread, shape).astype(np.float32) for shape, spread in shapes.items()))
    means, squares = ([np.zeros_like(part) for part in model] for _ in range(2))
    for step, rows in enumerate(rng.choice(len(inputs), (STEPS, BATCH), p=shares), 1):
        batch = inputs[rows] - centre + NOISE * rng.standard_normal((BATCH, size), np.float32)
        hidden = np.tanh(batch @ model.hidden + model.hidden_bias)
        errors = (sigmoid(batch @ model.direct + hidden @ model.output + model.bias) - targets[rows]) / BATCH
        back = errors @ model.output.T * (1 - hidden**2)
        gradients = (batch.T @ errors, batch.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0))
        for part, gradient, mean, square in zip(model, gradients, means, squares, strict=True):
            gradient += decay * part * (part.ndim > 1) * (1 if part is model.direct else HIDDEN_DECAY[purpose])
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= 0.04 * (1 - step / STEPS) * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-7)
    return model._replace(
        hidden_bias=model.hidden_bias - centre @ model.hidden, bias=model.bias - centre @ model.direct
    )


def fit_for(purpose, chosen):
    """Each purpose also learns a little from the cases of the other."""
    chosen = [case._replace(weight=case.weight * (1 if case.purpose == purpose else OTHER)) for case in chosen]
    blocks = [(case, case.blocks) for case in chosen]
    naming = fit_naming(blocks, candidate_types)
    own_singer = [each for each in blocks if each[0].kind != "stranger"]
    partial = Combiner(
        naming, fit_perceptron(tables(own_singer, candidate_examples, naming), *SIZES[0], purpose), *[None] * 3
    )
    firsts = [
        (case, [FirstLook(block, *decode_rows(block.evidence, block.voice, partial)) for block in parts])
        for case, parts in blocks
    ]
    rows = fit_perceptron(tables(firsts, FirstLook.row_examples), *SIZES[1], purpose)
    firsts = [(case, [each for first in parts if (each := first.looked_again(rows)).look]) for case, parts in firsts]
    firsts = [each for each in firsts if each[1]]
    renaming = fit_naming(firsts, doubt_types)
    doubts = fit_perceptron(tables(firsts, FirstLook.doubt_examples, renaming), *SIZES[2], purpose)
    return partial._replace(rows=rows, renaming=renaming, doubts=doubts)


def scores(case, combiner):
    """Syllable error and event F1, in %."""
    counts = Counter()
    for truth, blocks in case.recordings:
        parts = [Proposals(each.voice.types, block_rows(each.evidence, each.voice, combiner).rows) for each in blocks]
        found = sorted((each for part in parts for each in part.syllables()), key=lambda each: each.span)
        errors = edit_distance(*([each.label for each in side] for side in (truth, found)))
        counts.update(true=len(truth), found=len(found), errors=errors, right=right_count(truth, found))
    return 100 * counts["errors"] / counts["true"], 200 * counts["right"] / (counts["true"] + counts["found"])


def write(combiner):
    def plain(part):
        if isinstance(part, tuple):
            return {name: plain(values) for name, values in part._asdict().items()}
        return np.round(part.astype(float), 4).tolist()

    load_combiner.cache_clear()
    resource(WEIGHTS_FILE).write_text(
        json.dumps({purpose: plain(each) for purpose, each in combiner.items()}) + "\n", encoding="utf-8"
    )


def both_scores(name):
    """Of one set's cases: with the weights that ship, and with weights fitted without the set."""
    own = [case for case in GATHERED if case.name == name and case.kind not in WEIGHTS]
    without = fit_for(
        own[0].purpose, [case for case in GATHERED if case.name not in {name, *SAME_SINGER.get(name, ())}]
    )
    shipped = load_combiner(own[0].purpose)
    return [
        (name if case.kind == "test" else case.kind, [scores(case, shipped), scores(case, without)]) for case in own
    ]


def report(pool):
    results = defaultdict(list)
    for name, figures in chain(*pool.map(both_scores, [name for name, _, _ in corpus.sets()], 1)):
        results[name].append(figures)
    means = {name: np.mean(rows, axis=0) for name, rows in results.items()}
    for group, root in (("finches", corpus.CORPUS), ("wide", corpus.CORPUS / "wide")):
        means[f"mean of {group}"] = np.mean([means[name] for name in corpus.splits(root) if name in means], axis=0)
    for name, ((error, f1), (error_without, f1_without)) in means.items():
        print(f"{name:18} error {error:6.2f}, left out {error_without:6.2f}; F1 {f1:.1f}, left out {f1_without:.1f}")


def fit_to_all(purpose):
    return fit_for(purpose, GATHERED)


if __name__ == "__main__":
    # Forked workers share the cases, which take some gigabytes.
    Pool = multiprocessing.get_context("fork").Pool
    threadpool_limits(1)
    with Pool() as workers:
        GATHERED = list(chain(*workers.imap(gather, jobs([Path(word) for word in sys.argv[1:] if word != "--write"]))))
    if "--write" in sys.argv:
        with Pool() as workers:
            write(dict(zip(PURPOSES, workers.map(fit_to_all, PURPOSES), strict=True)))
    with Pool() as workers:
        report(workers)
