"""The default labeller. docs/labeller.md says how it works, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.proposals import ROW, Proposals
from ortolan.core.sound import Sound
from ortolan.core.spans import WHOLE, Span
from ortolan.learn.auto.blocks import normalise, read_blocks
from ortolan.learn.auto.examples import Examples
from ortolan.learn.auto.frontend import Frontend, fit_frontend
from ortolan.learn.auto.kernel import Kernel
from ortolan.learn.auto.novelty import NoveltyModel
from ortolan.learn.auto.prediction import name_segments, predict
from ortolan.learn.auto.scorer import Scorer, fit_scorer
from ortolan.learn.auto.training import inherit, make_examples, pseudo_label, spectral_shift, with_guesses
from ortolan.learn.auto.training_data import clip_recordings, clips
from ortolan.learn.labeller import Labeller, Options, TrainingRecording

SELF_TRAINING_ROUNDS = 2
REMEMBERED = 5000
"""Examples that a model keeps, at about 600 bytes each."""


@dataclass(frozen=True, eq=False)
class AutoLabeller(Labeller):
    types: tuple[str, ...]
    frontend: Frontend
    scorer: Scorer
    memory: Mapping[str, NDArray[Any]]
    """Packed examples, from which it adapts without its audio."""

    method = "auto"

    @classmethod
    def train(
        cls, training_data: Sequence[TrainingRecording], method: str, options: Options, progress: Progress = no_progress
    ) -> Self:
        recordings = clip_recordings(training_data)
        frontend = fit_frontend(clips(recordings), progress)
        types = tuple(sorted({label for recording in recordings for label in recording.labels}))
        return cls._fit(types, frontend, make_examples(recordings, types, frontend, progress), progress)

    def adapt(
        self, training_data: Sequence[TrainingRecording], supervised: bool, progress: Progress = no_progress
    ) -> Self:
        for recording in training_data:
            self._check_rate(recording.sound)
        if supervised:
            return self._learn_from_people(training_data, progress)
        adapted = self
        for _ in range(SELF_TRAINING_ROUNDS):
            guesses = [pseudo_label(adapted, recording, progress) for recording in training_data]
            adapted = self._learn_from_guesses(guesses, progress)
        return adapted

    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        self._check_rate(sound)
        blocks = read_blocks(sound, self.frontend, [within])
        parts = [predict(normalise(block), self.frontend, self.scorer, self.types).rows for block in blocks]
        rows = np.concatenate([np.empty(0, ROW), *parts])
        return Proposals(self.types, rows[(rows["onset_s"] >= within[0]) & (rows["onset_s"] < within[1])])

    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        self._check_rate(sound)
        return name_segments(sound, np.array(bounds_s, float).reshape(-1, 2), self.frontend, self.scorer, self.types)

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        parts = {
            "finder": self.scorer.finder._asdict(),
            "namer": self.scorer.namer._asdict(),
            "likeness": self.scorer.novelty_model._asdict(),
            "memory": self.memory,
        }
        data = {
            "types": list(self.types),
            "tuning": self.frontend.to_json(),
            "boldness": self.scorer.inverse_temperature,
        }
        return data, {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}

    @classmethod
    def from_state(cls, data: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int) -> Self:
        def part(prefix: str) -> dict[str, NDArray[Any]]:
            return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

        scorer = Scorer(
            Kernel(**part("finder.")), Kernel(**part("namer.")), NoveltyModel(**part("likeness.")), data["boldness"]
        )
        return cls(tuple(data["types"]), Frontend.from_json(data["tuning"]), scorer, part("memory."))

    @classmethod
    def _fit(cls, types: tuple[str, ...], frontend: Frontend, examples: Examples, progress: Progress) -> Self:
        scorer = fit_scorer(examples, len(types), progress)
        return cls(types, frontend, scorer, examples.take(examples.sample(REMEMBERED, True)).pack())

    def _learn_from_people(self, training_data: Sequence[TrainingRecording], progress: Progress) -> Self:
        recordings = clip_recordings(training_data)
        if not recordings:
            return self
        labels = {label for recording in recordings for label in recording.labels}
        frontend = self.frontend.covering(fit_frontend(clips(recordings), progress)) if labels else self.frontend
        types = tuple(sorted(labels.union(self.types)))
        new = make_examples(recordings, types, frontend, progress)
        return self._fit(types, frontend, inherit(Examples.unpack(self.memory), self.types, new, types), progress)

    def _learn_from_guesses(self, training_data: Sequence[TrainingRecording], progress: Progress) -> Self:
        recordings = clip_recordings(training_data)
        if not recordings:
            return self
        old, guessed = Examples.unpack(self.memory), make_examples(recordings, self.types, self.frontend, progress)
        change = spectral_shift(old, guessed)
        old = old._replace(vectors=old.vectors + change)
        if (both := with_guesses(old, guessed)) is not None:
            return self._fit(self.types, self.frontend, both, progress)
        return replace(self, scorer=self.scorer.moved(change), memory=old.pack())

    def _check_rate(self, sound: Sound) -> None:
        layout = self.frontend.layout
        if sound.rate_hz / 2 < layout.edges_hz()[layout.count // 2]:
            raise OrtolanError(
                f"The model listens from {layout.low_hz:,.0f} to {layout.high_hz:,.0f} Hz, but a recording at "
                f"{sound.rate_hz:,.0f} Hz holds nothing above {sound.rate_hz / 2:,.0f} Hz."
            )
