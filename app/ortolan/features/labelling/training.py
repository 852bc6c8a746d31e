"""Training and adapting models: the calls that run in a worker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.wording import counted
from ortolan.learn import methods
from ortolan.learn.labeller import Options, TrainingRecording
from ortolan.learn.model_file import Model
from ortolan.project.storage.models import GENERAL

Result = TypeVar("Result")


def train_model(
    training_data: Sequence[TrainingRecording], method: str, options: Options, progress: Progress = no_progress
) -> Model:
    labeller = methods.train(training_data, method, options, progress)
    taught = [recording for recording in training_data if recording.syllables]
    syllables = sum(len(recording.syllables) for recording in taught)
    counts = [counted(syllables, "syllable"), counted(len(labeller.types), "type"), counted(len(taught), "recording")]
    return Model.of(labeller, "Trained on {} of {} in {}.".format(*counts))


def adapt_model(
    base: Model,
    training_data: Sequence[TrainingRecording],
    supervised: bool,
    options: Options,
    progress: Progress = no_progress,
) -> Model:
    from ortolan.learn.adaptation import adapt

    names = _with_new_types(base.names, training_data)
    own = {name: own for own, name in reversed(names.items())}
    training_data = [
        replace(recording, syllables=tuple(each._replace(label=own[each.label]) for each in recording.syllables))
        for recording in training_data
    ]
    adaptation = adapt(base.labeller, training_data, supervised, options, progress)
    return Model.of(adaptation.labeller, adaptation.summary, names)


def train_project(
    training_data: Sequence[TrainingRecording],
    method: str,
    options: Options,
    base: Model | None,
    progress: Progress = no_progress,
) -> dict[str, Model]:
    """The general model, which is `base` if given, and one adapted from it for each individual with labels."""
    individuals = sorted({recording.individual for recording in training_data if recording.syllables})
    models = {GENERAL: base or train_model(training_data, method, options, progress)}
    if base or len(individuals) > 1:
        general = models[GENERAL]
        for individual in individuals:
            own = [recording for recording in training_data if recording.individual == individual]
            models[individual] = adapt_model(general, own, True, options if general.method == method else {}, progress)
    return models


def skipping_bad_files(
    learn: Callable[[Sequence[TrainingRecording]], Result],
    training_data: Sequence[TrainingRecording],
    report: Callable[[list[BadFile]], None],
) -> Result:
    """Audio that fails in mid-training is reported, and training starts again without it."""
    while True:
        try:
            return learn(training_data)
        except BadFile as problem:
            others = [
                recording for recording in training_data if getattr(recording.sound, "path", None) != problem.path
            ]
            if len(others) == len(training_data):
                raise
            report([problem])
            training_data = others


def _with_new_types(names: Mapping[str, str], training_data: Sequence[TrainingRecording]) -> dict[str, str]:
    """A labeller knows its types by their names at training, which a new label may have taken over since."""
    extended = dict(names)
    for label in sorted(
        {each.label for recording in training_data for each in recording.syllables} - set(names.values())
    ):
        own = label
        while own in extended:
            own += "'"
        extended[own] = label
    return extended
