"""The comparisons of Nicholson 2016 on the corpus: error in %, averaged over types, by the number of training songs.

python -m tests.benchmarks.nicholson [BIRD ...]
"""

import sys
from dataclasses import replace
from pathlib import PurePosixPath

from ortolan.core.progress import no_progress
from ortolan.features.evaluation.experiments import learning_curves
from ortolan.learn.classic.classifiers import CLASSIFIERS
from ortolan.tasks.pool import Inline
from tests.support import corpus

INTRODUCTORY_NOTE = "i"


def compare(title, training_data, methods, left_out=()):
    result = learning_curves(training_data, methods, left_out, Inline(), no_progress)
    print(f"\n{title}. {result.setup}\n{'songs':12}" + "".join(f"{size:7}" for size in result.sizes))
    for curve in result.curves:
        print(f"{curve.method:12}" + "".join(f"{100 * (1 - mean):7.2f}" for mean in curve.mean), flush=True)


def main():
    if not corpus.CORPUS.is_dir():
        sys.exit("The corpus is not beside this checkout.")
    for bird in sys.argv[1:] or corpus.splits():
        names = corpus.splits()[bird]["pool"] + corpus.splits()[bird]["test"]
        training_data = [replace(corpus.recording(name), day=PurePosixPath(name).parent.name) for name in names]
        compare(f"{bird}, Figure 2: the paper's features", training_data, {method: {} for method in CLASSIFIERS})
        if any(each.label == INTRODUCTORY_NOTE for one in training_data for each in one.syllables):
            compare(f"{bird}, Figure 5: no introductory notes", training_data, {"svm-linear": {}}, [INTRODUCTORY_NOTE])
        for figure, features in ((6, "20"), (7, "10")):
            methods = {method: {"features": features} for method in CLASSIFIERS}
            compare(f"{bird}, Figure {figure}: the set of {features}", training_data, methods)


if __name__ == "__main__":
    main()
