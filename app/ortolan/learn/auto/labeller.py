"""The default labeller. docs/reference/labeller.md says how it works, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.proposals import Proposals
from ortolan.core.sound import Sound
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllable_table import in_order, take
from ortolan.learn.auto.background import needs_noise
from ortolan.learn.auto.effort import FULL, Effort
from ortolan.learn.auto.frontend import fit_frontend
from ortolan.learn.auto.grouping import group_types, without_duplicates
from ortolan.learn.auto.prediction import name_segments
from ortolan.learn.auto.rows import find_rows
from ortolan.learn.auto.screening import screen
from ortolan.learn.auto.training import adapt_voice, train_voice
from ortolan.learn.auto.training_data import BLANK, clip_recordings, clips
from ortolan.learn.auto.voice import Voice, prefixed
from ortolan.learn.labeller import Labeller, Options, TrainingRecording


@dataclass(frozen=True, eq=False)
class AutoLabeller(Labeller):
    voices: tuple[Voice, ...]
    strays: tuple[str, ...] = ()
    needs_noise: bool = False

    method = "auto"
    state_version: ClassVar[int] = 2
    adapts_without_labels: ClassVar[bool] = False

    @cached_property
    def types(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(sorted({label for voice in self.voices for label in voice.types} - {BLANK}))

    @classmethod
    def train(
        cls, training_data: Sequence[TrainingRecording], method: str, options: Options, progress: Progress = no_progress
    ) -> Self:
        return cls.train_with(training_data, FULL, progress)

    @classmethod
    def train_with(
        cls, training_data: Sequence[TrainingRecording], effort: Effort, progress: Progress = no_progress
    ) -> Self:
        recordings = clip_recordings(training_data)
        if not any(recording.labels for recording in recordings):
            raise OrtolanError(
                "No labelled syllable has any length inside its recording, so there is nothing to learn."
            )
        voices = []
        strays: list[str] = []
        for types in group_types(recordings):
            own = [recording.only(types) for recording in recordings]
            frontend = fit_frontend(clips(own), progress)
            own, set_aside = screen(own, frontend, progress, effort)
            voices.append(train_voice(own, frontend, progress, effort))
            strays += set_aside
        labeller = cls(tuple(voices), tuple(sorted(strays)))
        return replace(labeller, needs_noise=needs_noise(labeller, recordings, progress))

    def adapt(
        self, training_data: Sequence[TrainingRecording], supervised: bool, progress: Progress = no_progress
    ) -> Self:
        for recording in training_data:
            self._check_rate(recording.sound)
        recordings = clip_recordings(training_data)
        if not supervised or not recordings:
            return self
        new_types = {label for recording in recordings for label in recording.labels} - set(self.types)
        voices = []
        strays: list[str] = []
        for voice in self.voices:
            types = {*voice.types, *(new_types if voice is self.voices[0] else ())}
            own = [recording.only(types) for recording in recordings]
            own, set_aside = screen(own, voice.frontend, progress, FULL, voice.types)
            voices.append(adapt_voice(voice, own, progress))
            strays += set_aside
        labeller = type(self)(tuple(voices), tuple(sorted(strays)))
        return replace(labeller, needs_noise=needs_noise(labeller, recordings, progress))

    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        self._check_rate(sound)
        # Whether a row gives way to another voice's depends on rows that start outside the stretch.
        reach_s = 3 * max(voice.frontend.longest_s for voice in self.voices) * (len(self.voices) > 1)
        around = within[0] - reach_s, within[1] + reach_s
        parts = [self._renumbered(find_rows(sound, around, voice), voice) for voice in self.voices]
        rows = without_duplicates(parts)
        return Proposals(
            self.types, in_order(take(rows, (rows["onset_s"] >= within[0]) & (rows["onset_s"] < within[1])))
        )

    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        self._check_rate(sound)
        given_s = np.array(bounds_s, float).reshape(-1, 2)
        named = [name_segments(sound, given_s, voice) for voice in self.voices]
        presence = np.array([each.presence for each in named])
        shares = np.exp(presence - presence.max(axis=0))
        probabilities = np.zeros((len(given_s), len(self.types)))
        for voice, each, share in zip(self.voices, named, shares / shares.sum(axis=0), strict=True):
            real = np.not_equal(voice.types, BLANK)
            probabilities[:, np.isin(self.types, voice.types)] = (each.probabilities[:, real] + 1e-9) * share[:, None]
        unfamiliar = np.all([each.unfamiliar for each in named], axis=0)
        return Proposals.from_probabilities(self.types, given_s, np.minimum(probabilities, 1), unfamiliar)

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        voices, parts = zip(*(voice.state() for voice in self.voices), strict=True)
        data = {"voices": list(voices), "strays": list(self.strays), "needs_noise": self.needs_noise}
        return data, {f"{index}.{name}": array for index, part in enumerate(parts) for name, array in part.items()}

    @classmethod
    def from_state(cls, data: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int) -> Self:
        if version == 1:
            return cls((Voice.from_version_1(data, arrays),))
        voices = (Voice.from_state(each, prefixed(arrays, f"{index}.")) for index, each in enumerate(data["voices"]))
        return cls(tuple(voices), tuple(data["strays"]), data["needs_noise"])

    def _renumbered(self, rows: NDArray[Any], voice: Voice) -> NDArray[Any]:
        """A voice's rows, with guesses that index all the types. `BLANK` is never a guess."""
        if voice.types == self.types:
            return rows
        numbers = np.array([self.types.index(label) if label != BLANK else -1 for label in voice.types] + [-1])
        guesses = numbers[rows["guesses"]]
        order = np.argsort(guesses < 0, axis=1, kind="stable")
        rows["probabilities"] = np.take_along_axis(rows["probabilities"] * (guesses >= 0), order, axis=1)
        rows["guesses"] = np.take_along_axis(guesses, order, axis=1)
        return rows

    def _check_rate(self, sound: Sound) -> None:
        for layout in (voice.frontend.layout for voice in self.voices):
            if sound.rate_hz / 2 < layout.edges_hz()[layout.count // 2]:
                raise OrtolanError(
                    f"The model listens from {layout.low_hz:,.0f} to {layout.high_hz:,.0f} Hz, but a recording at "
                    f"{sound.rate_hz:,.0f} Hz holds nothing above {sound.rate_hz / 2:,.0f} Hz."
                )
