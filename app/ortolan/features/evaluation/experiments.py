"""Held-out tests and learning curves, shared out among workers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ortolan.core.progress import Progress
from ortolan.features.labelling.training import train_project
from ortolan.learn.evaluation.held_out import Fold, Report, SongResult, judge, plan_folds
from ortolan.learn.evaluation.learning_curve import DRAWS, Curve, LearningCurves, plan_curve, run_draw
from ortolan.learn.labeller import Lesson, Options
from ortolan.learn.model_file import Model
from ortolan.project.storage.models import GENERAL
from ortolan.tasks.pool import Runner

Result = TypeVar("Result")


def held_out_report(
    lessons: Sequence[Lesson], method: str, options: Options, base: Model | None, runner: Runner, progress: Progress
) -> Report:
    """Each fold's models are made just as the project's are, adaptation included."""
    folds = _in_order(runner, _test_fold, (method, options, base), plan_folds(lessons), "Testing", progress)
    return Report.of(base.method if base else method, lessons, [song for fold in folds for song in fold])


def learning_curves(
    lessons: Sequence[Lesson],
    methods: Mapping[str, Options],
    left_out: Collection[str],
    runner: Runner,
    progress: Progress,
) -> LearningCurves:
    plan = plan_curve(lessons, left_out)
    tasks = [(method, options, draw) for method, options in methods.items() for draw in range(DRAWS)]
    draws = _in_order(runner, run_draw, plan, tasks, "Drawing the learning curve", progress)
    curves = [Curve(*each) for each in zip(methods, np.reshape(draws, (len(methods), DRAWS, -1)), strict=True)]
    return LearningCurves(plan.sizes, curves, plan.setup)


def _test_fold(recipe: tuple[str, Options, Model | None], fold: Fold) -> list[SongResult]:
    models = train_project(fold.taught, *recipe)
    results = []
    for lesson, span in fold.tested:
        model = models.get(lesson.individual, models[GENERAL])
        results.append(judge(model.labeller, lesson, span, model.names))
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
