"""The registry of methods. Each loads on first use, because some bring heavy libraries."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.learn.labeller import Labeller, Options, TrainingRecording
from ortolan.learn.options import parse_options


class Method(NamedTuple):
    title: str
    module: str
    class_name: str


DEFAULT_METHOD = "auto"
METHODS = {
    "auto": Method("Ortolan's own (recommended)", "ortolan.learn.auto.labeller", "AutoLabeller"),
    "svm-rbf": Method("SVM, RBF kernel (Nicholson 2016)", "ortolan.learn.classic.labeller", "ClassicLabeller"),
    "svm-linear": Method("SVM, linear (Nicholson 2016)", "ortolan.learn.classic.labeller", "ClassicLabeller"),
    "knn": Method("Nearest neighbours (Nicholson 2016)", "ortolan.learn.classic.labeller", "ClassicLabeller"),
    "hmm": Method("Hidden Markov models (Tao et al. 2008)", "ortolan.learn.hmm.labeller", "HmmLabeller"),
}


def check_method(method: str) -> None:
    if method not in METHODS:
        raise OrtolanError(f"There is no method called {method!r}. Choose one of {', '.join(METHODS)}.")


def labeller_class(method: str) -> type[Labeller]:
    check_method(method)
    return getattr(import_module(METHODS[method].module), METHODS[method].class_name)


def train(
    training_data: Sequence[TrainingRecording],
    method: str = DEFAULT_METHOD,
    options: Options | None = None,
    progress: Progress = no_progress,
) -> Labeller:
    chosen = labeller_class(method)
    if not any(recording.syllables for recording in training_data):
        raise OrtolanError("There are no labelled syllables to learn from. Label a few songs first.")
    return chosen.train(training_data, method, parse_options(chosen.OPTIONS, options or {}), progress)
