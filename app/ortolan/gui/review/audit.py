"""The audit: stretches to check one after another, beside the error that they show so far."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QProgressBar

from ortolan.core.edits import Change, Place, Topic
from ortolan.core.syllable_table import REJECTED
from ortolan.core.wording import counted
from ortolan.features.audit.auditing import AuditReport
from ortolan.gui.context import Context
from ortolan.gui.job_runner import JobRunner
from ortolan.gui.keyboard import native
from ortolan.gui.review.mode import Mode
from ortolan.gui.widgets import STRETCH, ask, button, column, label, number_box, row, set_role
from ortolan.project.overlay import within
from ortolan.project.settings import OTHER_AUDITS

_USUAL_WIDTH_POINTS = 2.0
_WHAT_IT_IS = (
    "You check short stretches of audio, drawn at random so that missed syllables count too. From what you correct, "
    "Ortolan estimates the error in all the rest. About 1,000 syllables are usually enough.\n\n"
    "The proposals stay frozen from then on, through export too, until you choose to relabel."
)


class AuditMode(Mode):
    def __init__(self, context: Context) -> None:
        super().__init__(context, highlight_opacity=0.72)
        self._audit = context.workspace.audit
        self.report: AuditReport | None = None
        self._starting = JobRunner(self, context)
        self._starting.changed.connect(self._load_report)
        self._revision: int | None = None
        self.error, self.interval = label(role="hero"), label(role="muted", wrap=True)
        self.state, self.more = label(role="muted", wrap=True), label(wrap=True)
        self.sentence = label(role="muted", wrap=True, align=Qt.AlignmentFlag.AlignTop)
        self.sentence.setMinimumHeight(1)
        self.wanted_width = number_box(0.1, 20, " points", step=0.5)
        self.wanted_width.setValue(_USUAL_WIDTH_POINTS)
        self.wanted_width.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.wanted_width.valueChanged.connect(self._describe)
        self.progress = QProgressBar(textVisible=False, maximum=100)
        self.copy_button = button("Copy the sentence", self._copy)
        self.restart_button = button("New audit…", self.start, "link")
        self.others_button = button("Audits of merged work…", self._show_others, "link")
        self._headings = label("Syllable error", "heading"), label("For your methods", "heading")
        width = row(label("Wanted interval width"), STRETCH, self.wanted_width)
        estimate = column(self._headings[0], self.error, self.interval, spacing=0)
        buttons = row(self.copy_button, STRETCH, self.restart_button)
        parts = estimate, self.state, 4, width, self.progress, self.more, 4, self._headings[1], self.sentence, buttons
        self.side.setLayout(column(*parts, STRETCH, self.others_button))
        self.accept_button = button(native("All is right now  (Enter)"), self.accept, "primary")
        self.lay_out(None, self.accept_button, button("Play", self.item_view.play))
        self._present(None)

    def refresh(self, change: Change) -> None:
        # An edit that `_renew` has already shown needs no second report.
        edited = change.topics & Topic.DECISIONS and self._revision != self.workspace.project.revision
        if edited or change.topics & (Topic.SETTINGS | Topic.RECORDINGS | Topic.MODELS):
            self._load_report()

    def _load_report(self) -> None:
        self.context.threads.run(self._audit.report, self._present, replaces="audit")

    def start(self) -> None:
        if self.report and self.report.stretches and not self.report.stale:
            detail = "This audit’s result will be lost, so copy its sentence first. Your corrections stay."
            ask(self, "Start a new audit?", detail, {"Start anew": self._start})
        else:
            self._start()

    def accept(self) -> None:
        if (stretch := self.item_view.shown) is None or not self.is_working or not self.item_view.can_be_judged():
            return
        if self.context.attempt(lambda: self._audit.confirm(stretch)):
            self._renew()

    def return_to(self, place: Place) -> bool:
        self._renew()
        if not self.is_working or self.item_view.id != place.recording:
            return False
        self.item_view.refresh()
        return True

    def _renew(self) -> None:
        self.context.threads.drop("audit")
        self._revision = self.workspace.project.revision
        self._present(self._audit.report())

    def _start(self) -> None:
        self._starting.start("Preparing the audit", self._audit.start)
        self._present(self.report)

    def _present(self, report: AuditReport | None) -> None:
        self.report = report
        stretch = report.next if report and not self._starting.running else None
        self.setCurrentWidget(self.empty if stretch is None else self.work)
        self._describe()
        if report is None or stretch is None:
            self._explain_emptiness(report)
            return
        if stretch == self.item_view.shown:
            self.item_view.refresh()
        else:
            self.item_view.present(stretch)
            self.item_view.lanes.track.select(None, cursor_s=stretch.span[0])  # Right then steps into the stretch.
        rows = self.item_view.lanes.track.table.rows
        has_labels = (within(rows, [stretch.span]) & (rows["state"] != REJECTED)).any()
        self.title.setText(f"Stretch {report.stretches + 1:,}")
        self.explanation.setText(
            "Correct wrong labels, delete what is no syllable, and drag on the strip to add what was missed."
            if has_labels
            else "Nothing was found here. If you see a syllable, drag on the strip to add it."
        )
        self.caption.setText(self.item_view.caption)
        if report.after_next:
            self.item_view.work_ahead(report.after_next)

    def _explain_emptiness(self, report: AuditReport | None) -> None:
        self.advise("")
        if self._starting.running:
            self.empty.say("Preparing the audit…", "Every recording first gets the latest model’s proposals.")
        elif self.workspace.learning.current is None:
            text = "Label three songs and press Learn and label. An audit then tells how many errors are left."
            self.empty.say("Nothing to audit yet", text, "Go to Label", lambda: self.context.open_tab("Label"))
        elif report is None:
            self.empty.say("How many errors are left?", _WHAT_IT_IS, "Start an audit", self.start)
        elif report.stale:
            text = "The recordings were relabelled after it, so its figures no longer describe the proposals."
            self.empty.say("The audit is stale", text, "Start a new audit", self.start)
        else:
            self.empty.say("Every stretch that was drawn is checked", "Copy the sentence, and export the labels.")
            self.advise("copy the sentence, and export the labels.")

    def _describe(self) -> None:
        report = self.report
        estimate = report.estimate if report else None
        for each in (self.progress, self.more):
            each.setVisible(estimate is not None)
        for part in (self.sentence, self.copy_button, self._headings[1]):
            part.setVisible(bool(report and report.sentence))
        self.others_button.setVisible(bool(self.workspace.project.setting(OTHER_AUDITS)))
        self.restart_button.setVisible(report is not None)
        self.state.setVisible(report is not None)
        if report:
            set_role(self.state, "doubt" if report.stale else "muted")
            frozen = f"Proposals are frozen since {report.started}."
            self.state.setText("Stale: relabelled since this audit." if report.stale else frozen)
        if report is None or estimate is None:
            self.error.setText("–")
            self.interval.setText("Not measured yet.")
            self.advise(native("correct whatever is wrong in the stretch, then press Enter.") * self.is_working)
            return
        (low, high), more = estimate.interval, estimate.more_for(self.wanted_width.value() / 100)
        self.error.setText(f"{estimate.error:.2%}")
        self.interval.setText(
            f"95% interval: {low:.2%} to {high:.2%}\n"
            f"{counted(report.misnamed + report.missed + report.extra, 'error')} in "
            f"{counted(report.syllables, 'syllable')}"
        )
        self.sentence.setText(report.sentence)
        self.progress.setValue(round(100 * report.syllables / (report.syllables + more)))
        rough = counted(int(float(f"{more:.2g}")), "more syllable")
        self.more.setText(f"That takes about {rough}." if more else "That is enough. You can stop.")
        if self.is_working:
            finished = "the interval is as narrow as you wanted. Copy the sentence, and export the labels."
            self.advise(native("correct whatever is wrong in the stretch, then press Enter.") if more else finished)

    def _show_others(self) -> None:
        def show(reports: list[AuditReport]) -> None:
            texts = (f"{each.started}: {each.sentence or 'Too few syllables were checked.'}" for each in reports)
            ask(self, "These audits came with combined projects or merged copies.", "\n\n".join(texts), {})

        self.context.threads.run(self._audit.other_reports, show)

    def _copy(self) -> None:
        if self.report:
            QApplication.clipboard().setText(self.report.sentence)
            self.context.say("The sentence is on the clipboard.")
