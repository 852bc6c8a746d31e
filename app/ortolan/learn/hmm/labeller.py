"""The `hmm` method: it finds and names syllables in one Viterbi pass, and adapts by MLLR."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress, no_progress
from ortolan.core.proposals import Proposals
from ortolan.core.songs import SONG_GAP_S, song_slices
from ortolan.core.sound import Sound, duration_s
from ortolan.core.spans import WHOLE, Span
from ortolan.learn.calibration import Calibration
from ortolan.learn.evaluation.splits import spread
from ortolan.learn.hmm.adapting import adapt_supervised, adapt_unsupervised
from ortolan.learn.hmm.alignment import align_evenly
from ortolan.learn.hmm.chains import Chains, Floats, Gaussians
from ortolan.learn.hmm.classifier import Durations, HmmClassifier
from ortolan.learn.hmm.decoder import background_scores, decode, leftovers
from ortolan.learn.hmm.examples import gather
from ortolan.learn.hmm.frontend import TILE_FRAMES, FrameGrid, FrameReader, GfccFrontend
from ortolan.learn.hmm.frontend_fitting import fit_frontend
from ortolan.learn.hmm.settings import OPTIONS, TRAINING_ONLY, Settings, check_options
from ortolan.learn.hmm.silence import fit_background
from ortolan.learn.hmm.song_types import SongTypes, constrain, known_song_types
from ortolan.learn.hmm.training import baum_welch, decorrelate, estimate, fit_sizes
from ortolan.learn.labeller import Labeller, Options, TrainingRecording
from ortolan.learn.options import Option

MOST_TRAINING_EXAMPLES = 1000
MOST_ADAPTATION_EXAMPLES = 100
"""For each type. More would cost time and add nothing to one Gaussian a state."""
MOST_UNLABELLED_EXAMPLES = 3000
MOST_UNLABELLED_STRETCHES = 60
NAMED_AT_ONCE = 500
DECODED_AT_ONCE = 2**21
"""Frames times states."""
MARGIN_FRAMES = 400
SONG_MARGIN_S = 30.0
LEAD_NEEDED = 1.0
"""Per frame over the background, for a decoded sound to be as likely a syllable as not."""
LEFTOVER_SCALE = 3.0
LEAST_MISS = 0.02
"""A loud sound that the decoder left out is a possible miss, if it trails the background by little enough."""


@dataclass(frozen=True, eq=False)
class HmmLabeller(Labeller):
    OPTIONS: ClassVar[tuple[Option, ...]] = OPTIONS

    method: str
    types: tuple[str, ...]
    options: Options
    frontend: GfccFrontend
    classifier: HmmClassifier
    background: Gaussians
    song_types: SongTypes
    song_gap_s: float

    @classmethod
    def train(
        cls, training_data: Sequence[TrainingRecording], method: str, options: Options, progress: Progress = no_progress
    ) -> Self:
        settings = Settings.from_options(options)
        frontend = fit_frontend([recording for recording in training_data if recording.syllables], settings)
        examples = gather(frontend, training_data, MOST_TRAINING_EXAMPLES, progress)
        types = tuple(sorted(set(examples.labels)))
        kinds = _numbers(examples.labels, types)
        sizes = fit_sizes(examples.frames, kinds, settings.states)
        if settings.as_paper:
            durations, start = None, align_evenly(sizes, examples.frames, kinds)
        else:
            durations = Durations.fit(examples.frames, kinds, len(types))
            rotation, start = decorrelate(sizes, examples.frames, kinds)
            frontend = replace(frontend, rotation=rotation)
            examples.rotate(rotation)
        chains, alignment = baum_welch(start, examples.frames, kinds, progress)
        classifier = HmmClassifier(chains, durations, np.zeros(len(types)))

        def refit(weights: Floats) -> tuple[HmmClassifier, NDArray[np.bool_]]:
            statistics = alignment.statistics(weights)
            return replace(classifier, chains=estimate(sizes, statistics)), statistics.visits[chains.firsts] > 0

        # A model of several individuals is for a new one, so its confidence is calibrated on whole individuals.
        individuals = np.unique(
            [training_data[index].individual for index in examples.recordings], return_inverse=True
        )[1]
        groups = individuals if individuals.any() else np.array(examples.recordings)
        progress("Learning silence and noise", 0, 1)
        classifier = classifier.calibrated(examples.frames, kinds, groups, refit)
        background = fit_background(classifier, examples, frontend.grid.hop_s)
        songs = known_song_types(training_data), training_data[0].song_gap_s
        return cls(method, types, check_options(options), frontend, classifier, background, *songs)

    def with_options(self, changes: Options) -> Self:
        """The same model, with other settings for decoding and adaptation."""
        options = {**self.options, **check_options(changes)}
        before, after = Settings.from_options(self.options), Settings.from_options(options)
        for name in TRAINING_ONLY:
            if getattr(before, name) != getattr(after, name):
                raise OrtolanError(f"The option {name} is fixed once a model is trained. Train a new one to change it.")
        return replace(self, options=options)

    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        reader = FrameReader(self.frontend, sound)
        reach_s = SONG_MARGIN_S if self.options.get("song_types_only") else 0.0
        nothing = (np.empty((0, 2)), np.empty((0, len(self.types))), np.empty(0, bool), np.empty(0, bool))
        parts = [nothing, *self._find(reader, (within[0] - reach_s, within[1] + reach_s))]
        bounds_s, probabilities, unfamiliar, offered = map(np.concatenate, zip(*parts, strict=True))
        proposals = self._proposals(bounds_s.clip(0, duration_s(sound)), probabilities, unfamiliar, offered)
        onsets_s = proposals.rows["onset_s"]
        return Proposals(self.types, proposals.rows[(within[0] <= onsets_s) & (onsets_s < within[1])])

    def _find(self, reader: FrameReader, within: Span) -> Iterator[tuple[NDArray[Any], ...]]:
        """Bounds, probabilities, and which are unfamiliar and offered, block by block.

        The margins are so wide that the best path inside a block does not depend on where the block ends.
        """
        first, last = reader.frame_range((within[0] - reader.hop_s, within[1] + reader.hop_s))
        chains, lengths = self.classifier.chains, self.classifier.chains.lengths
        margin = min(MARGIN_FRAMES + math.ceil(4 * lengths.max()), TILE_FRAMES)
        block = min(max(DECODED_AT_ONCE // len(chains.stay), 2 * margin), TILE_FRAMES)
        for start in range(first, last, block):
            stop, origin = min(start + block, last), max(start - margin, 0)
            window = reader.read(origin, min(stop + margin, reader.count))
            background = background_scores(self.background, window)
            decoded = decode(chains, window.frames, background)[:, :2]
            found = np.concatenate([decoded, leftovers(window, decoded, (lengths.min() / 2, 2 * lengths.max()))])
            rows = np.flatnonzero((start <= found[:, 0] + origin) & (found[:, 0] + origin < stop))
            if len(rows):
                found, is_decoded = found[rows], rows < len(decoded)
                names = self.classifier.name([window.frames[onset:offset] for onset, offset in found])
                lead = names.fit - np.array([background[onset:offset].mean() for onset, offset in found]) - LEAD_NEEDED
                is_syllable = np.where(is_decoded, expit(lead), 0.49 * expit(lead / LEFTOVER_SCALE + 1))
                probabilities = names.probabilities * is_syllable[:, None]
                columns = (found + origin) * reader.hop_s, probabilities, names.unfamiliar, is_syllable >= 0.5
                yield tuple(column[is_syllable >= LEAST_MISS] for column in columns)

    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        reader = FrameReader(self.frontend, sound)
        probabilities, unfamiliar = np.empty((len(bounds_s), len(self.types))), np.empty(len(bounds_s), bool)
        for start in range(0, len(bounds_s), NAMED_AT_ONCE):
            batch = slice(start, start + NAMED_AT_ONCE)
            probabilities[batch], unfamiliar[batch], _ = self.classifier.name(
                list(map(reader.example, bounds_s[batch]))
            )
        bounds = np.array(bounds_s, float).reshape(-1, 2)
        return self._proposals(bounds, probabilities, unfamiliar, np.ones(len(bounds), bool))

    def _proposals(
        self, bounds_s: Floats, probabilities: Floats, unfamiliar: NDArray[np.bool_], offered: NDArray[np.bool_]
    ) -> Proposals:
        """Where a known song type overrules the sound, or none fits, the syllable is flagged for review."""
        if self.options.get("song_types_only"):
            known, rows = [_numbers(each, self.types).tolist() for each in self.song_types], np.flatnonzero(offered)
            for song in (rows[part] for part in song_slices(bounds_s[rows], self.song_gap_s)):
                limited = constrain(probabilities[song], known)
                if limited is None:
                    unfamiliar[song] = True
                else:
                    unfamiliar[song] |= limited.argmax(axis=1) != probabilities[song].argmax(axis=1)
                    probabilities[song] = limited
        return Proposals.from_probabilities(self.types, bounds_s, probabilities, unfamiliar, offered)

    def adapt(
        self, training_data: Sequence[TrainingRecording], supervised: bool, progress: Progress = no_progress
    ) -> Self:
        settings = Settings.from_options(self.options)
        if not supervised:
            return self._adapt_unsupervised(training_data, settings, progress)
        examples = gather(self.frontend, training_data, MOST_ADAPTATION_EXAMPLES, progress)
        if not examples.frames:
            return self
        types = (*self.types, *sorted(set(examples.labels) - set(self.types)))
        kinds, recordings = _numbers(examples.labels, types), np.array(examples.recordings)
        classifier = adapt_supervised(self.classifier, examples.frames, kinds, recordings, settings, progress)
        classifier = classifier.select(_numbers(sorted(types), types))
        return replace(
            self,
            types=tuple(sorted(types)),
            classifier=classifier,
            background=fit_background(classifier, examples, self.frontend.grid.hop_s, self.background),
            song_types=known_song_types(training_data, self.song_types),
        )

    def _adapt_unsupervised(
        self, training_data: Sequence[TrainingRecording], settings: Settings, progress: Progress
    ) -> Self:
        """Where a training recording has no segments, they are found in a sample of its stretches."""
        stretch_s = TILE_FRAMES * self.frontend.grid.hop_s
        places = [(index, span) for index, recording in enumerate(training_data) for span in recording.segments]
        stretches = [
            (index, (start_s, start_s + stretch_s))
            for index, recording in enumerate(training_data)
            if not recording.segments
            for start_s in np.arange(0, duration_s(recording.sound), stretch_s).tolist()
        ]
        stretches = spread(stretches, MOST_UNLABELLED_STRETCHES)
        for done, (index, stretch) in enumerate(stretches):
            progress("Finding syllables", done, len(stretches))
            places += [(index, found.span) for found in self.propose(training_data[index].sound, stretch).syllables()]
        places = spread(sorted(places), MOST_UNLABELLED_EXAMPLES)
        examples = []
        for index, group in groupby(places, key=lambda place: place[0]):
            progress("Reading the examples", index, len(training_data))
            reader = FrameReader(self.frontend, training_data[index].sound)
            examples += [reader.example(span) for _, span in group]
        if not examples:
            return self
        recordings = np.array([index for index, _ in places])
        return replace(self, classifier=adapt_unsupervised(self.classifier, examples, recordings, settings, progress))

    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        frontend, classifier = self.frontend, self.classifier
        data = {
            "method": self.method,
            "types": list(self.types),
            "options": dict(self.options),
            "band_hz": list(frontend.grid.band_hz),
            "window_s": frontend.grid.window_s,
            "calibration": list(classifier.calibration),
            "misfit_limit": classifier.misfit_limit,
            "song_types": [list(song_type) for song_type in self.song_types],
            "song_gap_s": self.song_gap_s,
        }
        arrays = {name: getattr(frontend, name) for name in _FRONTEND_ARRAYS}
        arrays |= {name: getattr(classifier.chains, name) for name in _CHAIN_ARRAYS}
        arrays |= {"rarity": classifier.rarity, "background": np.array(self.background)}
        if classifier.durations:
            arrays["durations"] = np.array(classifier.durations)
        return data, arrays

    @classmethod
    def from_state(cls, data: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int) -> Self:
        grid = FrameGrid(tuple(data["band_hz"]), data["window_s"])
        as_paper = Settings.from_options(data["options"]).as_paper
        frontend = GfccFrontend(grid, as_paper, *(arrays[name] for name in _FRONTEND_ARRAYS))
        chains = Chains(*(arrays[name] for name in _CHAIN_ARRAYS))
        durations = Durations(*arrays["durations"]) if "durations" in arrays else None
        classifier = HmmClassifier(
            chains, durations, arrays["rarity"], Calibration(*data["calibration"]), data["misfit_limit"]
        )
        background, song_types = Gaussians(*arrays["background"]), tuple(map(tuple, data["song_types"]))
        songs = song_types, data.get("song_gap_s", SONG_GAP_S)
        return cls(data["method"], tuple(data["types"]), data["options"], frontend, classifier, background, *songs)


_FRONTEND_ARRAYS = ("usual_levels", "spectrum_mean", "spectrum_covariance", "rotation")
_CHAIN_ARRAYS = ("sizes", "means", "variances", "stay")


def _numbers(labels: Sequence[str], types: Sequence[str]) -> NDArray[np.intp]:
    numbers = {label: number for number, label in enumerate(types)}
    return np.array([numbers[label] for label in labels], np.intp)
