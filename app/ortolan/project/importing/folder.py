"""One scan of a project's folder: the projects inside it, then its audio, then its annotation files."""

import threading
from collections.abc import Callable
from pathlib import Path

from ortolan.core.edits import Change, Topic
from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.io.audio.files import AUDIO_SUFFIXES
from ortolan.io.formats.base import NO_CHOICES, Choices
from ortolan.project.importing import combining
from ortolan.project.importing.copies import Copies
from ortolan.project.importing.importer import Importer
from ortolan.project.importing.listing import Listing, Stat, list_folder
from ortolan.project.importing.scanning import AudioScan
from ortolan.project.project import Project
from ortolan.project.settings import RAW_LAYOUT
from ortolan.project.storage import location


def first_listing(folder: Path, combine: bool) -> Listing:
    """Of a folder that has no project yet. Raises if it should not get one."""
    listing = list_folder(folder)
    if listing.projects and not combine:
        raise location.HoldsProjects(folder, listing.projects)
    if not (listing.audio or listing.projects):
        kinds = ", ".join(sorted(suffix[1:] for suffix in AUDIO_SUFFIXES))
        raise BadFile(folder, f"has no recordings in it or in its sub-folders. Ortolan reads {kinds}.")
    return listing


class FolderScanner:
    def __init__(
        self, project: Project, importer: Importer, under: str, listing: Listing | None, combine: bool
    ) -> None:
        """`listing` serves the first scan."""
        self._project, self._importer, self._under = project, importer, under
        self._listing, self._combine = listing, combine
        self._scanning = threading.Lock()
        self.inner_projects: list[Path] = []
        self.copies = Copies(project)
        self.problems: list[BadFile] = []
        self.live = False
        """Whether a window waits for the first recording."""

    def scan(
        self,
        progress: Progress,
        choices: Choices = NO_CHOICES,
        only_format: str | None = None,
        is_settled: Callable[[str, Stat], bool] = lambda path, stat: True,
        combine: bool = False,
    ) -> None:
        with self._scanning:
            listing, self._listing = self._listing or list_folder(self._project.folder, self._under, progress), None
            if (combine or self._combine) and listing.projects:
                listing = self._absorb(listing)
            self.inner_projects = listing.projects
            layout = self._project.setting(RAW_LAYOUT)
            audio = AudioScan(self._project, listing.audio, self._under, layout)
            files = {path: stat for path, stat in listing.annotations.items() if is_settled(path, stat)}

            def import_first() -> None:
                # Its labels should not wait for thousands of other recordings, unless there is a choice of files.
                first = self._project.recordings()[0].path
                own = {path: stat for path, stat in files.items() if path.startswith(first.rpartition(".")[0] + ".")}
                if self.live and len(own) == 1 and next(iter(own)).startswith(first):
                    self._importer.import_found(own, choices, only_format, progress)

            unsettled = {path for path, stat in listing.audio.items() if not is_settled(path, stat)}
            audio.run(progress, unsettled, import_first)
            self.problems = listing.problems + audio.problems
            self.copies.gather()
            self._importer.import_found(files, choices, only_format, progress)
            self.copies.find_lost()
        self._project.tell(Change(Topic.NOTICES))

    def _absorb(self, listing: Listing) -> Listing:
        absorbed: set[Path] = set()
        while listing.projects:
            combining.combine(self._project, listing.projects)
            absorbed.update(listing.projects)
            listing = list_folder(self._project.folder, self._under, enter=absorbed)
        return listing
