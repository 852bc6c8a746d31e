"""Where the work on each bird stands."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.features.audit.auditing import Auditing
from ortolan.io.audio.files import probe
from ortolan.project.importing.listing import audio_paths
from ortolan.project.project import Project
from ortolan.project.storage import location
from ortolan.project.storage.summary import (
    ProjectSummary,
    is_summarised,
    read_summary,
    recording_paths,
    write_summary,
)
from ortolan.project.views import Views

_COUNT_AT_CLOSING_S = 0.3
_MOST_PROBED = 50


class BirdStatus(NamedTuple):
    """A figure is None where it is not known."""

    name: str
    folder: Path
    is_project: bool = True
    """False until someone first opens it."""
    days: int | None = None
    recordings: int | None = None
    checked: float | None = None
    """The share of the audio."""
    doubts: int | None = None
    audited_error: float | None = None
    last_editor: str = ""
    last_edit: str = ""
    """ISO date and time."""
    new_audio: int | None = None
    """Recordings that have arrived since it was last open."""
    problem: str = ""


def quick_status(name: str, folder: Path) -> BirdStatus:
    """What the project file says at once."""
    if not location.has_project(folder):
        return BirdStatus(name, folder, is_project=False)
    try:
        summary, editor, edited = read_summary(location.project_file(folder))
    except BadFile as problem:
        return BirdStatus(name, folder, problem=f"Its project file {problem.cause}")
    return BirdStatus(name, folder, True, *summary, editor, edited)


def count_new_audio(bird: BirdStatus) -> int:
    known = recording_paths(location.project_file(bird.folder)) if bird.is_project else set()
    new = [path for path in audio_paths(bird.folder) if path not in known]
    # A file that cannot be read never enters the project, and would be news for ever.
    return len(new) if len(new) > _MOST_PROBED else sum(_is_readable(bird.folder / path) for path in new)


def summarise(project: Project, views: Views, audit: Auditing, most_s: float = math.inf) -> ProjectSummary | None:
    """None if counting would take longer than `most_s`."""
    deadline, doubts = time.monotonic() + most_s, 0
    recordings = project.recordings()
    for one in recordings:
        doubts += views.summary(one.id).doubts
        if time.monotonic() > deadline:
            return None
    counted = [one for one in recordings if not one.excluded and one.copy_of is None]
    share = min(sum(one.checked_s for one in counted) / (sum(one.info.duration_s for one in counted) or 1), 1)
    report = audit.report() if audit.is_current else None
    error = report.estimate.error if report and report.estimate else None
    return ProjectSummary(len({one.day for one in recordings}), len(recordings), round(share, 9), doubts, error)


def store_summary(project: Project, views: Views, audit: Auditing) -> None:
    """On closing, so that a colony need not count again. A window has it all counted by then."""
    with suppress(OrtolanError):  # It was closed before.
        if not project.store.persist or (views.outdated() and is_summarised(project.store)):
            return
        if summary := summarise(project, views, audit, _COUNT_AT_CLOSING_S):
            write_summary(project.store, summary)


def _is_readable(path: Path) -> bool:
    try:
        return bool(probe(path))
    except BadFile:
        return False
