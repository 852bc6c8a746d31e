"""What the three tests share: a heading, a button that runs or stops the test, and knowing when it is out of date."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from ortolan.api.evaluation import evaluator
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress
from ortolan.gui.context import Context
from ortolan.gui.job_runner import JobRunner
from ortolan.gui.widgets import STRETCH, Part, button, column, label, row, set_role

Result = TypeVar("Result")


class ExperimentView(QWidget, Generic[Result]):
    def __init__(self, context: Context, title: str, purpose: str) -> None:
        super().__init__()
        self.context, self.evaluator = context, evaluator(context.workspace)
        self.result: Result | None = None
        self.edits = 0
        """Raised whenever labels or recordings change."""
        self._title = title
        self._runner = JobRunner(self, context)
        self._runner.changed.connect(self.refresh)
        self._problem: tuple[str, object] = "", None
        self._asked: object = None
        self._answered: object = None
        self.headline, self.detail = label(title, "title", wrap=True), label(purpose, "muted", wrap=True)
        self.status = label(role="doubt", wrap=True)
        self.run_button = button("", self.toggle)
        self.bar = QProgressBar(textVisible=False)
        policy = self.bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.bar.setSizePolicy(policy)
        self.body = QWidget(visible=False)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        policy.setRetainSizeWhenHidden(True)
        self.body.setSizePolicy(policy)

    @property
    def running(self) -> bool:
        return self._runner.running

    @property
    def outdated(self) -> bool:
        return self._answered != self.conditions()

    def lay_out(self, *controls: Part, beside: Sequence[Part] = ()) -> None:
        texts = column(self.headline, self.detail, self.status, spacing=3)
        top = row(texts, column(self.run_button, *beside, STRETCH), spacing=16, grow=texts)
        top.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(top, *controls, self.bar, self.body, margin=12, grow=self.body))

    def conditions(self) -> object:
        """Whatever the result depends on."""
        learning = self.context.workspace.learning
        return self.edits, learning.method, learning.options, learning.base

    def experiment(self) -> Callable[[Progress], Result]:
        """The work for the background, with what the controls say now."""
        raise NotImplementedError

    def present(self, result: Result) -> None:
        raise NotImplementedError

    def toggle(self) -> None:
        if self._runner.job:
            self._runner.job.cancel()
        else:
            self._asked = self.conditions()
            self._runner.start(self._title, self.experiment(), self._finish, self._fail)

    def _finish(self, result: Result) -> None:
        self.result, self._answered = result, self._asked
        self.present(result)
        self.body.show()

    def _fail(self, error: OrtolanError) -> None:
        """It is said here, where the user is looking, rather than in the status bar."""
        self._problem = str(error), self._asked

    def refresh(self) -> None:
        job, problem = self._runner.job, ""
        if not job and self._problem[1] == self.conditions():
            problem = self._problem[0]
        elif not job and self.result is not None and self.outdated:
            problem = "Labels or settings have changed since this test."
        self.status.setText(problem)
        self.status.setVisible(bool(problem))
        self.run_button.setText("Stop" if job else "Run" if self.result is None else "Run again")
        set_role(self.run_button, "primary" if self.result is None and not job else "")
        self.bar.setVisible(self.running)
        if job:
            self.bar.setRange(0, job.activity.total)
            self.bar.setValue(job.activity.done)
