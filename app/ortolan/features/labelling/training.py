"""Training and adapting models: the calls that run in a worker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.wording import counted
from ortolan.learn import methods
from ortolan.learn.labeller import Lesson, Options
from ortolan.learn.model_file import Model
from ortolan.project.storage.models import GENERAL

Result = TypeVar("Result")


def train_model(lessons: Sequence[Lesson], method: str, options: Options, progress: Progress = no_progress) -> Model:
    labeller = methods.train(lessons, method, options, progress)
    taught = [lesson for lesson in lessons if lesson.syllables]
    syllables = sum(len(lesson.syllables) for lesson in taught)
    counts = [counted(syllables, "syllable"), counted(len(labeller.types), "type"), counted(len(taught), "recording")]
    return Model.of(labeller, "Trained on {} of {} in {}.".format(*counts))


def adapt_model(
    base: Model, lessons: Sequence[Lesson], supervised: bool, options: Options, progress: Progress = no_progress
) -> Model:
    from ortolan.learn.adaptation import adapt

    if supervised and not any(lesson.syllables for lesson in lessons):
        raise OrtolanError("There are no labelled syllables to adapt to. Label a few songs, or adapt without labels.")
    names = _with_new_types(base.names, lessons)
    own = {name: own for own, name in reversed(names.items())}
    lessons = [
        replace(lesson, syllables=tuple(each._replace(label=own[each.label]) for each in lesson.syllables))
        for lesson in lessons
    ]
    adaptation = adapt(base.labeller, lessons, supervised, options, progress)
    return Model.of(adaptation.labeller, adaptation.summary, names)


def train_project(
    lessons: Sequence[Lesson], method: str, options: Options, base: Model | None, progress: Progress = no_progress
) -> dict[str, Model]:
    """The general model, which is `base` if given, and one adapted from it for each individual with labels."""
    individuals = sorted({lesson.individual for lesson in lessons if lesson.syllables})
    models = {GENERAL: base or train_model(lessons, method, options, progress)}
    if base or len(individuals) > 1:
        general = models[GENERAL]
        for individual in individuals:
            own = [lesson for lesson in lessons if lesson.individual == individual]
            models[individual] = adapt_model(general, own, True, options if general.method == method else {}, progress)
    return models


def skipping_bad_files(
    learn: Callable[[Sequence[Lesson]], Result], lessons: Sequence[Lesson], report: Callable[[list[BadFile]], None]
) -> Result:
    """Audio that fails in mid-training is reported, and training starts again without it."""
    while True:
        try:
            return learn(lessons)
        except BadFile as problem:
            others = [lesson for lesson in lessons if getattr(lesson.sound, "path", None) != problem.path]
            if len(others) == len(lessons):
                raise
            report([problem])
            lessons = others


def _with_new_types(names: Mapping[str, str], lessons: Sequence[Lesson]) -> dict[str, str]:
    """A labeller knows its types by their names at training, which a new label may have taken over since."""
    extended = dict(names)
    for label in sorted({each.label for lesson in lessons for each in lesson.syllables} - set(names.values())):
        own = label
        while own in extended:
            own += "'"
        extended[own] = label
    return extended
