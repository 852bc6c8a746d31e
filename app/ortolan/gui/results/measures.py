"""One measure of one type by the clock, beside the type's average spectrogram."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from ortolan.analysis import experiment_tables
from ortolan.analysis.acoustics import Average
from ortolan.analysis.figures.canvas import Figure
from ortolan.analysis.figures.catalogue import contours_figure
from ortolan.analysis.figures.measures import Series, over_days
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.renditions import MeasureChoices
from ortolan.analysis.shown_tables import measure_rows
from ortolan.analysis.song_dataset import FEEDBACK, MEASURES, SOUND_MEASURES, SongDataset
from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.job_runner import JobRunner
from ortolan.gui.results.choosers import ConditionChooser, TypeChooser, refill, wide_choice
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.results.pitch_panel import PitchPanel
from ortolan.gui.results.section import Section, Subject
from ortolan.gui.results.text_table import Rows, TextTable
from ortolan.gui.widgets import STRETCH, ElidedLabel, button, column, label, number_box, row, tooltip

_PITCH, _CONTOURS = "pitch_hz", "contours"
_MOST_ROWS_SHOWN = 5
_PANEL_WIDTH = 360


class MeasuresSection(Section):
    ADVICE = "click a dot to see that syllable, or drag a box on the spectrogram to measure its pitch."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._results = context.workspace.results
        self.chooser, self.measure, self.period = (
            TypeChooser(context),
            wide_choice(20),
            wide_choice(6, ["By day", "By hour"]),
        )
        choices = [(title, name) for name, title in MEASURES.items()]
        refill(self.measure, [*choices[:3], ("Pitch contours", _CONTOURS), *choices[3:]])
        self.percentile, self.baseline = number_box(0, 100, "", 5, 1), ConditionChooser("None", everything=False)
        self.percentile.setValue(float(self._results.choice("percentile") or 50))
        self.percentile.setToolTip(tooltip("This share of the renditions lie below it, as for tomorrow’s threshold"))
        self.table = TextTable()
        self.pitch, self.view = PitchPanel(context), FigureView(context.threads, self._describe)
        self.note, self.resume = ElidedLabel("doubt"), button("Go on measuring", self._resume, "link")
        self.resume.hide()
        self._runner = JobRunner(self, context)
        self._asked: object = None
        """What `_runner` and `_measured` are about."""
        self._measured: tuple[Subject, SongDataset] | None = None
        self._stopped = self._answered = False
        self.pitch.setFixedWidth(_PANEL_WIDTH)
        left = column(self.chooser, self.pitch, spacing=10)
        choices_bar = label("Percentile", "muted"), self.percentile, 4, label("Baseline", "muted"), self.baseline
        self._statistics = QWidget()
        self._statistics.setLayout(row(self.period, 4, *choices_bar))
        bar = row(self.measure, 4, self._statistics, STRETCH)
        right = column(bar, row(self.resume, self.note, grow=self.note), self.view, self.table, spacing=4)
        self.note.hide()
        self.setLayout(row(left, right, spacing=24, grow=right))
        self.chooser.changed.connect(self._show_type)
        self.period.currentIndexChanged.connect(self._plot)
        self.percentile.valueChanged.connect(lambda value: self._results.remember_choice("percentile", f"{value:g}"))
        self.baseline.changed.connect(lambda: self._results.remember_choice("baseline", self.baseline.state))
        self.measure.currentIndexChanged.connect(self._resume)
        self._runner.changed.connect(self._runner_changed)
        self.pitch.marked.connect(self._mark)
        self.view.syllable_clicked.connect(context.place_wanted)

    @property
    def choices(self) -> MeasureChoices:
        return MeasureChoices(self.percentile.value(), self.baseline.condition)

    def renew(self, subject: Subject) -> None:
        self.baseline.offer(subject.dataset)
        self.baseline.restore(self._results.choice("baseline"))
        # Whoever has marked a pitch window comes back for that pitch.
        pitched = {} if self.chooser.chosen.label else self._results.pitch_windows(subject.dataset, self._individual)
        if first := next((name for name in (*subject.dataset.targets, *pitched) if name in pitched), ""):
            with QSignalBlocker(self.measure):
                self.measure.setCurrentIndex(self.measure.findData(_PITCH))
        self.chooser.offer(subject.dataset, subject.dataset.types, first)

    def typed(self, name: str) -> None:
        self.chooser.choose(name)

    @property
    def _individual(self) -> str:
        return self.subject.dataset.individuals[0] if self.subject else ""

    @property
    def _window(self) -> PitchWindow | None:
        return self._results.pitch_window(self.chooser.chosen.label, self._individual)

    def _show_type(self) -> None:
        if self.subject:
            average = partial(self._results.average, self.subject.dataset, self.chooser.chosen)
            self.context.threads.run(average, self._show_average, replaces="average")
            self._plot()

    def _show_average(self, average: Average | None) -> None:
        self.pitch.present(average, self._window)

    def _mark(self, window: PitchWindow | None) -> None:
        results, name = self._results, self.chooser.chosen.label
        self.pitch.present(self.pitch.average, window)
        self.context.attempt(partial(results.set_pitch_window, name, window, self._individual))
        if self.measure.currentData() != _CONTOURS:
            self.measure.setCurrentIndex(self.measure.findData(_PITCH))
        self._resume()

    def _resume(self) -> None:
        self._stopped = False
        self._plot()

    def _plot(self) -> None:
        if (subject := self.subject) is None:
            return
        name, measure = self.chooser.chosen.label, self.measure.currentData()
        self.resume.setVisible(self._stopped and measure in SOUND_MEASURES)
        self._statistics.setVisible(measure != _CONTOURS)
        if measure in (_PITCH, _CONTOURS) and not self._window:
            self._say(f"Drag a box on the spectrogram to mark where the pitch of {name} is measured.")
        elif measure == _CONTOURS and (window := self._window):
            trace = partial(self._results.contours, subject.dataset, chosen := self.chooser.chosen, window)
            self.context.threads.run(
                trace, lambda found: self._show(contours_figure({chosen.name: found})), replaces="series"
            )
        elif measure not in SOUND_MEASURES:
            self._ask_for_series(subject, subject.dataset)
        elif self._stopped:
            self._say("Measuring was stopped.")
        else:
            self._plot_sound(subject, measure)

    def _plot_sound(self, subject: Subject, measure: str) -> None:
        """While labels are still arriving, the last measures stay up until the next are ready."""
        results, dataset = self._results, subject.dataset
        windows = results.pitch_windows(dataset, self._individual) if measure == _PITCH else None
        if (asked := (dataset.basis, dataset.only, self._individual, windows)) != self._asked:
            self._runner.cancel()
            self._asked, self._measured = asked, None
        if self._measured:
            self._ask_for_series(*self._measured)
        else:
            self._say("Measuring…")
        if not (self._runner.running or (self._measured and self._measured[0] is subject)):
            self._runner.start(
                "Measuring", partial(results.measure, dataset, only=measure), partial(self._keep, subject)
            )

    def _say(self, message: str) -> None:
        self.figure = None
        self.context.threads.drop("series")
        self.view.say(message)
        self.table.hide()

    def _ask_for_series(self, subject: Subject, dataset: SongDataset) -> None:
        chosen, measure, choices = self.chooser.chosen, self.measure.currentData(), self.choices
        hourly = bool(self.period.currentIndex())

        def work() -> tuple[Figure, tuple[dict[str, str], Rows]]:
            draw = partial(over_days, [Series(dataset, chosen, measure, subject.colours, choices, hourly)])
            table = experiment_tables.measures(dataset, [chosen], choices, hourly, only=[measure])
            return Figure(measure.replace("_", "-"), MEASURES[measure], 420, draw), measure_rows(table)

        self.context.threads.run(work, lambda made: self._show(made[0], *made[1]), replaces="series")

    def _show(self, figure: Figure, headings: Mapping[str, str] = {}, rows: Rows = ()) -> None:
        self.figure = figure
        self.table.present(rows, headings)
        self.table.fit_rows(_MOST_ROWS_SHOWN)
        self.table.setVisible(bool(rows))
        self.table.scrollToBottom()
        self.view.present(figure.draw)

    def _keep(self, subject: Subject, result: tuple[SongDataset, list[BadFile]]) -> None:
        self._measured, self._answered, failed = (subject, result[0]), True, result[1]
        self.note.setText(f"Not measured: {counted(len(failed), 'file')}. {failed[0]}" if failed else "")
        self.note.setVisible(bool(failed))

    def _runner_changed(self) -> None:
        if not self._runner.running:
            self._stopped, self._answered = not self._answered, False
            self._plot()

    def _describe(self, syllable: np.void) -> str:
        measure, recording = self.measure.currentData(), self.context.workspace.recording(int(syllable["recording"]))
        where = f"{recording.name} at {syllable['onset_s']:.3f} s{', proposed' if syllable['proposed'] else ''}"
        value = f"{MEASURES[measure]}: {syllable[measure]:.5g}" if measure in MEASURES else ""
        return f"{value} {FEEDBACK[syllable['feedback']]}\n{where}"
