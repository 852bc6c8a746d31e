"""One measure of one type over days, beside the type's average spectrogram."""

from functools import partial

import numpy as np

from ortolan.analysis.acoustics import Average
from ortolan.analysis.figures.canvas import Figure, fitted
from ortolan.analysis.figures.measures import Series, over_days
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.song_dataset import MEASURES, SOUND_MEASURES, SongDataset
from ortolan.core.errors import BadFile
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.job_runner import JobRunner
from ortolan.gui.results.figure_view import FigureView
from ortolan.gui.results.pitch_panel import PitchPanel
from ortolan.gui.results.section import Section, Subject, refill, wide_choice
from ortolan.gui.widgets import STRETCH, ElidedLabel, button, column, label, row

_PITCH = "pitch_hz"
_PANEL_WIDTH = 360


class MeasuresSection(Section):
    ADVICE = "click a dot to see that syllable, or drag a box on the spectrogram to measure its pitch."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.type, self.measure = wide_choice(11), wide_choice(20)
        refill(self.measure, [(title, name) for name, title in MEASURES.items()])
        self.pitch, self.view = PitchPanel(context), FigureView(context.threads, self._describe)
        self.note, self.resume = ElidedLabel("doubt"), button("Go on measuring", self._resume, "link")
        self.resume.hide()
        self._runner = JobRunner(self, context)
        self._asked: object = None
        """What `_runner` and `_measured` are about."""
        self._measured: tuple[Subject, SongDataset] | None = None
        self._stopped = self._answered = False
        self.pitch.setFixedWidth(_PANEL_WIDTH)
        left = column(row(label("Type", "muted"), self.type, STRETCH), self.pitch, spacing=10)
        bar = row(label("Measure", "muted"), self.measure, 8, self.resume, self.note, grow=self.note)
        right = column(bar, self.view, spacing=10)
        self.setLayout(row(left, right, spacing=24, grow=right))
        self.type.currentIndexChanged.connect(self._show_type)
        self.measure.currentIndexChanged.connect(self._resume)
        self._runner.changed.connect(self._runner_changed)
        self.pitch.marked.connect(self._mark)
        self.view.syllable_clicked.connect(context.place_wanted)

    def renew(self, subject: Subject) -> None:
        dataset = subject.dataset
        counts = zip(dataset.types, dataset.type_counts.tolist(), strict=True)
        refill(self.type, [(f"{fitted(name, 200)}  ({count:,})", name) for name, count in counts if count])
        self._show_type()

    def typed(self, name: str) -> None:
        if (index := self.type.findData(name)) >= 0:
            self.type.setCurrentIndex(index)

    @property
    def _individual(self) -> str:
        return self.subject.dataset.individuals[0] if self.subject else ""

    @property
    def _window(self) -> PitchWindow | None:
        return self.context.workspace.results.pitch_window(self.type.currentData(), self._individual)

    def _show_type(self) -> None:
        if self.subject:
            average = partial(self.context.workspace.results.average, self.subject.dataset, self.type.currentData())
            self.context.threads.run(average, self._show_average, replaces="average")
            self._plot()

    def _show_average(self, average: Average | None) -> None:
        self.pitch.present(average, self._window)

    def _mark(self, window: PitchWindow | None) -> None:
        results, name = self.context.workspace.results, self.type.currentData()
        self.pitch.present(self.pitch.average, window)
        self.context.attempt(partial(results.set_pitch_window, name, window, self._individual))
        self.measure.setCurrentIndex(self.measure.findData(_PITCH))
        self._resume()

    def _resume(self) -> None:
        self._stopped = False
        self._plot()

    def _plot(self) -> None:
        if (subject := self.subject) is None:
            return
        name, measure = self.type.currentData(), self.measure.currentData()
        self.resume.setVisible(self._stopped and measure in SOUND_MEASURES)
        if measure not in SOUND_MEASURES:
            self._ask_for_series(subject, subject.dataset)
        elif measure == _PITCH and not self._window:
            self._say(f"Drag a box on the spectrogram to mark where the pitch of {name} is measured.")
        elif self._stopped:
            self._say("Measuring was stopped.")
        else:
            self._plot_sound(subject, measure)

    def _plot_sound(self, subject: Subject, measure: str) -> None:
        """While labels are still arriving, the last measures stay up until the next are ready."""
        results, dataset = self.context.workspace.results, subject.dataset
        windows = results.pitch_windows(dataset, self._individual) if measure == _PITCH else None
        if (asked := (dataset.basis, self._individual, windows)) != self._asked:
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

    def _ask_for_series(self, subject: Subject, dataset: SongDataset) -> None:
        name, measure = self.type.currentData(), self.measure.currentData()

        def show(series: Series) -> None:
            self.figure = Figure(measure.replace("_", "-"), MEASURES[measure], 420, partial(over_days, [series]))
            self.view.present(self.figure.draw)

        self.context.threads.run(partial(Series, dataset, name, measure, subject.colours), show, replaces="series")

    def _keep(self, subject: Subject, result: tuple[SongDataset, list[BadFile]]) -> None:
        self._measured, self._answered, failed = (subject, result[0]), True, result[1]
        self.note.setText(f"Not measured: {counted(len(failed), 'file')}. {failed[0]}" if failed else "")

    def _runner_changed(self) -> None:
        if not self._runner.running:
            self._stopped, self._answered = not self._answered, False
            self._plot()

    def _describe(self, syllable: np.void) -> str:
        measure, recording = self.measure.currentData(), self.context.workspace.recording(int(syllable["recording"]))
        where = f"{recording.name} at {syllable['onset_s']:.3f} s{', proposed' if syllable['proposed'] else ''}"
        return f"{MEASURES[measure]}: {syllable[measure]:.5g}\n{where}"
