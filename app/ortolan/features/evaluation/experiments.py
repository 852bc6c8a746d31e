"""Held-out tests and learning curves, shared out among workers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ortolan.core.progress import Progress
from ortolan.features.labelling.training import train_project
from ortolan.learn.evaluation.held_out import Fold, HeldOutReport, SongResult, plan_folds, score_song
from ortolan.learn.evaluation.learning_curve import DRAWS, LearningCurve, LearningCurves, plan_curve, run_draw
from ortolan.learn.labeller import Options, TrainingRecording
from ortolan.learn.model_file import Model
from ortolan.project.storage.models import GENERAL
from ortolan.tasks.pool import Runner

Result = TypeVar("Result")


def held_out_report(
    training_data: Sequence[TrainingRecording],
    method: str,
    options: Options,
    base: Model | None,
    runner: Runner,
    progress: Progress,
) -> HeldOutReport:
    """Each fold's models are made just as the project's are, adaptation included."""
    folds = _in_order(runner, _test_fold, (method, options, base), plan_folds(training_data), "Testing", progress)
    return HeldOutReport.of(base.method if base else method, training_data, [song for fold in folds for song in fold])


def learning_curves(
    training_data: Sequence[TrainingRecording],
    methods: Mapping[str, Options],
    left_out: Collection[str],
    runner: Runner,
    progress: Progress,
) -> LearningCurves:
    plan = plan_curve(training_data, left_out)
    tasks = [(method, options, draw) for method, options in methods.items() for draw in range(DRAWS)]
    draws = _in_order(runner, run_draw, plan, tasks, "Drawing the learning curve", progress)
    curves = [LearningCurve(*each) for each in zip(methods, np.reshape(draws, (len(methods), DRAWS, -1)), strict=True)]
    return LearningCurves(plan.sizes, curves, plan.setup)


def _test_fold(recipe: tuple[str, Options, Model | None], fold: Fold) -> list[SongResult]:
    models = train_project(fold.taught, *recipe)
    results = []
    for recording, span in fold.tested:
        model = models.get(recording.individual, models[GENERAL])
        results.append(score_song(model.labeller, recording, span, model.names))
    return results


def _in_order(
    runner: Runner,
    function: Callable[[Any, Any], Result],
    shared: object,
    tasks: Sequence[object],
    stage: str,
    progress: Progress,
) -> list[Result]:
    """The results in the order of the tasks, whichever ends first. Any failure stops them all."""
    places = {id(task): place for place, task in enumerate(tasks)}
    results: dict[int, Result] = {}
    for task, result in runner.map(function, shared, tasks, lambda: progress(stage, len(results), len(tasks))):
        if isinstance(result, Exception):
            raise result
        results[places[id(task)]] = result
    return [results[place] for place in range(len(tasks))]
