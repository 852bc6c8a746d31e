"""Looking for label errors in people's labels. The model in use was taught them, so only a held-out test finds most."""

from functools import partial

from ortolan.api.evaluation import Evaluating
from ortolan.core.errors import Cancelled, OrtolanError
from ortolan.core.progress import Progress
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.widgets import button, tooltip
from ortolan.tasks.job import Job


class LabelErrorSearch:
    def __init__(self, context: Context) -> None:
        self._context, self._workspace = context, context.workspace
        self._tested: int | None = None
        self._job: Job | None = None
        self.button = button("Look for slips in my labels", partial(self._start, True), "link")
        self.button.setToolTip(tooltip("Test each labelled song against a model that has not heard it"))

    def start_if_due(self) -> None:
        """Once for each training that the user asked for, when nothing else is running."""
        latest = next((record.id for record in self._workspace.learning.history if not record.automatic), None)
        if latest != self._tested and not self._workspace.activities.current:
            self._tested = latest
            self._start(asked=False)

    def _start(self, asked: bool) -> None:
        if not (self._job and self._job.running):
            self._job = self._workspace.activities.start("Looking for slips", partial(self._look, asked))

    def _look(self, asked: bool, progress: Progress) -> None:
        try:
            report = Evaluating(self._workspace).held_out(progress=lambda _, *done: progress("", *done))
        except OrtolanError as error:
            if asked or isinstance(error, Cancelled):  # Else there are too few songs to test, which is no fault.
                raise
            return
        count = self._workspace.review.note_label_errors(report.slips)
        if asked:
            told = f"The test disputes {counted(count, 'label')}. Those not yet answered are in the queue."
            self._context.background.post(partial(self._context.say, told if count else "No label looks like a slip."))
