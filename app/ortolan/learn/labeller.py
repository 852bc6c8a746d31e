"""The interface that every method implements, and what it learns from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from ortolan.core.progress import Progress, no_progress
from ortolan.core.proposals import Proposals
from ortolan.core.songs import SONG_GAP_S
from ortolan.core.sound import Sound
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllables import Syllable
from ortolan.learn.options import Option

Options = Mapping[str, Any]
"""A method's own settings, as JSON data. Every method works with none."""


@dataclass(frozen=True)
class TrainingRecording:
    """People's decisions about one recording: the only training truth."""

    sound: Sound
    syllables: tuple[Syllable, ...] = ()
    """Confirmed, in order of time. Imported ones may overlap, have no length or run past the end."""
    rejected: tuple[Span, ...] = ()
    """Sounds that a person said are not syllables."""
    checked: tuple[Span, ...] = (WHOLE,)
    """Where sound without a label is not a syllable, unless the person gave up half way. Elsewhere it is unknown."""
    segments: tuple[Span, ...] = ()
    """Segments without a label, for unsupervised adaptation."""
    name: str = ""
    individual: str = ""
    day: str = ""
    blanks: tuple[Span, ...] = ()
    """Segments in checked spans that stand without a label, such as the `-` of a `.not.mat`."""
    song_gap_s: float = SONG_GAP_S
    """The project's: a longer silence ends a song."""


class Labeller(ABC):
    """A trained method. It never changes, can be pickled for worker processes, and is deterministic."""

    method: str
    types: tuple[str, ...]
    """The labels that it can propose, sorted."""
    strays: tuple[str, ...] = ()
    """Labels that it set aside as slips: used once or twice, for a sound that is another type or no song at all."""
    needs_noise: bool = False
    """Whether it was shown too little background to tell that from syllables."""
    OPTIONS: ClassVar[tuple[Option, ...]] = ()
    adapts_without_labels: ClassVar[bool] = True
    state_version: ClassVar[int] = 1
    """Raised, with a migration in `from_state`, whenever a released `state` changes its meaning."""

    @classmethod
    @abstractmethod
    def train(
        cls, training_data: Sequence[TrainingRecording], method: str, options: Options, progress: Progress = no_progress
    ) -> Self:
        """Learn from training recordings, of which at least one has a syllable."""

    @abstractmethod
    def propose(self, sound: Sound, within: Span = WHOLE) -> Proposals:
        """Find and name the syllables that start `within` a stretch, in memory that does not grow with its length.

        Joining the results for adjoining stretches gives the result for the whole.
        """

    @abstractmethod
    def name(self, sound: Sound, bounds_s: Sequence[Span]) -> Proposals:
        """Name segments that are given in order of time: one `Kind.SYLLABLE` row each, with exactly those bounds."""

    @abstractmethod
    def adapt(
        self, training_data: Sequence[TrainingRecording], supervised: bool, progress: Progress = no_progress
    ) -> Self:
        """A new labeller for the individual, day or microphone of `training_data`, without the earlier audio.

        Supervised, it uses their labels, and gains their new types. Unsupervised, it uses their `segments`, or finds
        its own where there are none. The caller judges whether the result is an improvement.
        """

    @abstractmethod
    def state(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """JSON data and numeric arrays, from which `from_state` makes a labeller that gives the same proposals."""

    @classmethod
    @abstractmethod
    def from_state(cls, data: dict[str, Any], arrays: Mapping[str, NDArray[Any]], version: int) -> Self: ...
