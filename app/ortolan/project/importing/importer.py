"""Annotation files in a project's folder are imported once. Whatever needs a person's word becomes an offer."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace as with_fields
from functools import partial
from pathlib import Path

from ortolan.core.collector import collector_paused
from ortolan.core.edits import Change, EditOrigin, Topic
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllables import Syllable
from ortolan.io.formats.base import NO_CHOICES
from ortolan.io.importing.reading import AnnotationFile, Catalogue, Choices, contents, read_annotation_file
from ortolan.io.importing.restoring import FileEvidence
from ortolan.project.editing.draft import Draft, drafting
from ortolan.project.editing.tiers import find_tier
from ortolan.project.importing import notmat_zero
from ortolan.project.importing.intake import Intake, relative_to
from ortolan.project.importing.listing import Stat
from ortolan.project.importing.merging import Merged
from ortolan.project.importing.offers import Offer, OfferReason, remarks, sort_out
from ortolan.project.importing.origins import Origin
from ortolan.project.project import Project
from ortolan.project.settings import EXPORT_FOLDER, IMPORTED, ZERO_GUESSED_TYPE, ZERO_IS_TYPE, ZERO_SEEN
from ortolan.project.storage.store import KnownFile

__all__ = ["Importer", "Offer", "OfferReason"]

SEVERAL, ALL = "several", "all"
"""The answer that imports every file for a recording."""
_FILES_AN_EDIT = 20
_READ_AGAIN, _ASK_AGAIN = Stat(-1, -1), Stat(-2, -2)


class Importer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.offers: dict[Path, Offer] = {}
        """These three are replaced, never changed, so that any thread can read them."""
        self.problems: dict[Path, BadFile] = {}
        self.notes: dict[Path, list[BadFile]] = {}
        """What is worth knowing about files that were read, such as that they pair with no recording."""
        self.unsaved: set[int] = set()
        """The recordings whose imported decisions stay in memory, since a command does not write to the project."""
        self._read: dict[str, tuple[Stat, int]] = {}
        self._zero_unsure: dict[int, Path] = {}
        self._folders: set[Path] = set()

    @collector_paused()
    def import_found(
        self, files: Mapping[str, Stat], choices: Choices, only_format: str | None, progress: Progress = no_progress
    ) -> None:
        """Take in the files that are new, and offer those that changed."""
        known = {
            each.path: (Stat(each.size, each.modified_ns), each.digest) for each in self._project.store.known_files()
        }
        ids = self._ids()
        # Files pair by name, so any change among the recordings' paths calls for a reread.
        audio = hash(frozenset(ids))
        self._forget_absent(files)
        wanted = {
            path: stat
            for path, stat in files.items()
            if known.get(path, (None,))[0] != stat and self._read.get(path) != (stat, audio)
        }
        if not wanted:
            return
        readings = self._read_all(wanted, self._catalogue(files), choices, progress)
        fresh: list[AnnotationFile] = []
        settled, offers, answered = [], [], []
        for path, reading in readings.items():
            if reading.own_export and Origin.within(self._project, reading.origin).project:
                settled.append(reading)
            elif known.get(path) == (_ASK_AGAIN, reading.digest) and reading.questions:
                offers.append(Offer(reading, OfferReason.DOUBTFUL))
            elif known.get(path) == (_ASK_AGAIN, reading.digest) and not self._project.store.persist:
                answered.append(reading)
            elif path in known and known[path][1] == reading.digest:
                # Only recordings that arrived after a file for many was imported are news.
                late = {key: new for key, new in reading.annotations.items() if not self._imported(ids[key])}
                late = late if known[path][0] == _READ_AGAIN else {}
                (fresh if late else settled).append(with_fields(reading, annotations=late))
            elif path in known and any(self._project.has_work(ids[key]) for key in reading.annotations):
                offers.append(Offer(reading, OfferReason.CHANGED))
            elif reading.annotations:
                fresh.append(reading)
        clear = sort_out(fresh, only_format, choices.answers.get(SEVERAL) == ALL, offers, settled)
        intake, taken = self._intake([*clear, *answered]), set[tuple[str, str]]()
        for start in range(0, len(clear), _FILES_AN_EDIT):
            progress("Importing labels", start, len(clear))
            with self._project.changing():
                batch = []
                for reading in clear[start : start + _FILES_AN_EDIT]:
                    if any(self._is_taken(ids[key], tier) for key, tier in set(reading.layers) - taken):
                        offers.append(Offer(reading, OfferReason.LABELLED))
                    else:
                        batch.append(reading)
                        taken.update(reading.layers if choices.answers.get(SEVERAL) == ALL else ())
                offers += [Offer(reading, OfferReason.DOUBTFUL) for reading in batch if reading.questions]
                self._merge(intake, batch, replace=False, undoable=False, stats=wanted)
        with self._project.changing():
            self._merge(intake, answered, replace=False, undoable=False, stats=wanted)
        # A file that says only what the project already holds is not worth a question.
        idle = {offer.reading.path for offer in offers if self._is_old_news(offer, intake)}
        settled += [offer.reading for offer in offers if offer.reading.path in idle]
        offers = [offer for offer in offers if offer.reading.path not in idle]
        self._project.store.put_known_files(self._as_known(settled, wanted))
        kept = {path: offer for path, offer in self.offers.items() if self._relative(path) not in wanted}
        self.offers = kept | {offer.reading.path: offer for offer in offers}
        self._read.update({path: (stat, audio) for path, stat in wanted.items()})
        self._project.tell(Change(Topic.NOTICES))

    def read_many(
        self, paths: Sequence[Path], choices: Choices = NO_CHOICES, recording: int | None = None
    ) -> list[AnnotationFile]:
        """Read any annotation files, changing nothing. `recording` pairs them by hand."""
        catalogue, readings = self._catalogue(), []
        paired = None if recording is None else self._project.recording(recording).path
        for path in map(Path, paths):
            reading = read_annotation_file(path, catalogue, choices, paired, picked=True, evidence=self._evidence())
            if reading is None:
                raise BadFile(path, "is not in an annotation format that Ortolan reads.")
            readings.append(reading)
        return self._with_shared_renames(readings, catalogue, choices, paired)

    def preview(self, readings: Sequence[AnnotationFile], replace: bool = False) -> Merged:
        """What `accept` would do."""
        return Intake(self._project, readings).preview(readings, replace)

    def accept(self, readings: Sequence[AnnotationFile], replace: bool = False) -> None:
        """Import as one undoable edit, and decline their rivals.

        Other files' labels stay, and decisions made here win, unless it is told to `replace` them.
        """
        intake, layers = self._intake(readings), {layer for reading in readings for layer in reading.layers}
        with self._project.changing():
            self._merge(intake, readings, replace, undoable=True, stats={})
        beaten = [offer.reading for offer in self.offers.values() if offer.rivals]
        self.decline([*readings, *(rival for rival in beaten if layers.issuperset(rival.layers))])

    def decline(self, readings: Sequence[AnnotationFile]) -> None:
        """Stop offering these files until they change again."""
        self._project.store.put_known_files(self._as_known(readings, {}))
        paths = {reading.path for reading in readings}
        self.offers = {path: offer for path, offer in self.offers.items() if path not in paths}
        self._project.tell(Change(Topic.NOTICES))

    def note_exported(self, digests: Mapping[Path, str]) -> None:
        """The project's own exports are no news to it, even if their manifest is lost."""
        rows = [KnownFile(path, 0, 0, digest) for file, digest in digests.items() if (path := self._relative(file))]
        self._project.store.put_known_files(rows)
        self.offers = {path: offer for path, offer in self.offers.items() if path not in digests}
        self._project.tell(Change(Topic.NOTICES))

    def recordings_of(self, files: Collection[Path]) -> set[str]:
        """The paths of the recordings that these files belong to, going by their names."""
        catalogue = self._catalogue() if files else None
        return {path for file in files if catalogue for path in catalogue.candidates(file)}

    @property
    def zero_is_type(self) -> bool | None:
        """None unless an imported `.not.mat` had a `0`."""
        said, guessed = self._project.setting(ZERO_IS_TYPE), self._project.setting(ZERO_GUESSED_TYPE)
        return (guessed if said is None else said) if self._project.setting(ZERO_SEEN) else None

    def set_zero_is_type(self, is_type: bool) -> None:
        """For the whole project, in place of a guess for each folder."""
        project = self._project
        with drafting(project, "0 is a type" if is_type else "0 means no label") as draft:
            draft.set(ZERO_IS_TYPE, is_type)
            notmat_zero.decide(draft, project.store.events.recordings(project.tier, notmat_zero.ZERO), is_type)

    def _forget_absent(self, files: Mapping[str, Stat]) -> None:
        self._read = {path: seen for path, seen in self._read.items() if path in files}
        self.offers = {path: offer for path, offer in self.offers.items() if self._relative(path) in files}
        self.problems = {path: problem for path, problem in self.problems.items() if self._relative(path) in files}
        self.notes = {path: notes for path, notes in self.notes.items() if self._relative(path) in files}

    def _read_all(
        self, files: Mapping[str, Stat], catalogue: Catalogue, choices: Choices, progress: Progress
    ) -> dict[str, AnnotationFile]:
        readings, problems, notes = {}, dict(self.problems), dict(self.notes)
        evidence, sizes = self._evidence(), {self._project.folder / path: stat.size for path, stat in files.items()}
        with closing(contents(sizes, catalogue)) as found:
            for done, (path, (file, data)) in enumerate(zip(files, found, strict=True)):
                progress("Reading labels", done, len(files))
                problems.pop(file, None)
                notes.pop(file, None)
                try:
                    reading = read_annotation_file(file, catalogue, choices, evidence=evidence, data=data)
                except BadFile as problem:
                    problems[file] = problem
                    continue
                if reading:
                    readings[path] = reading
                    notes[file] = [BadFile(file, text) for text in [*reading.notes, *remarks(reading, catalogue)]]
        self.problems, self.notes = problems, {path: found for path, found in notes.items() if found}
        return dict(zip(readings, self._with_shared_renames([*readings.values()], catalogue, choices), strict=True))

    def _with_shared_renames(
        self, readings: list[AnnotationFile], catalogue: Catalogue, choices: Choices, recording: str | None = None
    ) -> list[AnnotationFile]:
        """A type that was renamed throughout some files was not corrected by hand in those that have it only once."""
        renames = {rename for reading in readings for rename in reading.renames}
        read = partial(read_annotation_file, picked=True, evidence=self._evidence()._replace(renames=renames))
        return [
            (read(each.path, catalogue, choices, recording) or each) if each.corrections & renames else each
            for each in readings
        ]

    def _is_old_news(self, offer: Offer, intake: Intake) -> bool:
        asked = offer.reason not in (OfferReason.CHANGED, OfferReason.LABELLED) or offer.reading.questions
        return not (asked or any(intake.preview([offer.reading], replace=False)))

    def _intake(self, readings: Sequence[AnnotationFile]) -> Intake:
        """Files of nothing but `0` that came before any others are judged again by these."""
        project, intake = self._project, Intake(self._project, readings, self._zero_unsure)
        if intake.zero.seen:
            project.remember(ZERO_SEEN, True)
        judged = {id_: intake.zero.is_type(file) for id_, file in self._zero_unsure.items()}
        for id_ in (id_ for id_, is_type in judged.items() if is_type is not None):
            del self._zero_unsure[id_]
            if judged[id_] and project.setting(ZERO_IS_TYPE) is None and id_ not in project.edited:
                with drafting(project, "", undoable=False) as draft:
                    draft.set(ZERO_GUESSED_TYPE, True)
                    notmat_zero.decide(draft, [id_], True)
        return intake

    def _merge(
        self,
        intake: Intake,
        readings: Sequence[AnnotationFile],
        replace: bool,
        undoable: bool,
        stats: Mapping[str, Stat],
    ) -> None:
        draft = Draft(self._project, "Import labels", EditOrigin.IMPORTED)
        intake.put(draft, readings, replace)
        known = self._as_known(readings, stats)
        if not undoable:  # No one has seen their questions yet.
            asking = {self._relative(each.path) for each in readings if each.questions}
            known = [KnownFile(each.path, *_ASK_AGAIN, each.digest) if each.path in asking else each for each in known]
        self._project.apply(edit := draft.edit(), undoable, known)
        if not self._project.store.persist:
            decided = (layer for layer, rows in edit.added.items() if any(row.is_decision for row in rows))
            self.unsaved.update(layer.recording for layer in decided)

    def _as_known(self, readings: Iterable[AnnotationFile], stats: Mapping[str, Stat]) -> list[KnownFile]:
        return [
            KnownFile(path, *(_READ_AGAIN if reading.unpaired else stats.get(path, Stat(0, 0))), reading.digest)
            for reading in readings
            if (path := self._relative(reading.path))
        ]

    def _relative(self, file: Path) -> str | None:
        return relative_to(self._project, file)

    def _imported(self, recording: int) -> bool:
        return self._project.setting(IMPORTED, recording)

    def _is_taken(self, recording: int, tier: str) -> bool:
        """Whether it has decisions, or edits to undo: an import that cannot be undone must not come between those."""
        if recording in self._project.edited:
            return True
        if (project := self._on_tier(tier)) is None or not project.has_work(recording):
            return False
        return bool(project.recording(recording).checked or project.stored(recording).decided.any())

    def _on_tier(self, name: str) -> Project | None:
        tier = find_tier(self._project, name) if name else self._project.tier
        return None if tier is None else self._project.on_tier(tier)

    def _evidence(self) -> FileEvidence:
        def proposals(path: str, tier: str) -> list[Syllable]:
            project, recording = self._on_tier(tier), self._project.recording_at(path)
            block = project.models.block(recording.id) if project and recording else None
            return block.found.syllables() if block else []

        return FileEvidence(proposals)

    def _ids(self) -> dict[str, int]:
        return {recording.path: recording.id for recording in self._project.recordings()}

    def _catalogue(self, files: Iterable[str] = ()) -> Catalogue:
        """Within its reach are the manifests beside any of `files`, and that of the last export."""
        project = self._project
        catalogue = Catalogue(project.folder, {one.path: one.info for one in project.recordings()})
        beside = {Path(folder) for folder in {path.rpartition("/")[0] for path in files}}
        self._folders = self._folders.union(beside, *(folder.parents for folder in beside))
        inside = (project.folder / folder for folder in sorted(self._folders))
        catalogue.manifests.folders = [*inside, *map(Path, filter(None, [project.setting(EXPORT_FOLDER)]))]
        return catalogue
