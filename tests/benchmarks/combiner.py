"""Fit the weights that all `auto` models share: `python -m tests.benchmarks.combiner [--write] [FOLDER...]`.

Each FOLDER is a changed copy of the finch corpus, from `perturb.py`. Every set is scored twice: by weights fitted on
all sets, and by weights fitted without it. `--write` stores the former in resources/combiner.json.
"""

import json
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ortolan.core import spans
from ortolan.core.proposals import Proposals
from ortolan.core.spans import share_inside
from ortolan.io.places import resource
from ortolan.learn.auto.blocks import normalise, read_blocks
from ortolan.learn.auto.combiner import ONE_TYPE, SEVERAL_TYPES, WEIGHTS_FILE, Combiner, Perceptron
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
from tests.support import corpus
from tests.support.audio import open_audio

DRAWS = 3
WEIGHTS = {"test": 1.0, "own": 0.15, "noise": 0.2, "stranger": 0.01}
"""Of each kind of case within a set. Changed copies count `CHANGED`, and a finch counts `FINCH` times over."""
CHANGED, FINCH, FINCH_TEST = 0.6, 2.0, 3.0
STEPS, BATCH = 1200, 1024
SIZES = (12, 3e-4), (8, 5e-4), (8, 1e-3)
NOISE = 0.1
HIDDEN_DECAY = 4
OTHER = 0.3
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


def cases(folders):
    finches = {name: tests for name, _, tests in corpus.sets([corpus.CORPUS])}
    changed = {(folder.name, name): tests for folder in folders for name, _, tests in corpus.sets([folder])}
    noise = [TrainingRecording(open_audio(path)) for path in sorted(corpus.CORPUS.glob("field/noise/*"))]
    for name, draws, tests in corpus.sets():
        for number, taught in enumerate(draws[:DRAWS]):
            voices = train(taught).voices
            fast_enough = [each for each in noise if each.sound.rate_hz > voices[0].frontend.layout.high_hz]
            parts = {"test": tests, "own": taught[:4], "noise": fast_enough[number::7]}
            if name in finches:
                parts |= {kind: each[number::DRAWS] for (kind, bird), each in changed.items() if bird == name}
                strangers = [each[number] for bird, each in finches.items() if bird != name]
                parts["stranger"] = [
                    TrainingRecording(each.sound, tuple(one._replace(label="?") for one in each.syllables))
                    for each in strangers
                ]
            for kind, recordings in parts.items():
                weight = WEIGHTS.get(kind, CHANGED) / len(draws[:DRAWS])
                weight *= FINCH * (FINCH_TEST if kind == "test" else 1) if name in finches else 1
                weight /= sum(len(each.syllables) for each in recordings) or 100
                if recordings:
                    yield Case(
                        name, kind, [(each.syllables, list(judged(each, voices))) for each in recordings], weight
                    )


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


def fit_perceptron(tables, width, decay):
    """By Adam on the weighted cross-entropy."""
    inputs, targets, weights = map(np.concatenate, zip(*tables, strict=True))
    rng, shares = np.random.default_rng(0), weights / weights.sum()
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
            gradient += decay * part * (part.ndim > 1) * (1 if part is model.direct else HIDDEN_DECAY)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= 0.04 * (1 - step / STEPS) * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-7)
    return model._replace(
        hidden_bias=model.hidden_bias - centre @ model.hidden, bias=model.bias - centre @ model.direct
    )


def fit(chosen):
    """Each purpose has weights of its own, but also learns a little from the other's cases."""
    return {
        purpose: fit_one(
            [case._replace(weight=case.weight * (1 if case.purpose == purpose else OTHER)) for case in chosen]
        )
        for purpose in (ONE_TYPE, SEVERAL_TYPES)
    }


def fit_one(chosen):
    blocks = [(case, case.blocks) for case in chosen]
    naming = fit_naming(blocks, candidate_types)
    own_singer = [each for each in blocks if each[0].kind != "stranger"]
    partial = Combiner(naming, fit_perceptron(tables(own_singer, candidate_examples, naming), *SIZES[0]), *[None] * 3)
    firsts = [
        (case, [FirstLook(block, *decode_rows(block.evidence, block.voice, partial)) for block in parts])
        for case, parts in blocks
    ]
    rows = fit_perceptron(tables(firsts, FirstLook.row_examples), *SIZES[1])
    firsts = [(case, [each for first in parts if (each := first.looked_again(rows)).look]) for case, parts in firsts]
    firsts = [each for each in firsts if each[1]]
    renaming = fit_naming(firsts, doubt_types)
    doubts = fit_perceptron(tables(firsts, FirstLook.doubt_examples, renaming), *SIZES[2])
    return partial._replace(rows=rows, renaming=renaming, doubts=doubts)


def scores(case, combiner):
    """Syllable error and event F1, in %."""
    counts = Counter()
    for truth, blocks in case.recordings:
        parts = [
            Proposals(each.voice.types, block_rows(each.evidence, each.voice, combiner[case.purpose]).rows)
            for each in blocks
        ]
        found = sorted((each for part in parts for each in part.syllables()), key=lambda each: each.span)
        errors = edit_distance(*([each.label for each in side] for side in (truth, found)))
        counts.update(true=len(truth), found=len(found), errors=errors, right=right_count(truth, found))
    return 100 * counts["errors"] / counts["true"], 200 * counts["right"] / (counts["true"] + counts["found"])


def write(combiner):
    def plain(part):
        if isinstance(part, tuple):
            return {name: plain(values) for name, values in part._asdict().items()}
        return np.round(part.astype(float), 4).tolist()

    resource(WEIGHTS_FILE).write_text(
        json.dumps({purpose: plain(each) for purpose, each in combiner.items()}) + "\n", encoding="utf-8"
    )


def report(everything, combiner):
    results = defaultdict(list)
    for name in dict.fromkeys(case.name for case in everything):
        without = fit([case for case in everything if case.name not in {name, *SAME_SINGER.get(name, ())}])
        for case in everything:
            if case.name == name and case.kind not in ("own", "noise", "stranger"):
                results[name if case.kind == "test" else case.kind].append(
                    [scores(case, combiner), scores(case, without)]
                )
    means = {name: np.mean(rows, axis=0) for name, rows in results.items()}
    for group, root in (("finches", corpus.CORPUS), ("wide", corpus.CORPUS / "wide")):
        means[f"mean of {group}"] = np.mean([means[name] for name in corpus.splits(root) if name in means], axis=0)
    for name, ((error, f1), (error_without, f1_without)) in means.items():
        print(f"{name:18} error {error:6.2f}, left out {error_without:6.2f}; F1 {f1:.1f}, left out {f1_without:.1f}")


if __name__ == "__main__":
    gathered = list(cases([Path(word) for word in sys.argv[1:] if word != "--write"]))
    shared = fit(gathered)
    if "--write" in sys.argv:
        write(shared)
    report(gathered, shared)
