"""An open project: the facade that the window, the command line and `import ortolan` share."""

import copy
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from ortolan.core.edits import SYLLABLES, Change, Edit, Place, Topic
from ortolan.core.errors import BadFile, Cancelled
from ortolan.core.progress import Progress, no_progress
from ortolan.core.syllable_table import SyllableTable
from ortolan.features.audio_changes import Checksums
from ortolan.features.audit.auditing import Auditing
from ortolan.features.colony.status import store_summary
from ortolan.features.export.exporting import Exporting
from ortolan.features.gallery.gallery import Gallery
from ortolan.features.gallery.suggestions import Suggestions
from ortolan.features.gallery.survey import Surveyor
from ortolan.features.labelling import guidance
from ortolan.features.labelling.learning import Learning
from ortolan.features.labelling.segmenting import Segmenting
from ortolan.features.labelling.sequence_search import SequenceSearch
from ortolan.features.results.results import Results
from ortolan.features.review.queue import Review
from ortolan.features.watch.watching import Watching
from ortolan.io.audio.files import AudioFile, RawLayout
from ortolan.io.formats.base import NO_CHOICES
from ortolan.io.importing.reading import Choices
from ortolan.project.editing.editor import Editor
from ortolan.project.editing.metadata import Metadata
from ortolan.project.editing.repertoire import Repertoire
from ortolan.project.editing.tiers import Tiers
from ortolan.project.history import Listener
from ortolan.project.importing.folder import FolderScanner, first_listing
from ortolan.project.importing.importer import Importer
from ortolan.project.importing.listing import Stat
from ortolan.project.importing.project_merge import MergeResult
from ortolan.project.project import Project, load_project
from ortolan.project.recordings import Recording
from ortolan.project.settings import AUTOMATIC_SEGMENTATION, RAW_LAYOUT
from ortolan.project.storage import location
from ortolan.project.storage.writer import SaveStatus
from ortolan.project.views import Views
from ortolan.tasks.activities import Activities
from ortolan.tasks.job import Job
from ortolan.tasks.pool import Pool
from ortolan.tasks.scheduler import Scheduler

_COUNT_AT_A_TIME_S = 0.15
_AUDIO_CHANGED = "has changed since it was labelled. Its labels are kept, but teach nothing until you vouch for them."


class Workspace:
    """An open project. Recordings go by their `id`, and the work is done by its parts, such as `edit` and `learning`.

    Any thread may call anything. Only opening, closing, and calls that say so or take `progress` use the disk.
    """

    def __init__(
        self, folder: Path | str, *, persist: bool = True, combine: bool = False, jobs: int | None = None
    ) -> None:
        """Open the project that `folder` is in, or start one there. Follow with `scan` or `start`.

        Unless it is to `persist`, nothing is written, no lock is taken, and only `folder` itself is searched. Raises
        `BadFile`, or its kinds `HoldsProjects` (unless told to `combine`), `ProjectInUse` and `DamagedProject`.
        """
        asked = Path(os.path.realpath(folder))
        if not asked.is_dir():
            raise BadFile(folder, "is not a folder." if asked.exists() else "does not exist.")
        self.folder = location.enclosing_project(asked) or asked
        self.under = "" if persist or asked == self.folder else f"{asked.relative_to(self.folder).as_posix()}/"
        self.pool = Pool(jobs, low_priority=persist)
        listing = None if location.has_project(self.folder) else first_listing(self.folder, combine)
        project = load_project(self.folder, persist)
        self.imports = Importer(project)
        self._scanner = FolderScanner(project, self.imports, self.under, listing, combine)
        self.copies = self._scanner.copies
        self.activities = Activities(project.tell)
        self.scheduler = Scheduler(self.activities.fail)
        self._checksums = Checksums(project, self.activities.fail)
        self.watching = Watching(project, self.activities, self.scan)
        self._by_tier: dict[int, Workspace] = {}
        views = Views(project)
        self._make_parts(project, views, Learning(project, views, self.pool, self.activities))

    def _make_parts(self, project: Project, views: Views, learning: Learning) -> None:
        """Those that each tier has for itself."""
        self.project, self.views, self.learning = project, views, learning
        self.edit = Editor(project, views)
        self.metadata = Metadata(project, self.edit)
        self.tiers = Tiers(project, views)
        self.repertoire = Repertoire(project, views, self.edit)
        self.segmenting = Segmenting(project, views)
        parts = views, self.repertoire, self.imports, learning, self.segmenting
        self.exporting = Exporting(project, *parts, self.pool, self.under)
        self.review = Review(project, views, self.edit, learning)
        self.audit = Auditing(project, views, self.edit, learning)
        self.results = Results(project, views, self.edit, self.repertoire, self.pool, self.under)
        self.gallery = Gallery(project, views, self.edit, self.pool, self.activities)
        surveyor = Surveyor(project, views, self.segmenting, self.pool, self.activities)
        self.suggestions = Suggestions(project, views, self.edit, self.gallery, surveyor, self.pool)
        self.finding = SequenceSearch(project, views, self.edit)
        self._by_tier[project.tier] = self
        if self._scanner.live:
            self._keep_up()

    def on_tier(self, tier: int | str) -> "Workspace":
        """The same project, with every part working on another tier. All tiers share one history of edits."""
        if (id_ := self.tiers.id_of(tier)) not in self._by_tier:
            with self.project.changing():
                if id_ not in self._by_tier:
                    parts = self.project.on_tier(id_), self.views.on_tier(id_), self.learning.on_tier(id_)
                    copy.copy(self)._make_parts(*parts)
        return self._by_tier[id_]

    @property
    def inner_projects(self) -> list[Path]:
        """Folders that the last scan left out because they are projects. `combine` takes them in."""
        return self._scanner.inner_projects

    def scan(
        self,
        progress: Progress = no_progress,
        choices: Choices = NO_CHOICES,
        only_format: str | None = None,
        is_settled: Callable[[str, Stat], bool] = lambda path, stat: True,
    ) -> None:
        """Find new, moved and changed audio, then import new annotation files and offer the changed ones.

        `only_format` decides where a recording has several. Files that are not `is_settled` are left for a later scan.
        """
        self._scanner.scan(progress, choices, only_format, is_settled)
        self._checksums.catch_up(progress)

    def start(self) -> Job:
        """For a window: scan in the background, and from now on keep counts, segments and proposals up to date."""
        if not self._scanner.live:
            self._scanner.live = True
            for workspace in list(self._by_tier.values()):
                workspace._keep_up()
            self.watching.resume()
            self._checksums.keep_up()

        def scan_and_resume(progress: Progress) -> None:
            self.activities.problems = {}
            had_threshold = self.project.setting(AUTOMATIC_SEGMENTATION)
            self.scan(progress)
            if not had_threshold:  # One that was chosen in mid-scan knew only the first recordings.
                self.segmenting.choose_threshold()
            for tier in self.tiers.all():
                if (learning := self.on_tier(tier.id).learning).stale():
                    learning.start_labelling()

        return self.activities.start("Finding recordings", scan_and_resume)

    def combine(self, progress: Progress = no_progress) -> None:
        """Take in the `inner_projects`."""
        self._scanner.scan(progress, combine=True)

    def set_raw_layout(self, layout: RawLayout) -> None:
        """For the `.cbin` files that have no `.rec`. It takes effect at the next scan."""
        self.project.remember(RAW_LAYOUT, layout)

    def listen(self, listener: Listener) -> None:
        """`listener(change)` is called on whichever thread made the change."""
        self.project.listeners.append(listener)

    def recordings(self) -> list[Recording]:
        """All recordings, in order of individual and time."""
        return [one for one in self.project.recordings() if one.path.startswith(self.under)]

    def recording(self, key: int | str) -> Recording:
        """One recording, by its id or by its path within the project."""
        if isinstance(key, int):
            return self.project.recording(key)
        if recording := self.project.recording_at(key):
            return recording
        raise BadFile(self.folder / key, "is not a recording of this project.")

    def sound(self, recording: int, channel: int | None = None) -> AudioFile:
        """The audio of one channel: by default the one that is labelled."""
        return self.project.sound(recording, channel)

    def syllables(self, recording: int, rejections: bool = False) -> SyllableTable:
        """The decisions, plus the proposals or threshold segments that no decision covers."""
        return self.views.table(recording, rejections)

    def focus(self, recording: int | None) -> None:
        """Say which recording is on screen, so that its segments and proposals come first."""
        self.learning.on_screen = recording
        self.scheduler.ask(self._segment_focus)

    def undo(self) -> Edit | None:
        """Undo the latest edit, if there is one, and return it. Its `place` says where it was."""
        return self.project.undo()

    def redo(self) -> Edit | None:
        """The edit that was made again, if there was one."""
        return self.project.redo()

    def next_doubt(
        self, start: Place | None = None, backwards: bool = False, order: Sequence[int] | None = None
    ) -> Place | None:
        """The next doubtful proposal after `start`, across the recordings in `order` or else all.

        It can take a while until the background has counted them.
        """
        ids = [one.id for one in self.recordings()] if order is None else list(order)
        return guidance.next_doubt(self.project, self.views, ids, start, backwards)

    def next_step(self) -> str:
        """The rest of a sentence that starts with "Next:"."""
        return guidance.next_step(self.project, self.views)

    @property
    def save_status(self) -> SaveStatus:
        return self.project.store.file.status

    def save_copy(self, path: Path | str) -> None:
        """Write the whole project, unsaved edits included, to a file that can be restored. It uses the disk."""
        if Path(path).resolve() == self.project.store.path:
            raise BadFile(path, "is the project file itself. Choose another name for the copy.")
        self.project.store.save_copy(Path(path))

    def merge_copy(self, path: Path | str) -> MergeResult:
        """Take in the work of another copy of the project. Where both sides differ, Review gets an item."""
        return self.copies.merge(path)

    def problems(self) -> list[BadFile]:
        """Files that could not be used, each with its cause. `MissingRec` among them asks for `set_raw_layout`."""
        unreadable = [BadFile(self.folder / one.path, one.problem) for one in self.recordings() if one.problem]
        found = [
            *unreadable,
            *self.activities.problems.values(),
            *self._scanner.problems,
            *self.imports.problems.values(),
        ]
        return list({str(problem.path): problem for problem in found}.values())

    def notices(self) -> list[BadFile]:
        """What is worth knowing about files, though nothing failed. See also `imports.offers`."""
        notices = self.copies.notices
        for one in self.recordings():
            if one.audio_changed or one.info.notice:
                notices.append(
                    BadFile(self.folder / one.path, _AUDIO_CHANGED if one.audio_changed else one.info.notice)
                )
        notices += [BadFile(self.folder, warning) for warning in self.watching.warnings]
        notices += [BadFile(inner, "is a project of its own, so it was left out.") for inner in self.inner_projects]
        return notices + [note for notes in self.imports.notes.values() for note in notes]

    def wait(self) -> None:
        """Until the background has nothing to do right now, and all is written."""
        for _ in range(2):  # A job can leave chores, and a scheduled call can start a job.
            self.activities.wait()
            self.scheduler.wait()
        self.project.store.file.flush()

    def close(self) -> None:
        """Stop the background and finish writing. Raises `OrtolanError` if edits could not reach the project file."""
        self.watching.close()
        self.scheduler.close()
        self.activities.close()
        self.pool.close()
        try:
            self._checksums.close()
            syllables = self._by_tier[SYLLABLES]
            store_summary(syllables.project, syllables.views, syllables.audit)
        finally:
            self.project.store.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep_up(self) -> None:
        self.learning.keep_up(self.scheduler)
        self.listen(self._on_change)
        self.scheduler.ask(self._count)

    def _on_change(self, change: Change) -> None:
        if change.topics != Topic.COUNTS and (change.recordings is None or change.recordings):
            self.scheduler.ask(self._segment_focus)
            self.scheduler.ask(self._count)

    def _segment_focus(self, progress: Progress) -> None:
        if (recording := self.learning.on_screen) is None:
            return

        def unless_left(stage: str, done: int, total: int) -> None:
            progress(stage, done, total)
            if self.learning.on_screen != recording:
                raise Cancelled

        try:
            self.segmenting.ensure(recording, unless_left)
        except BadFile as problem:
            self.activities.report([problem])

    def _count(self, progress: Progress) -> None:
        counted, deadline = [], time.monotonic() + _COUNT_AT_A_TIME_S
        for recording in self.views.outdated():
            self.views.summary(recording)
            counted.append(recording)
            time.sleep(0)  # Lets the window take the lock.
            if time.monotonic() > deadline:
                self.scheduler.ask(self._count)
                break
        if counted:
            self.project.tell(Change(Topic.COUNTS, frozenset(counted)))


def open_project(folder: Path | str, *, combine: bool = False, jobs: int | None = None) -> Workspace:
    """Open and scan a folder as the window does. Edits are saved as they are made; `close` it, or use `with`."""
    workspace = Workspace(folder, combine=combine, jobs=jobs)
    try:
        workspace.scan()
    except BaseException:
        workspace.close()
        raise
    return workspace
