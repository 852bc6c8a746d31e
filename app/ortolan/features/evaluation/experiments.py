"""Held-out tests, learning curves and the comparison of individuals, shared out among workers."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ortolan.core.progress import Progress, no_progress
from ortolan.features.labelling.learning import Learning
from ortolan.features.labelling.training import skipping_bad_files, train_project
from ortolan.learn.evaluation.caller_experiment import CallerExperiment, run_caller_experiment
from ortolan.learn.evaluation.held_out import Fold, HeldOutReport, SongResult, plan_folds, score_song
from ortolan.learn.evaluation.learning_curve import DRAWS, LearningCurve, LearningCurves, plan_curve, run_draw
from ortolan.learn.labeller import Options, TrainingRecording
from ortolan.learn.methods import labeller_class
from ortolan.learn.model_file import Model
from ortolan.learn.options import Option, parse_options
from ortolan.project.project import Project
from ortolan.project.storage.models import GENERAL
from ortolan.project.training_data import training_data
from ortolan.tasks.activities import Activities
from ortolan.tasks.pool import Pool, Runner

Result = TypeVar("Result")


def method_options(method: str) -> tuple[Option, ...]:
    """What can be set for a method. The first call loads its code."""
    return labeller_class(method).OPTIONS


class Evaluator:
    """Tests on a project's labels as they are now. They read audio, and change nothing.

    Without a method, they use the project's own, with its options.
    """

    def __init__(self, project: Project, learning: Learning, pool: Pool, activities: Activities) -> None:
        self._project, self._learning, self._pool, self._activities = project, learning, pool, activities

    def held_out(
        self, method: str | None = None, options: Options | None = None, progress: Progress = no_progress
    ) -> HeldOutReport:
        """The errors on labelled songs held out in turn, by models made as the project's are, adaptation included."""
        start = self._learning.base if method is None else None
        base = start and self._learning.model(start.id)
        ((name, options),) = self._settings([method] if method else [], options).items()

        def test(own: Sequence[TrainingRecording]) -> HeldOutReport:
            folds = _in_order(self._pool, _test_fold, (name, options, base), plan_folds(own), "Testing", progress)
            return HeldOutReport.of(base.method if base else name, own, [song for fold in folds for song in fold])

        return self._on_training_data(test)

    def learning_curves(
        self,
        methods: Sequence[str] = (),
        options: Options | None = None,
        leave_out: Collection[str] = (),
        progress: Progress = no_progress,
    ) -> LearningCurves:
        """Each of the options goes to the methods that have it. The verdict is about the first method."""
        settings = self._settings(methods, options)

        def test(own: Sequence[TrainingRecording]) -> LearningCurves:
            plan = plan_curve(own, leave_out)
            tasks = [(*setting, draw) for setting in settings.items() for draw in range(DRAWS)]
            draws = _in_order(self._pool, run_draw, plan, tasks, "Drawing the learning curve", progress)
            curves = map(LearningCurve, settings, np.reshape(draws, (len(settings), DRAWS, -1)))
            return LearningCurves(plan.sizes, list(curves), plan.setup)

        return self._on_training_data(test)

    def individuals(
        self, method: str | None = None, options: Options | None = None, progress: Progress = no_progress
    ) -> CallerExperiment:
        """Each individual labelled by a model of the others, by its own, and by the first adapted to it."""
        (setting,) = self._settings([method] if method else [], options).items()
        map_ = partial(_in_order, self._pool, progress=progress)
        return self._on_training_data(lambda own: run_caller_experiment(own, *setting, map_))

    def _settings(self, methods: Sequence[str], options: Options | None) -> dict[str, Options]:
        described = {method: method_options(method) for method in methods or [self._learning.method]}
        given = parse_options([option for own in described.values() for option in own], options or {})
        return {
            method: {
                **(self._learning.options if method == self._learning.method else {}),
                **{option.name: given[option.name] for option in own if option.name in given},
            }
            for method, own in described.items()
        }

    def _on_training_data(self, test: Callable[[Sequence[TrainingRecording]], Result]) -> Result:
        own = training_data(self._project, self._project.recordings())
        return skipping_bad_files(test, own, self._activities.report)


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
