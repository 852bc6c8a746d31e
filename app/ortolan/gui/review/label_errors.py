"""Looking for label errors in people's labels. The model in use was taught them, so only a held-out test finds most."""

from functools import partial

from ortolan.api.evaluation import evaluator
from ortolan.core.progress import Progress
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.job_runner import JobRunner
from ortolan.gui.widgets import button


class LabelErrorSearch:
    def __init__(self, context: Context) -> None:
        self._context, self._workspace = context, context.workspace
        self._tested: int | None = None
        self._runner = JobRunner(context, context)
        how = "Test each labelled song against a model that has not heard it"
        self.button = button("Look for slips in my labels", partial(self._start, True), "link", how)

    def start_if_due(self) -> None:
        """Once for each training that the user asked for, when nothing else is running."""
        latest = next((record.id for record in self._workspace.learning.history if not record.automatic), None)
        if latest != self._tested and not self._workspace.activities.current:
            self._tested = latest
            self._start(asked=False)

    def _start(self, asked: bool) -> None:
        if self._runner.running:
            return
        if asked:
            self._runner.start("Looking for slips", self._search, self._announce)
        else:  # There may be too few songs to test, which is no fault.
            self._runner.start("Looking for slips", self._search, failed=lambda error: None)

    def _search(self, progress: Progress) -> int:
        slips = evaluator(self._workspace).label_errors(lambda _, *done: progress("", *done))
        return self._workspace.review.note_label_errors(slips)

    def _announce(self, count: int) -> None:
        told = f"The test disputes {counted(count, 'label')}. Those not yet answered are in the queue."
        self._context.say(told if count else "No label looks like a slip.")
