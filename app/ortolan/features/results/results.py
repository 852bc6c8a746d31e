"""A project's results: its songs as columns, the measures of its sound, and the settings that shape them."""

from collections.abc import Mapping
from dataclasses import astuple
from functools import cache

import numpy as np

from ortolan.analysis.acoustics import Average, average_spectrogram, spread
from ortolan.analysis.pitch import PitchWindow
from ortolan.analysis.song_dataset import Basis, RecordingCoverage, SongDataset, collect
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllable_table import COLUMNS, PROPOSED, Rows
from ortolan.features.results.measuring import Measurer, unchanged_sound
from ortolan.project.editing.editor import Editor
from ortolan.project.editing.repertoire import Repertoire
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import PITCH_WINDOWS, SONG_GAP
from ortolan.project.views import Views
from ortolan.tasks.pool import Pool

SONG_GAP_RANGE_S = 0.001, 3600.0
_AVERAGED = 60
_NOTHING = np.zeros(0, COLUMNS)


class Results:
    """Make tables of a `SongDataset` with `ortolan.analysis.tables`, and files with `ortolan.write_report`."""

    def __init__(
        self, project: Project, views: Views, editor: Editor, repertoire: Repertoire, pool: Pool, under: str
    ) -> None:
        self._project, self._views, self._editor, self._repertoire = project, views, editor, repertoire
        self._under = under
        self._measurer = Measurer(project, pool)

    def singing(self, proposals: bool = False, progress: Progress = no_progress) -> SongDataset:
        """Done recordings and checked spans; with `proposals`, also every recording that has been labelled so far.

        Its sound is not measured yet. The first call reads the project file.
        """
        recordings = [one for one in self._project.recordings() if one.path.startswith(self._under)]
        parts = []
        for done, recording in enumerate(recordings):
            if done % 200 == 0:
                progress("Collecting syllables", done, len(recordings))
            covered, rows = self._covered(recording, proposals)
            about = recording.id, recording.path, recording.individual, recording.info.time, recording.info.duration_s
            parts.append((RecordingCoverage(*about, covered, recording.tags), rows))
        basis = Basis.PROPOSALS if proposals else Basis.CHECKED
        return collect(parts, list(self._project.vocabulary.names), basis, self.song_gap_s)

    def measure(
        self, dataset: SongDataset, progress: Progress = no_progress, only: str = ""
    ) -> tuple[SongDataset, list[BadFile]]:
        """With amplitude, spectral entropy and pitch filled in; and the recordings that could not be measured.

        Asking for `only` one of them, by its column's name, is quicker.
        """
        pitch = only in ("", "pitch_hz")
        windows = cache(lambda individual: self.pitch_windows(dataset, individual) if pitch else {})
        return self._measurer.measure(dataset, windows, only != "pitch_hz", progress)

    def average(self, dataset: SongDataset, label: str) -> Average | None:
        """Of renditions spread over the dataset; None if none can be read. It reads the audio."""
        rows = dataset.rows.take(spread(dataset.rows_of(label), _AVERAGED))
        renditions = []
        for recording, onset_s, offset_s in rows[["recording", "onset_s", "offset_s"]].tolist():
            try:
                renditions.append((unchanged_sound(self._project, recording), (onset_s, offset_s)))
            except BadFile:
                continue
        return average_spectrogram(renditions)

    def colours(self, dataset: SongDataset) -> dict[str, int]:
        """Each type's place in the palette, as in the window."""
        return dict.fromkeys(dataset.types, 0) | {each.name: each.colour for each in self._repertoire.types()}

    @property
    def song_gap_s(self) -> float:
        return self._project.setting(SONG_GAP)

    def set_song_gap(self, gap_s: float) -> None:
        """A longer silence ends a song."""
        if not SONG_GAP_RANGE_S[0] <= gap_s <= SONG_GAP_RANGE_S[1]:
            raise OrtolanError(f"The gap that ends a song must be from 1 ms to an hour, not {1000 * gap_s:g} ms.")
        with self._editor.drafting("Set the song gap") as draft:
            draft.set(SONG_GAP, gap_s)

    def pitch_window(self, label: str, individual: str = "") -> PitchWindow | None:
        """The individual's own, or else the one for all."""
        stored = self._project.setting(PITCH_WINDOWS, label)
        values = stored.get(individual, stored.get(""))
        return PitchWindow(*values) if values else None

    def pitch_windows(self, dataset: SongDataset, individual: str) -> Mapping[str, PitchWindow]:
        return {label: window for label in dataset.types if (window := self.pitch_window(label, individual))}

    def set_pitch_window(self, label: str, window: PitchWindow | str | None, individual: str = "") -> None:
        """For one individual, or else for all that have none of their own.

        None removes it, and a text is like `20-40ms,2000-2600Hz`.
        """
        window = PitchWindow.parse(window) if isinstance(window, str) else window
        if window and label not in (names := [each.name for each in self._repertoire.types()]):
            raise OrtolanError(f"There is no type {label!r}. The types are: {', '.join(names[:60]) or 'none yet'}.")
        if individual and individual not in {one.individual for one in self._project.recordings()}:
            raise OrtolanError(f"This project has no individual called {individual!r}.")
        with self._editor.drafting(f"{'Mark' if window else 'Remove'} the pitch window of {label}") as draft:
            stored = dict(draft.get(PITCH_WINDOWS, label))
            if window or (individual and "" in stored):
                stored[individual] = [float(value) for value in astuple(window)] if window else None
            else:
                stored.pop(individual, None)
            draft.set(PITCH_WINDOWS, stored, label)

    def _covered(self, recording: Recording, proposals: bool) -> tuple[tuple[Span, ...], Rows]:
        if recording.excluded or not (proposals or recording.checked):
            return (), _NOTHING
        recording, stored = self._project.snapshot(recording.id)
        if proposals and not recording.done:
            heard = self._project.models.made_by.get(recording.id, (0, ""))[1] == recording.stamp
            if heard or (stored.rows["state"] == PROPOSED).any():
                return (WHOLE,), self._views.table(recording.id, rejections=True).rows
        return recording.checked, stored.rows
