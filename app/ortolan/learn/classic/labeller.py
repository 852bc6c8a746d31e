"""The paper's classifiers behind the labeller interface.

They only name segments. The default labeller, trained on the same lessons, finds the segments in raw audio, leaves
out calls and cage noise, and flags unfamiliar sounds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress, no_progress
from ortolan.core.proposals import Proposals
from ortolan.core.sound import Sound, duration_s
from ortolan.core.spans import WHOLE, Span, contains, intersect, subtract, union
from ortolan.learn.auto.labeller import AutoLabeller
from ortolan.learn.calibration import Calibration
from ortolan.learn.classic.calibrated import MOST_EXAMPLES, Examples, Namer, fair_sample
from ortolan.learn.classic.features import FEATURE_SETS, PAPERS_SET, FeatureSet
from ortolan.learn.labeller import Labeller, Lesson, Options
from ortolan.learn.options import Option, parse_options

_NEIGHBOURHOOD_S = 2.0
"""Holds a neighbouring syllable and the gap to it."""
_STRETCH_S = 30.0
_BATCH = 2000


@dataclass(frozen=True, eq=False)
class _Describer:
    """Features of segments in a recording, with the finder's help where their neighbours are not given."""

    feature_set: str
    rate_hz: float
    finder: Labeller

    @property
    def features(self) -> FeatureSet:
        return FEATURE_SETS[self.feature_set]

    def sequence(self, sound: Sound, given: Sequence[Span], checked: Sequence[Span] = ()) -> NDArray[Any]:
        """`given`, and the syllables that the finder hears near them outside `checked`."""
        found: list[Span] = []
        if self.features.has_neighbours:
            known = union([*given, *checked])
            near = union((max(start - _NEIGHBOURHOOD_S, 0), stop + _NEIGHBOURHOOD_S) for start, stop in given)
            unknown = [part for span in near for part in subtract(span, known) if part[0] < duration_s(sound)]
            for start, stop in union((start, stop + _STRETCH_S) for start, stop in unknown):
                heard = self.finder.propose(sound, (start, stop - _STRETCH_S)).syllables()
                found += [each.span for each in heard if not contains(known, each.middle_s)]
            taken = union(given)
            found = [span for span in found if not intersect(span, taken)]
        return np.reshape([*given, *found], (-1, 2))

    def examples(self, lessons: Sequence[Lesson], types: Sequence[str], progress: Progress) -> Examples:
        """A fair sample of the lessons' syllables of these types."""
        rows = [
            (song, *syllable[:3])
            for song, lesson in enumerate(lessons)
            for syllable in lesson.syllables
            if syllable.label in types and syllable.onset_s < duration_s(lesson.sound)
        ]
        rows = [rows[index] for index in fair_sample(np.array([row[3] for row in rows]), MOST_EXAMPLES)]
        songs, bounds_s = np.array([row[0] for row in rows], int), np.array([row[1:3] for row in rows])
        tables = []
        for song in np.unique(songs).tolist():
            progress("Measuring syllables", song, len(lessons))
            lesson = lessons[song]
            given = [syllable.span for syllable in lesson.syllables]
            sequence_s = self.sequence(lesson.sound, given, [*lesson.checked, *lesson.rejected])
            tables.append(self.features.describe(lesson.sound, self.rate_hz, bounds_s[songs == song], sequence_s))
        return Examples(np.vstack(tables), np.array([row[3] for row in rows]), songs)


class ClassicLabeller(Labeller):
    OPTIONS: ClassVar[tuple[Option, ...]] = (
        Option(
            "features",
            "Features",
            "What is measured of each syllable. As in the paper, the SVMs use the 536 and nearest neighbours the 10.",
            choices={name: features.title for name, features in FEATURE_SETS.items()},
        ),
    )

    def __init__(self, describer: _Describer, examples: Examples, namer: Namer) -> None:
        self._describer, self._examples, self._namer = describer, examples, namer
        self.method, self.types = namer.method, namer.types

    @classmethod
    def feature_set(cls, method: str, options: Options) -> str:
        return parse_options(cls.OPTIONS, options).get("features", PAPERS_SET[method])

    @property
    def options(self) -> Options:
        return {"features": self._describer.feature_set}

    def with_options(self, changes: Options) -> Self:
        """The pooled examples are stored as features, so their set stays as it is."""
        parse_options(self.OPTIONS, changes)
        return self

    @classmethod
    def train(cls, lessons: Sequence[Lesson], method: str, options: Options, progress: Progress = no_progress) -> Self:
        feature_set = cls.feature_set(method, options)
        finder = AutoLabeller.train(lessons, "auto", {}, progress)
        describer = _Describer(feature_set, common_rate_hz(lessons), finder)
        examples = describer.examples(lessons, finder.types, progress)
        return cls(describer, examples, Namer.train(method, examples, progress))

    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        around = (max(within[0] - _NEIGHBOURHOOD_S, 0.0), within[1] + _NEIGHBOURHOOD_S)
        rows = self._describer.finder.propose(sound, around).rows
        own = (rows["onset_s"] >= within[0]) & (rows["onset_s"] < within[1])
        return self._rename(sound, rows[own], _bounds_s(rows[rows["offered"]]))

    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        rows = self._describer.finder.name(sound, bounds_s).rows
        return self._rename(sound, rows, self._describer.sequence(sound, bounds_s))

    def _rename(self, sound: Sound, rows: NDArray[Any], sequence_s: NDArray[Any]) -> Proposals:
        """The finder says how likely each row is to be a syllable at all, and the classifier of which type."""
        bounds_s, describer = _bounds_s(rows), self._describer
        probabilities = np.empty((len(rows), len(self.types)))
        for start in range(0, len(rows), _BATCH):
            table = describer.features.describe(sound, describer.rate_hz, bounds_s[start : start + _BATCH], sequence_s)
            probabilities[start : start + _BATCH] = self._namer.probabilities(table)
        probabilities *= np.clip(rows["probabilities"].sum(axis=1, keepdims=True), 1e-6, 1)
        return Proposals.from_probabilities(self.types, bounds_s, probabilities, rows["unfamiliar"], rows["offered"])

    def adapt(self, lessons: Sequence[Lesson], supervised: bool, progress: Progress = no_progress) -> Self:
        describer = replace(self._describer, finder=self._describer.finder.adapt(lessons, supervised, progress))
        if not supervised:
            lessons = self._self_taught(lessons, progress)
        if not any(
            syllable.label in describer.finder.types and syllable.onset_s < duration_s(lesson.sound)
            for lesson in lessons
            for syllable in lesson.syllables
        ):
            return type(self)(describer, self._examples, self._namer)
        new, old = describer.examples(lessons, describer.finder.types, progress), self._examples
        # The new examples matter most, so they keep up to two thirds of the room.
        old = old.take(fair_sample(old.labels, max(MOST_EXAMPLES - len(new.labels), MOST_EXAMPLES // 3)))
        new = new.take(fair_sample(new.labels, MOST_EXAMPLES - len(old.labels)))
        new = new._replace(songs=new.songs + old.songs.max() + 1)
        pooled = Examples(*(np.concatenate(pair) for pair in zip(old, new, strict=True)))
        return type(self)(describer, pooled, Namer.train(self.method, pooled, progress))

    def _self_taught(self, lessons: Sequence[Lesson], progress: Progress) -> list[Lesson]:
        """The lessons with this model's sure proposals in place of labels."""
        taught = []
        for done, lesson in enumerate(lessons):
            progress("Listening", done, len(lessons))
            heard = self.name(lesson.sound, lesson.segments) if lesson.segments else self.propose(lesson.sound)
            sure = tuple(each for each in heard.syllables() if not each.is_doubtful)
            taught.append(replace(lesson, syllables=sure, checked=()))
        return taught

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        finder, examples = self._describer.finder, self._examples
        finder_data, finder_arrays = finder.state()
        data = {
            "method": self.method,
            "types": list(self.types),
            "features": self._describer.feature_set,
            "rate_hz": self._describer.rate_hz,
            "calibration": list(self._namer.calibration),
            "finder": finder_data,
            "finder_version": finder.state_version,
        }
        classes = np.searchsorted(np.array(self.types), examples.labels)
        groups: dict[str, Mapping[str, NDArray[Any]]] = {
            "finder": finder_arrays,
            "namer": self._namer.arrays,
            "examples": {"features": examples.features, "classes": classes, "songs": examples.songs},
        }
        return data, {f"{group}.{name}": array for group, part in groups.items() for name, array in part.items()}

    @classmethod
    def from_state(cls, data: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int) -> Self:
        def group(prefix: str) -> dict[str, NDArray[Any]]:
            return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

        finder = AutoLabeller.from_state(data["finder"], group("finder."), data["finder_version"])
        stored, types = group("examples."), tuple(data["types"])
        return cls(
            _Describer(cls.feature_set(data["method"], {"features": data["features"]}), data["rate_hz"], finder),
            Examples(stored["features"], np.array(types)[stored["classes"]], stored["songs"]),
            Namer(data["method"], types, Calibration(*data["calibration"]), group("namer.")),
        )


def common_rate_hz(lessons: Sequence[Lesson]) -> float:
    """The lowest rate, whose band every labelled recording has."""
    return float(min(lesson.sound.rate_hz for lesson in lessons if lesson.syllables))


def _bounds_s(rows: NDArray[Any]) -> NDArray[np.float64]:
    return np.column_stack([rows["onset_s"], rows["offset_s"]])
