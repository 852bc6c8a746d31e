"""`ortolan evaluate`: the tests of the Models tab, as text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

import ortolan
from ortolan.cli.common import Folder, MethodOptions, aligned, pairs, passing
from ortolan.features.outcome import Outcome
from ortolan.learn.methods import METHODS

if TYPE_CHECKING:
    from ortolan.api.evaluation import Evaluation


@passing("jobs")
def evaluate(
    context: typer.Context,
    folder: Folder,
    experiment: Annotated[
        str, typer.Option(metavar="NAME", help="One of held-out, learning-curve, individuals.")
    ] = "held-out",
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"One of {', '.join(METHODS)}; by default the project's. Repeat it to compare learning curves.",
        ),
    ] = None,
    option: MethodOptions = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="Leave a type out of the learning curve. Repeatable.")
    ] = None,
    mistakes: Annotated[bool, typer.Option("--mistakes", help="List the syllable behind every mistake.")] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Train each held-out model in full. Slower, and not an estimate.")
    ] = False,
    **common: Any,
) -> Outcome:
    """Test how good a model of these labels is, and whether more labels will pay."""
    methods, options, left_out = method or (), pairs(option), leave_out or ()
    outcome = ortolan.evaluate(
        folder, experiment, methods=methods, options=options, leave_out=left_out, full=full, **common
    )
    # Only once the progress bar is gone, which would otherwise divert the text to standard error.
    context.call_on_close(lambda: print(*_paragraphs(outcome, mistakes), sep="\n\n"))
    return outcome


def _paragraphs(outcome: "Evaluation", mistakes: bool) -> Iterator[str]:
    # Imported here, so that the other commands start without them.
    from ortolan.features.evaluation import tables
    from ortolan.learn.evaluation.held_out import HeldOutReport
    from ortolan.learn.evaluation.learning_curve import LearningCurves

    result = outcome.result
    if isinstance(result, HeldOutReport):
        hint = " Add --full to train them in full." * result.quick
        yield f"Syllable error {tables.percent(result.syllable_error)} with {result.method}: {result.summary}{hint}"
        yield "Your labels down, the model's across:\n" + aligned(*tables.confusion_table(result))
        yield tables.examples_advice(result) or "No type needs more examples."
        slips = [f"{_place(slip.recording, slip.span)}  {slip.reason}" for slip in result.slips]
        yield "\n".join(["Labels that look like slips:", *slips]) if slips else "No label looks like a slip."
        wrong = sorted(case for cell, cases in result.cells.items() if cell[0] != cell[1] for case in cases)
        if mistakes and wrong:
            lines = (f"{_place(one.recording, one.span)}  {tables.describe_cell(one.true, one.found)}" for one in wrong)
            yield "\n".join(["Mistakes:", *lines])
    elif isinstance(result, LearningCurves):
        yield result.setup
        yield "Accuracy in %, averaged over types, ± the deviation over draws:\n" + aligned(*tables.curve_table(result))
        yield result.verdict
    elif result is not None:
        yield tables.adaptation_verdict(result)
        yield "By the share of an individual's own songs that is used:\n" + aligned(*tables.amounts_table(result))
        yield "By individual:\n" + aligned(*tables.individuals_table(result))
        if result.song_types:
            yield "Over each song type and the commoner ones:\n" + aligned(*tables.song_types_table(result))


def _place(recording: str, span: tuple[float, float]) -> str:
    return f"  {recording}  {span[0]:.3f}-{span[1]:.3f} s"
