"""How good a project's model is, and whether more labels or adaptation would make it better."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from ortolan.api.batch import reading_one_repertoire
from ortolan.api.workspace import Workspace
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.features.evaluation.experiments import Evaluator
from ortolan.features.outcome import Outcome, ReadOptions
from ortolan.learn.evaluation.caller_experiment import CallerExperiment
from ortolan.learn.evaluation.held_out import HeldOutReport
from ortolan.learn.evaluation.learning_curve import LearningCurves
from ortolan.learn.labeller import Options


class Experiment(StrEnum):
    HELD_OUT = "held-out"
    LEARNING_CURVE = "learning-curve"
    INDIVIDUALS = "individuals"


@dataclass
class Evaluation(Outcome):
    """The outcome of `evaluate`."""

    result: HeldOutReport | LearningCurves | CallerExperiment | None = None
    """One kind for each experiment."""


def evaluator(workspace: Workspace) -> Evaluator:
    return Evaluator(workspace.project, workspace.learning, workspace.pool, workspace.activities)


def evaluate(
    folder: Path | str,
    experiment: Experiment | str = Experiment.HELD_OUT,
    *,
    methods: Sequence[str] = (),
    options: Options | None = None,
    leave_out: Collection[str] = (),
    full: bool = False,
    jobs: int | None = None,
    read: ReadOptions = ReadOptions(),
    progress: Progress = no_progress,
) -> Evaluation:
    """Test how good a model of the labels in a folder is. Nothing is written.

    `experiment` is `"held-out"`, `"learning-curve"` or `"individuals"`. By default it uses the project's method. Only
    the learning curve takes several `methods`, and types to `leave_out`. The held-out test of `auto` is a quick
    estimate unless it is to be `full`, which trains each model as a project's is and takes several times as long.

    ```python
    report = ortolan.evaluate("taught").result
    print(report.syllable_error, report.slips, report.count("a", "b"))
    ```
    """
    if experiment not in tuple(Experiment):
        raise OrtolanError(f"There is no experiment called {experiment!r}. Choose one of {', '.join(Experiment)}.")
    if experiment != Experiment.LEARNING_CURVE and (len(methods) > 1 or leave_out):
        raise OrtolanError("Only the learning curve compares several methods or leaves types out.")
    outcome, method = Evaluation(), next(iter(methods), None)
    with reading_one_repertoire(folder, read, outcome, progress, jobs) as workspace:
        tests = evaluator(workspace)
        if experiment == Experiment.LEARNING_CURVE:
            outcome.result = tests.learning_curves(methods, options, leave_out, progress)
        elif experiment == Experiment.INDIVIDUALS:
            outcome.result = tests.individuals(method, options, progress)
        else:
            outcome.result = tests.held_out(method, options, progress, full)
    return outcome
