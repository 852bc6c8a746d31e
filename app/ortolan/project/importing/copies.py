"""Other copies of the project file, which may hold work that this one lacks."""

from pathlib import Path

from ortolan.core.edits import Change, Topic
from ortolan.core.errors import BadFile
from ortolan.project import settings
from ortolan.project.importing.event_merge import known_lineage, later_of
from ortolan.project.importing.project_merge import MergeResult, ProjectMerge, read_project, take_audits
from ortolan.project.project import Project
from ortolan.project.storage import backups, location
from ortolan.project.storage.backups import Backup
from ortolan.project.storage.database import FileState, file_state
from ortolan.project.storage.schema import PROJECT_FILE

_LOST = (
    "is a backup with work that the project lacks: the project file was lost or replaced. "
    "File > Merge a copy brings it back."
)


class Copies:
    """All of it uses the disk."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._looked_at: set[tuple[Path, str, int]] = set()
        self._states: dict[Backup, FileState] = {}
        self._told: list[BadFile] = []
        self.lost: Backup | None = None
        """The latest backup with work that the project lacks, until it is merged or declined."""

    @property
    def notices(self) -> list[BadFile]:
        return [*([BadFile(self.lost.path, _LOST)] if self.lost else ()), *self._told]

    def merge(self, file: Path | str) -> MergeResult:
        """Take in a colleague's copy, a backup or a saved copy, as an edit that can be undone. The file stays."""
        file = Path(file)
        file = location.project_file(file) if file.is_dir() else file
        result = self._merge(read_project(self._project.folder, file))
        self.find_lost()
        return result

    def decline_lost(self) -> None:
        """Stop offering the backups that `lost` stands for. They are kept."""
        lineage = dict(self._project.setting(settings.DECLINED_LINEAGE))
        for state in backups.foreign_backups(
            self._project.store.path, known_lineage(self._project), self._states
        ).values():
            lineage = later_of(lineage, state.lineage)
        self._project.remember(settings.DECLINED_LINEAGE, lineage)
        self.find_lost()

    def gather(self) -> None:
        """Merge the work that was made on this project but is not in its file.

        That is in rescued edits, in the file kept while the folder was read-only, and in a sync tool's conflicted copy.
        """
        store, folder = self._project.store, self._project.folder
        rescues = backups.stray_rescues(store.path, store.lineage()) if not store.file.status.problem else []
        private = location.private_folder(folder) / PROJECT_FILE
        stem, suffix = PROJECT_FILE.split(".")
        named = sorted(folder.glob(f"{stem}?*"))
        beside = [
            file for file in named if file.match(f"{stem}?*.{suffix}") or file.match(f"{PROJECT_FILE}?*conflict*")
        ]
        for file in (*rescues, *filter(Path.exists, [private]), *beside):
            if file in (store.path, store.file.rescue):
                continue
            state = file_state(file) or FileState("", 0, {})  # Reading it then says what is wrong with it.
            if (file, state.identity, state.revision) not in self._looked_at:
                self._looked_at.add((file, state.identity, state.revision))
                try:
                    self._gather(file, state.is_within(known_lineage(self._project)), file in rescues)
                except BadFile as problem:
                    self._told.append(problem)

    def _gather(self, file: Path, is_known: bool, is_rescue: bool) -> None:
        project, result = self._project, MergeResult()
        if not is_known:
            if (other := read_project(project.folder, file)).setting(settings.IS_SAVED_COPY):
                return
            if (result := self._merge(other)).changed:
                what = "edits that could not be saved at the time" if is_rescue else "another copy of the project"
                self._told.append(BadFile(file, f"held {what}, and was merged in. {result.sentence}"))
        if project.store.persist and (result.changed or is_rescue) and project.store.file.flush():
            if is_rescue:
                backups.dispose_of_rescue(project.store.path, file)
            else:
                backups.set_aside(file)

    def _merge(self, other: Project) -> MergeResult:
        with self._project.changing():
            result = (merge := ProjectMerge(self._project, other)).apply(undoable=True)
            for tier in other.tier_names():
                if (ours := merge.our_tier(tier)) is not None:
                    take_audits(merge, other.on_tier(tier), self._project.on_tier(ours))
        return result

    def find_lost(self) -> None:
        project, before = self._project, self.lost
        settled = later_of(known_lineage(project), dict(project.setting(settings.DECLINED_LINEAGE)))
        foreign = backups.foreign_backups(project.store.path, settled, self._states)
        # Of each line of descent, the latest holds all that the earlier ones do.
        self.lost, passed = None, dict[str, int]()
        for backup, state in foreign.items():
            if not state.is_within(passed) and (backup == before or self._has_decisions(backup.path)):
                self.lost = backup
                break
            passed = later_of(passed, state.lineage)
        if self.lost != before:
            project.tell(Change(Topic.NOTICES))

    def _has_decisions(self, file: Path) -> bool:
        try:
            other = read_project(self._project.folder, file)
        except BadFile:
            return False
        with self._project.changing():
            return ProjectMerge(self._project, other).has_decisions()
