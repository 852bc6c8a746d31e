"""A project's results: its songs as columns, the measures of its sound, and the settings that shape them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cache

import numpy as np

from ortolan.analysis.acoustics import Average, average_spectrogram, spread
from ortolan.analysis.assumptions import assumptions
from ortolan.analysis.collecting import collect
from ortolan.analysis.conditions import EVERYTHING, Condition, listed_condition, parse_condition
from ortolan.analysis.motifs import guess_roles
from ortolan.analysis.pitch import Contours, PitchWindow, pitch_contour
from ortolan.analysis.renditions import MeasureChoices, Places, TypeInContext, periods
from ortolan.analysis.song_dataset import Basis, RecordingCoverage, SongDataset
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.songs import Role
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllable_table import COLUMNS, PROPOSED, UNLABELLED, Rows, take
from ortolan.core.wording import counted
from ortolan.features.labelling.fit import fit_warnings
from ortolan.features.labelling.sequence_search import parse_sequence
from ortolan.features.results.feedback_logs import FeedbackLogs
from ortolan.features.results.measuring import Measurer, unchanged_sound
from ortolan.io.audio.evtaf import Rec
from ortolan.io.audio.files import AudioFile
from ortolan.io.audio.recording_time import TimeSource
from ortolan.project.editing.editor import Editor
from ortolan.project.editing.repertoire import Repertoire
from ortolan.project.project import Project
from ortolan.project.recordings import Recording
from ortolan.project.settings import CUTOFF, FEEDBACK_MS, MEASURE_CHOICES, MOTIFS, PITCH_WINDOWS, SONG_GAP
from ortolan.project.views import Views
from ortolan.tasks.pool import Pool

SONG_GAP_RANGE_S = 0.001, 3600.0
FEEDBACK_RANGE_MS = 1.0, 10_000.0
_AVERAGED = 60
_CONTOURS, _CONTOURS_A_DAY, _CONTOUR_POINTS = 150, 30, 40
_NOTHING = np.zeros(0, COLUMNS)


class Results:
    """Make tables of a `SongDataset` with `ortolan.analysis.tables`, and files with `ortolan.write_report`."""

    def __init__(
        self, project: Project, views: Views, editor: Editor, repertoire: Repertoire, pool: Pool, under: str
    ) -> None:
        self._project, self._views, self._editor, self._repertoire = project, views, editor, repertoire
        self._under = under
        self._measurer = Measurer(project, pool)
        self._logs = FeedbackLogs(project.folder)

    def singing(
        self,
        proposals: bool = False,
        progress: Progress = no_progress,
        *,
        only: Condition | str = EVERYTHING,
        ignore_repeats: bool = False,
    ) -> SongDataset:
        """Done recordings and checked spans; with `proposals`, also every recording that has been labelled so far.

        `only` is some days, sub-folders or tags, such as `context=directed`. Its sound is not measured yet.
        """
        project = self._project
        listed = [one for one in project.recordings() if one.path.startswith(self._under) and not one.excluded]
        recordings = [one for one in listed if one.copy_of is None]
        condition = parse_condition(only, recordings) if isinstance(only, str) else only
        logs, parts = self._logs.read([one for one in recordings if proposals or one.checked]), []
        for done, one in enumerate(recordings):
            if done % 200 == 0:
                progress("Collecting syllables", done, len(recordings))
            (covered, rows), info, rec = self._covered(one, proposals), one.info, logs.get(one.id)
            source = RecordingCoverage(
                one.id, one.path, one.individual, info.time, info.duration_s, covered, one.tags, one.channel,
                info.channels, info.time_source is TimeSource.FILE_DATE, rec if isinstance(rec, Rec) else None,
            )  # fmt: skip
            parts.append((source, rows))
        basis, motifs = Basis.PROPOSALS if proposals else Basis.CHECKED, list(project.setting(MOTIFS).values())
        settings = self.song_gap_s, self._repertoire.roles(), motifs, self.feedback_ms / 1000
        dataset = collect(parts, list(project.vocabulary.names), basis, *settings).where(condition.holds)
        notes = assumptions(dataset, self.feedback_ms)
        if copies := len(listed) - len(recordings):
            notes.append(f"Audio that is in the folder twice counts once: left out {counted(copies, 'duplicate')}.")
        if unread := [log for log in logs.values() if isinstance(log, BadFile)]:
            notes.append(f"The feedback of {counted(len(unread), 'recording')} is unknown. {unread[0]}")
        if proposals and (cutoff := project.setting(CUTOFF)):
            notes.append(f"Proposals under {100 * cutoff:g}% confidence do not count, and leave holes in their songs.")
        warnings = tuple(fit_warnings(project, self._under) if proposals else ())
        name = "" if condition == EVERYTHING else condition.name
        return replace(dataset, only=name, ignore_repeats=ignore_repeats, warnings=warnings, notes=tuple(notes))

    def guess_roles(self, dataset: SongDataset | None = None) -> dict[str, Role]:
        """The types without a role that look like calls or introductory notes. Nothing is set."""
        return guess_roles(self.singing(proposals=True) if dataset is None else dataset)

    def in_context(self, text: str, dataset: SongDataset) -> TypeInContext:
        """A type, or a sequence with one type in brackets: `e[e]` is the second e of ee, and `?` is any type."""
        if text.strip() in dataset.types:
            return TypeInContext(text.strip())
        for start in (index for index, sign in enumerate(text) if sign == "["):
            for label in dataset.types:
                if found := re.match(rf"\[\s*{re.escape(label)}\s*\]", text[start:]):
                    around = text[:start], text[start + found.end() :]
                    return TypeInContext(label, *(parse_sequence(each, dataset.types) for each in around))
        types = ", ".join(dataset.types[:60])
        raise OrtolanError(
            f"Put one of the types in brackets, as e[e] for the second e of ee. {text!r} has none of: {types}."
        )

    def measure(
        self, dataset: SongDataset, progress: Progress = no_progress, only: str = ""
    ) -> tuple[SongDataset, list[BadFile]]:
        """With the measures of sound filled in; and the recordings that could not be measured.

        Asking for `only` one of them, by its column's name, is quicker.
        """
        pitch = only in ("", "pitch_hz")
        windows = cache(lambda individual: self.pitch_windows(dataset, individual) if pitch else {})
        return self._measurer.measure(dataset, windows, only != "pitch_hz", progress)

    def average(self, dataset: SongDataset, chosen: TypeInContext | str) -> Average | None:
        """Of renditions spread over the dataset; None if none can be read. It reads the audio."""
        places = _unmasked(dataset, chosen)
        return average_spectrogram([each[1:] for each in self._sounds(dataset, spread(places, _AVERAGED))])

    def contours(self, dataset: SongDataset, chosen: TypeInContext | str, window: PitchWindow) -> Contours:
        """Pitch through some renditions of each day, within the window's range of frequencies. It reads the audio."""
        days = list(periods(dataset, places := _unmasked(dataset, chosen), hourly=False))
        longest_ms = np.percentile(dataset.rows["duration_ms"][places], 90) if len(places) else 0
        times_ms = np.arange(0, longest_ms + 1, max(round(longest_ms / _CONTOUR_POINTS), 1))
        most, rows = min(max(_CONTOURS // max(len(days), 1), 3), _CONTOURS_A_DAY), []
        found = Contours(times_ms, np.zeros(0), [], [], [])
        for day, _, members in days:
            for recording, sound, span in self._sounds(dataset, spread(members, most)):
                with suppress(BadFile):
                    rows.append(pitch_contour(sound, span, window, times_ms / 1000))
                    found.days.append(day)
                    found.recordings.append(self._project.recording(recording).path)
                    found.onsets_s.append(span[0])
        return found._replace(pitches_hz=np.reshape(rows, (-1, len(times_ms))))

    def sound(self, recording: int, channel: int) -> AudioFile:
        return unchanged_sound(self._project, recording, channel)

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

    @property
    def feedback_ms(self) -> float:
        return self._project.setting(FEEDBACK_MS)

    def set_feedback_ms(self, length_ms: float) -> None:
        """How long a feedback sound lasts, which a `.rec` does not say. What it overlaps is not measured."""
        if not FEEDBACK_RANGE_MS[0] <= length_ms <= FEEDBACK_RANGE_MS[1]:
            raise OrtolanError(f"Feedback lasts from 1 ms to 10 s, not {length_ms:g} ms.")
        with self._editor.drafting("Set the length of feedback") as draft:
            draft.set(FEEDBACK_MS, length_ms)

    def choice(self, name: str) -> str:
        """What a control of the Results tab was last set to."""
        return self._project.setting(MEASURE_CHOICES).get(name, "")

    def remembered(self, dataset: SongDataset) -> tuple[list[TypeInContext], MeasureChoices]:
        """The sequences, percentile and baseline last chosen in the Results tab, where they hold any syllable."""
        contexts = []
        for text in filter(None, (self.choice(f"context {label}") for label in dataset.types)):
            with suppress(OrtolanError):
                contexts.append(self.in_context(text, dataset))
        first, _, last = self.choice("baseline").rpartition("\t")
        if (baseline := listed_condition(first, last)) and not any(map(baseline.holds, dataset.sources)):
            baseline = None
        contexts = [each for each in contexts if (each.before or each.after) and len(each.rows_in(dataset))]
        return contexts, MeasureChoices(float(self.choice("percentile") or 50), baseline)

    def remember_choice(self, name: str, value: str) -> None:
        if value != self.choice(name):
            self._project.remember(MEASURE_CHOICES, {**self._project.setting(MEASURE_CHOICES), name: value})

    def set_roles(self, roles: Mapping[str, Role | str | None]) -> None:
        """Of types that exist. None takes a role away."""
        for label in roles:
            self._check_type(label)
        self._repertoire.set_roles(roles)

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
        if window:
            self._check_type(label)
        if individual and individual not in {one.individual for one in self._project.recordings()}:
            raise OrtolanError(f"This project has no individual called {individual!r}.")
        with self._editor.drafting(f"{'Mark' if window else 'Remove'} the pitch window of {label}") as draft:
            stored = dict(draft.get(PITCH_WINDOWS, label))
            if window or (individual and "" in stored):
                stored[individual] = [float(value) for value in astuple(window)] if window else None
            else:
                stored.pop(individual, None)
            draft.set(PITCH_WINDOWS, stored, label)

    def _check_type(self, label: str) -> None:
        if label not in (names := [each.name for each in self._repertoire.types()]):
            raise OrtolanError(f"There is no type {label!r}. The types are: {', '.join(names[:60]) or 'none yet'}.")

    def _sounds(self, dataset: SongDataset, places: Places) -> Iterator[tuple[int, AudioFile, Span]]:
        for recording, channel, *span in dataset.rows[places][["recording", "channel", "onset_s", "offset_s"]].tolist():
            with suppress(BadFile):
                yield recording, self.sound(recording, channel), tuple(span)

    def _covered(self, recording: Recording, proposals: bool) -> tuple[tuple[Span, ...], Rows]:
        if not (proposals or recording.checked):
            return (), _NOTHING
        recording, stored = self._project.snapshot(recording.id)
        if proposals and not recording.done:
            heard = self._project.models.made_by.get(recording.id, (0, ""))[1] == recording.stamp
            if heard or (stored.rows["state"] == PROPOSED).any():
                rows = self._views.table(recording.id, rejections=True).rows
                if not heard or recording.segmentation:
                    # Threshold segments are only a view, which exists for the recordings that were lately on screen.
                    rows = take(rows, (rows["state"] != UNLABELLED) | (rows["id"] != 0) | rows["marked"])
                return (WHOLE,), rows
        return recording.checked, stored.rows


def _unmasked(dataset: SongDataset, chosen: TypeInContext | str) -> Places:
    places = (TypeInContext(chosen) if isinstance(chosen, str) else chosen).rows_in(dataset)
    return places[~dataset.rows["masked"][places]]
