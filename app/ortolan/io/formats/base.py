"""What every format is given, and what it gives."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.core.spans import WHOLE, Span
from ortolan.core.syllables import Annotation, State, Syllable, syllables_from
from ortolan.io.audio.files import AUDIO_SUFFIXES, AudioInfo, probe
from ortolan.io.formats.cleaning import MAX_TIME_S, cleaned
from ortolan.io.formats.matfile import is_mat
from ortolan.io.importing.pairing import Catalogue, tier_of
from ortolan.io.text import decode

ASSUMED_RATE_HZ = 32000.0
"""Stands in for the rate of absent audio where no time depends on it."""


class Question(NamedTuple):
    key: str
    """Such as `label_column` or `tier`: the same in every file, so that one answer can serve a folder."""
    text: str
    options: tuple[str, ...]
    guess: str


class Choices(NamedTuple):
    answers: Mapping[str, str] = {}
    """One of a question's options, by its key."""
    all_checked: bool = False
    """A person has been through the whole file, so its proposals count as their labels."""
    rate_hz: float | None = None
    """For times in samples whose audio is absent."""


NO_CHOICES = Choices()


@dataclass(frozen=True)
class ExportItem:
    """One recording to export."""

    path: str
    """Of the audio: posix, and relative to the export folder."""
    info: AudioInfo
    annotation: Annotation
    channel: int = 0
    segmentation: tuple[float, float, float] | None = None
    """threshold_db, min_gap_s and min_duration_s. None keeps those of an imported `.not.mat`."""
    stamp: str = ""
    """What it was made from, for `up_to_date`."""
    rate_known: bool = True
    """False if the audio is absent, and the rate in `info` only assumed."""
    audio: Path | None = None
    """The absolute path of the audio, for the formats that link to it."""


@dataclass
class TargetFile:
    """The file that an item is being written to."""

    path: Path
    name: str
    """What a file for many recordings calls this one."""
    index: int
    """The recording's place in such a file."""
    names: Mapping[str, str]
    """The true label behind each alias."""
    answers: dict[str, str] = field(default_factory=dict)
    """For the writer to fill in, so that reading the file again asks nothing."""


@dataclass
class SourceFile:
    """A file being read, and what its reader has to say beside the syllables."""

    path: Path
    data: bytes
    catalogue: Catalogue
    answers: Mapping[str, str]
    picked: bool = False
    """Whether the user pointed at this file, so that it is meant to be an annotation."""
    recording: str | None = None
    """The one that the user paired it with."""
    absent_rate_hz: float | None = None
    exported: Mapping[str, str] = field(default_factory=dict)
    """The recording that a manifest says each name was written for."""
    in_manifest: bool = False
    unchanged: bool = False
    """Whether it is just as that manifest recorded it."""
    is_start: bool = False
    """Whether `data` is only the start of a large file, to be recognised."""
    single: bool = False
    """Whether it names only one recording."""
    questions: dict[str, Question] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rates_hz: dict[str, float] = field(default_factory=dict)
    vouched: set[Span] = field(default_factory=set)
    """Rows that the file itself calls confirmed."""
    recorded: dict[tuple[str, str], list[Syllable]] = field(default_factory=dict)
    """The proposals as the file says they were made, by name and tier. The main tier's is empty."""
    scored: bool = False
    """Whether its proposals are another program's."""
    holes: dict[str, list[Span]] = field(default_factory=dict)
    """By name, where rows were left out for being faulty. The file does not vouch for these stretches."""
    names_restored: bool = False
    """Whether the file carried the true labels behind its aliases."""
    faults: list[str] = field(default_factory=list)
    """Each row that was left out, with its cause."""
    _pairs: dict[tuple[str, bool], str | None] = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        """Empty if the file is not text."""
        return (
            ""
            if is_mat(self.data)
            else (decode(self.data, self.answers.get("encoding", "").lower()) or "").lstrip("\ufeff")
        )

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def bad(self, cause: str) -> BadFile:
        return BadFile(self.path, cause)

    def ask(self, key: str, text: str, options: Sequence[str], guess: str) -> str:
        """The user's answer, or for now the guess."""
        if (answer := self.answers.get(key, "")) in options:
            return answer
        self.questions.setdefault(key, Question(key, text, tuple(options), guess))
        return guess

    def pair(self, name: str = "") -> str | None:
        """The recording for a name in the file, or for the file's own name."""
        if (name, self.single) not in self._pairs:
            self._pairs[name, self.single] = self._pair(name)
        return self._pairs[name, self.single]

    def _pair(self, name: str) -> str | None:
        if self.recording is not None and (self.single or not name):
            return self.recording
        found = self.catalogue.candidates(self.path, name)
        if name and self.single and len(found) != 1:  # The audio was renamed, and this file with it.
            found = self.catalogue.candidates(self.path) or found
        if len(found) > 1:
            known = self.recording or self.exported.get(name) or self.exported.get("")
            found = [other for other in found if f"/{other}".endswith(f"/{known}")] or found
        if len(found) > 1:
            self.notes.append(f"{name or self.path.name} fits several recordings: {', '.join(found[:5])}.")
        return found[0] if len(found) == 1 else None

    def info(self, name: str = "") -> AudioInfo | None:
        recording = self.pair(name)
        return None if recording is None else self.catalogue.recordings[recording]

    def sample_rates_hz(self, names: Collection[str]) -> dict[str, float]:
        """For times in samples, which are never read at a rate that nothing gives."""
        rates = {name: info.rate_hz for name in names if (info := self.info(name) or self._audio_beside(name))}
        if absent := [name for name in names if name not in rates]:
            rate_hz, present = self.absent_rate_hz, set(rates.values())
            if not rate_hz and len(present) == 1:
                (rate_hz,) = present
                if self.picked:
                    self.notes.append(f"Where the audio is absent, its rate is taken as the others' {rate_hz:g} Hz.")
            if not rate_hz and (self.picked or not self.catalogue.recordings):
                audio = absent[0] or "its audio"
                raise self.bad(f"counts time in samples; put {audio} beside this file or give its rate with --rate")
            self.rates_hz.update(dict.fromkeys(absent, rate_hz) if rate_hz else {})
            # A project takes only the names from what belongs to none of its recordings.
            rates.update(dict.fromkeys(absent, rate_hz or math.inf))
        return rates

    def _audio_beside(self, name: str) -> AudioInfo | None:
        path = Path(name)
        if not self.picked or path.anchor or ".." in path.parts or path.suffix.lower() not in AUDIO_SUFFIXES:
            return None
        try:
            return probe(self.path.parent / path)
        except (OrtolanError, OSError, ValueError):
            return None

    def leave_out(self, name: str, fault: str, times_s: Iterable[float]) -> None:
        """Pass over a faulty row. `times_s` are what is known of its place."""
        known = [time_s for time_s in times_s if abs(time_s) < MAX_TIME_S]
        hole = (max(min(known), 0.0), max(known)) if len(known) > 1 else WHOLE
        self.holes.setdefault(name, []).append(hole)
        self.faults.append(fault)


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    suffix: str
    recognises: Callable[[SourceFile], bool]
    parse: Callable[[SourceFile], dict[str, Annotation]]
    write: Callable[[ExportItem, TargetFile], bytes] | None = None
    """Is given rows in order of time, without rejections, and with their labels as they are to be written."""

    by_stem: bool = False
    """Files are named `x` + suffix rather than `x.wav` + suffix."""
    shared_name: str = ""
    """The name of the file, if one holds all recordings."""
    join: Callable[[list[bytes]], bytes] | None = None
    """Makes that file from what `write` gave for each."""
    inner_name: Callable[[str], str] = str
    """What that file calls a recording, given the name that a file of its own would have."""

    header_lines: int | None = None
    """Given if each row's lines after these depend on no other row, so that a long file can be made in pieces."""

    spell: Callable[[str], str] = str
    """The nearest text to a label that the format can hold."""
    blank: str = ""
    """What is written for "no label"."""
    one_character: bool = False
    holds_states: bool = False
    holds_bands: bool = False
    holds_spans: bool = False
    holds_columns: bool = False
    holds_channels: bool = False
    held_tiers: Callable[[Annotation], Collection[str]] = lambda annotation: ()
    """The other tiers that go in the same file. Each of the rest needs a file of its own."""
    needs_rate: bool = False
    read_by_vak: bool = False
    losses: Callable[[ExportItem], Iterable[str]] = lambda item: ()
    extras_are: str = "columns"
    extras_of: str = ""
    """The format whose extras this one writes back, if not its own."""
    has_extras: Callable[[Annotation], bool] = lambda annotation: any(row.extra for row in annotation.syllables)
    """Whether an annotation from this format holds data that others would drop."""

    units_in_doubt: bool = False
    """Scripts are known to write milliseconds or samples where it calls for seconds."""
    playback_time: bool = False
    """Its program ignores time expansion, so times and frequencies are those of the slowed sound."""
    drawn_by_hand: bool = False
    """Its bounds are a person's work even where there is no label, unlike those of a threshold."""
    reads_as: str = ""

    def read(self, source: SourceFile) -> dict[str, Annotation]:
        """By the name that the file gives each recording; under "" if it gives none."""
        found = cleaned(source, self.parse(source), trim=not self.one_character)
        if tier := tier_of(source.path.name):
            source.recorded = {(name, inner or tier): rows for (name, inner), rows in source.recorded.items()}
            return {
                name: Annotation((), (), tiers={**each.tiers, tier: replace(each, tiers={})})
                for name, each in found.items()
            }
        return found

    @property
    def writable(self) -> bool:
        return self.write is not None

    @property
    def recognised_as(self) -> str:
        """The `AnnotationFile.format` of its files: a simple-seq file is just a CSV."""
        return self.reads_as or self.name


def labelled(onsets: Sequence[float], offsets: Sequence[float], labels: Sequence[str]) -> list[Syllable]:
    """Rows as an import gives them: a person's label, or none."""
    confirmed, unlabelled = State.CONFIRMED, State.UNLABELLED
    states = [confirmed if label else unlabelled for label in labels]
    return syllables_from(len(onsets), onset_s=onsets, offset_s=offsets, label=labels, state=states)


def rescaled(annotation: Annotation, factor: float, *, bands: bool = False) -> Annotation:
    """With times multiplied by `factor`, and with `bands` frequencies divided by it."""
    rows = [row._replace(onset_s=row.onset_s * factor, offset_s=row.offset_s * factor) for row in annotation.syllables]
    for index, row in enumerate(rows):
        if bands and row.band_hz:
            low, high = row.band_hz
            rows[index] = row._replace(band_hz=(low and low / factor, high and high / factor))
    tiers = {name: rescaled(tier, factor, bands=bands) for name, tier in annotation.tiers.items()}
    return replace(annotation, syllables=tuple(rows), tiers=tiers)
