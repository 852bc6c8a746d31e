"""The paper's classifiers behind the labeller interface.

They only name segments. The default labeller, trained on the same labels, finds the segments in raw audio, leaves
out calls and cage noise, and flags unfamiliar sounds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ortolan.core.progress import Progress, no_progress
from ortolan.core.proposals import Kind, Proposals
from ortolan.core.sound import Sound, duration_s
from ortolan.core.spans import WHOLE, Span, contains, intersect, subtract, union
from ortolan.learn.auto.labeller import AutoLabeller
from ortolan.learn.calibration import Calibration
from ortolan.learn.classic.calibrated import MOST_EXAMPLES, CalibratedClassifier, FeatureExamples, fair_sample
from ortolan.learn.classic.features import FEATURE_SETS, PAPERS_SET, FeatureSet
from ortolan.learn.labeller import Labeller, Options, TrainingRecording
from ortolan.learn.options import Option, parse_options

_NEIGHBOURHOOD_S = 2.0
"""Holds a neighbouring syllable and the gap to it."""
_STRETCH_S = 30.0
_BATCH = 2000
LEAST_RATE_SHARE = 0.95
"""The features span every frequency of the training audio. Where the top is missing, the finder's names stand."""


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

    def examples(
        self, training_data: Sequence[TrainingRecording], types: Sequence[str], progress: Progress
    ) -> FeatureExamples:
        """A fair sample of the training recordings' syllables of these types."""
        rows = [
            (song, syllable.onset_s, syllable.offset_s, syllable.label)
            for song, recording in enumerate(training_data)
            for syllable in recording.syllables
            if syllable.label in types and syllable.onset_s < duration_s(recording.sound)
        ]
        rows = [rows[index] for index in fair_sample(np.array([row[3] for row in rows]), MOST_EXAMPLES)]
        songs, bounds_s = np.array([row[0] for row in rows], int), np.array([row[1:3] for row in rows])
        tables = []
        for song in np.unique(songs).tolist():
            progress("Measuring syllables", song, len(training_data))
            recording = training_data[song]
            given = [syllable.span for syllable in recording.syllables]
            sequence_s = self.sequence(recording.sound, given, [*recording.checked, *recording.rejected])
            tables.append(self.features.describe(recording.sound, self.rate_hz, bounds_s[songs == song], sequence_s))
        return FeatureExamples(np.vstack(tables), np.array([row[3] for row in rows]), songs)


class ClassicLabeller(Labeller):
    OPTIONS: ClassVar[tuple[Option, ...]] = (
        Option(
            "features",
            "Features",
            "What is measured of each syllable. As in the paper, the SVMs use the 536 and nearest neighbours the 10.",
            choices={name: features.title for name, features in FEATURE_SETS.items()},
        ),
    )

    def __init__(self, describer: _Describer, examples: FeatureExamples, classifier: CalibratedClassifier) -> None:
        self._describer, self._examples, self._classifier = describer, examples, classifier
        self.method, self.types = classifier.method, classifier.types
        self.strays, self.needs_noise = describer.finder.strays, describer.finder.needs_noise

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
    def train(
        cls, training_data: Sequence[TrainingRecording], method: str, options: Options, progress: Progress = no_progress
    ) -> Self:
        feature_set = cls.feature_set(method, options)
        finder = AutoLabeller.train(training_data, "auto", {}, progress)
        describer = _Describer(feature_set, common_rate_hz(training_data), finder)
        examples = describer.examples(training_data, finder.types, progress)
        return cls(describer, examples, CalibratedClassifier.train(method, examples, progress))

    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        around = (max(within[0] - _NEIGHBOURHOOD_S, 0.0), within[1] + _NEIGHBOURHOOD_S)
        rows = self._describer.finder.propose(sound, around).rows
        own = (rows["onset_s"] >= within[0]) & (rows["onset_s"] < within[1])
        return self._rename(sound, rows[own], _bounds_s(rows[rows["kind"] != Kind.MISS]))

    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        rows = self._describer.finder.name(sound, bounds_s).rows
        return self._rename(sound, rows, self._describer.sequence(sound, bounds_s))

    def _rename(self, sound: Sound, rows: NDArray[Any], sequence_s: NDArray[Any]) -> Proposals:
        """The finder says how likely each row is to be a syllable at all, and the classifier of which type."""
        bounds_s, describer = _bounds_s(rows), self._describer
        if sound.rate_hz < LEAST_RATE_SHARE * describer.rate_hz:
            return Proposals(self.types, rows)
        probabilities = np.empty((len(rows), len(self.types)))
        for start in range(0, len(rows), _BATCH):
            table = describer.features.describe(sound, describer.rate_hz, bounds_s[start : start + _BATCH], sequence_s)
            probabilities[start : start + _BATCH] = self._classifier.probabilities(table)
        probabilities *= np.clip(rows["probabilities"].sum(axis=1, keepdims=True), 1e-6, 1)
        return Proposals.from_probabilities(
            self.types, bounds_s, probabilities, rows["unfamiliar"], rows["kind"], rows["band_hz"]
        )

    def adapt(
        self, training_data: Sequence[TrainingRecording], supervised: bool, progress: Progress = no_progress
    ) -> Self:
        describer = replace(self._describer, finder=self._describer.finder.adapt(training_data, supervised, progress))
        if not supervised:
            training_data = self._pseudo_labelled(training_data, progress)
        if not any(
            syllable.label in describer.finder.types and syllable.onset_s < duration_s(recording.sound)
            for recording in training_data
            for syllable in recording.syllables
        ):
            return type(self)(describer, self._examples, self._classifier)
        new, old = describer.examples(training_data, describer.finder.types, progress), self._examples
        # The new examples matter most, so they keep up to two thirds of the room.
        old = old.take(fair_sample(old.labels, max(MOST_EXAMPLES - len(new.labels), MOST_EXAMPLES // 3)))
        new = new.take(fair_sample(new.labels, MOST_EXAMPLES - len(old.labels)))
        new = new._replace(songs=new.songs + old.songs.max() + 1)
        pooled = FeatureExamples(*(np.concatenate(pair) for pair in zip(old, new, strict=True)))
        return type(self)(describer, pooled, CalibratedClassifier.train(self.method, pooled, progress))

    def _pseudo_labelled(
        self, training_data: Sequence[TrainingRecording], progress: Progress
    ) -> list[TrainingRecording]:
        """The training recordings with this model's sure proposals in place of labels."""
        taught = []
        for done, recording in enumerate(training_data):
            progress("Listening", done, len(training_data))
            heard = (
                self.name(recording.sound, recording.segments) if recording.segments else self.propose(recording.sound)
            )
            sure = tuple(each for each in heard.syllables() if not each.is_doubtful)
            taught.append(replace(recording, syllables=sure, checked=()))
        return taught

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        finder, examples = self._describer.finder, self._examples
        finder_data, finder_arrays = finder.state()
        data = {
            "method": self.method,
            "types": list(self.types),
            "features": self._describer.feature_set,
            "rate_hz": self._describer.rate_hz,
            "calibration": list(self._classifier.calibration),
            "finder": finder_data,
            "finder_version": finder.state_version,
        }
        classes = np.searchsorted(np.array(self.types), examples.labels)
        groups: dict[str, Mapping[str, NDArray[Any]]] = {
            "finder": finder_arrays,
            "namer": self._classifier.arrays,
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
            FeatureExamples(stored["features"], np.array(types)[stored["classes"]], stored["songs"]),
            CalibratedClassifier(data["method"], types, Calibration(*data["calibration"]), group("namer.")),
        )


def common_rate_hz(training_data: Sequence[TrainingRecording]) -> float:
    """The lowest rate, whose band every labelled recording has."""
    return float(min(recording.sound.rate_hz for recording in training_data if recording.syllables))


def _bounds_s(rows: NDArray[Any]) -> NDArray[np.float64]:
    return np.column_stack([rows["onset_s"], rows["offset_s"]])
