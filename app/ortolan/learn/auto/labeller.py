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
from ortolan.learn.auto.blocks import hear, read_blocks
from ortolan.learn.auto.examples import Examples
from ortolan.learn.auto.frontend import Tuning, fit_tuning
from ortolan.learn.auto.kernel import Kernel
from ortolan.learn.auto.novelty import Likeness
from ortolan.learn.auto.prediction import name_segments, propose_in
from ortolan.learn.auto.scorer import Judge, fit_judge
from ortolan.learn.auto.training import change_of_colour, inherit, self_taught, teach, with_guesses
from ortolan.learn.auto.training_data import read_pages, specimens
from ortolan.learn.labeller import Labeller, Lesson, Options

SELF_TEACHING_ROUNDS = 2
REMEMBERED = 5000
"""Examples that a model keeps, at about 600 bytes each."""


@dataclass(frozen=True, eq=False)
class AutoLabeller(Labeller):
    types: tuple[str, ...]
    tuning: Tuning
    judge: Judge
    memory: Mapping[str, NDArray[Any]]
    """Packed examples, from which it adapts without its audio."""

    method = "auto"

    @classmethod
    def train(cls, lessons: Sequence[Lesson], method: str, options: Options, progress: Progress = no_progress) -> Self:
        pages = read_pages(lessons)
        tuning = fit_tuning(specimens(pages), progress)
        types = tuple(sorted({label for page in pages for label in page.labels}))
        return cls._fit(types, tuning, teach(pages, types, tuning, progress), progress)

    def adapt(self, lessons: Sequence[Lesson], supervised: bool, progress: Progress = no_progress) -> Self:
        for lesson in lessons:
            self._check_rate(lesson.sound)
        if supervised:
            return self._learn_from_people(lessons, progress)
        adapted = self
        for _ in range(SELF_TEACHING_ROUNDS):
            guesses = [self_taught(adapted, lesson, progress) for lesson in lessons]
            adapted = self._learn_from_guesses(guesses, progress)
        return adapted

    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        self._check_rate(sound)
        blocks = read_blocks(sound, self.tuning, [within])
        parts = [propose_in(hear(block), self.tuning, self.judge, self.types).rows for block in blocks]
        rows = np.concatenate([np.empty(0, ROW), *parts])
        return Proposals(self.types, rows[(rows["onset_s"] >= within[0]) & (rows["onset_s"] < within[1])])

    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        self._check_rate(sound)
        return name_segments(sound, np.array(bounds_s, float).reshape(-1, 2), self.tuning, self.judge, self.types)

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        parts = {
            "finder": self.judge.finder._asdict(),
            "namer": self.judge.namer._asdict(),
            "likeness": self.judge.likeness._asdict(),
            "memory": self.memory,
        }
        data = {"types": list(self.types), "tuning": self.tuning.to_json(), "boldness": self.judge.boldness}
        return data, {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}

    @classmethod
    def from_state(cls, data: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int) -> Self:
        def part(prefix: str) -> dict[str, NDArray[Any]]:
            return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}

        judge = Judge(
            Kernel(**part("finder.")), Kernel(**part("namer.")), Likeness(**part("likeness.")), data["boldness"]
        )
        return cls(tuple(data["types"]), Tuning.from_json(data["tuning"]), judge, part("memory."))

    @classmethod
    def _fit(cls, types: tuple[str, ...], tuning: Tuning, examples: Examples, progress: Progress) -> Self:
        judge = fit_judge(examples, len(types), progress)
        return cls(types, tuning, judge, examples.take(examples.sample(REMEMBERED, True)).pack())

    def _learn_from_people(self, lessons: Sequence[Lesson], progress: Progress) -> Self:
        pages = read_pages(lessons)
        if not pages:
            return self
        labels = {label for page in pages for label in page.labels}
        tuning = self.tuning.covering(fit_tuning(specimens(pages), progress)) if labels else self.tuning
        types = tuple(sorted(labels.union(self.types)))
        new = teach(pages, types, tuning, progress)
        return self._fit(types, tuning, inherit(Examples.unpack(self.memory), self.types, new, types), progress)

    def _learn_from_guesses(self, lessons: Sequence[Lesson], progress: Progress) -> Self:
        pages = read_pages(lessons)
        if not pages:
            return self
        old, guessed = Examples.unpack(self.memory), teach(pages, self.types, self.tuning, progress)
        change = change_of_colour(old, guessed)
        old = old._replace(vectors=old.vectors + change)
        if (both := with_guesses(old, guessed)) is not None:
            return self._fit(self.types, self.tuning, both, progress)
        return replace(self, judge=self.judge.moved(change), memory=old.pack())

    def _check_rate(self, sound: Sound) -> None:
        layout = self.tuning.layout
        if sound.rate_hz / 2 < layout.edges_hz()[layout.count // 2]:
            raise OrtolanError(
                f"The model listens from {layout.low_hz:,.0f} to {layout.high_hz:,.0f} Hz, but a recording at "
                f"{sound.rate_hz:,.0f} Hz holds nothing above {sound.rate_hz / 2:,.0f} Hz."
            )
