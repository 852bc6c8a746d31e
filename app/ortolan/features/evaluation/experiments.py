"""Held-out tests, learning curves and the comparison of individuals, shared out among workers."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from ortolan.core.progress import Progress, no_progress
from ortolan.features.labelling.learning import Learning
from ortolan.features.labelling.training import skipping_bad_files, train_project
from ortolan.learn.evaluation.caller_experiment import CallerExperiment, run_caller_experiment
from ortolan.learn.evaluation.held_out import (
    Fold,
    HeldOutReport,
    LabelError,
    SongResult,
    plan_folds,
    score_quickly,
    score_song,
)
from ortolan.learn.evaluation.learning_curve import DRAWS, LearningCurve, LearningCurves, plan_curve, run_draw
from ortolan.learn.labeller import Options, TrainingRecording
from ortolan.learn.methods import DEFAULT_METHOD, check_method, labeller_class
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
        self,
        method: str | None = None,
        options: Options | None = None,
        progress: Progress = no_progress,
        full: bool = False,
    ) -> HeldOutReport:
        """The errors on labelled songs held out in turn.

        A `full` test makes its models as the project's are made, adaptation included. So does any test of a project
        whose model is not plain `auto`, since a quick one would say little about it.
        """
        start = self._learning.base if method is None else None
        base = start and self._learning.model(start.id)
        ((name, options),) = self._settings([method] if method else [], options).items()

        def test(own: Sequence[TrainingRecording]) -> HeldOutReport:
            individuals = {recording.individual for recording in own if recording.syllables}
            if not (full or base) and name == DEFAULT_METHOD and len(individuals) == 1:
                return self._quick_test(own, progress)
            folds = _in_order(self._pool, _test_fold, (name, options, base), plan_folds(own), "Testing", progress)
            return HeldOutReport.of(base.method if base else name, own, list(chain(*folds)))

        return self._on_training_data(test)

    def label_errors(self, progress: Progress = no_progress) -> list[LabelError]:
        """The labels that a quick test disputes. They are about the labels, so the project's method does not matter."""
        return self._on_training_data(partial(self._quick_test, progress=progress)).slips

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

    def _quick_test(self, own: Sequence[TrainingRecording], progress: Progress) -> HeldOutReport:
        folds = _in_order(self._pool, score_quickly, None, plan_folds(own, quick=True), "Testing", progress)
        return HeldOutReport.of(DEFAULT_METHOD, own, list(chain(*folds)), quick=True)

    def _settings(self, methods: Sequence[str], options: Options | None) -> dict[str, Options]:
        for method in methods:
            check_method(method)
        # Without options there is nothing to parse, and only the workers need a method's code.
        described = {method: method_options(method) if options else () for method in methods or [self._learning.method]}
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
