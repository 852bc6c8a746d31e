"""Taking the work of a project inside a folder into the folder's own project."""

from itertools import count
from pathlib import Path
from typing import Any

from ortolan.core.edits import Setting
from ortolan.core.errors import BadFile
from ortolan.core.syllables import Annotation
from ortolan.project.editing.draft import Draft
from ortolan.project.importing.merging import Origin, merge_into
from ortolan.project.project import Project, load_project
from ortolan.project.settings import CHANNEL, OF_A_RECORDING, RAW_LAYOUT, ZERO_IS_TYPE, ZERO_SEEN
from ortolan.project.storage import location


def absorb(outer: Project, folder: Path, persist: bool) -> None:
    """Copy the decisions. If it is to `persist`, the inner file is then set aside, so that work cannot go two ways."""
    file, prefix = location.project_file(folder), f"{folder.relative_to(outer.folder).as_posix()}/"
    inner = load_project(folder, persist)
    inner.store.file.close()
    with outer.changing():
        present = {one.path for one in outer.recordings(gone=True)}
        moved = {prefix + one.path: one for one in inner.recordings()}
        outer.put_files((None, one.facts._replace(path=path)) for path, one in moved.items() if path not in present)
        draft = Draft(outer, "")
        for recording in outer.recordings(gone=True):
            if source := moved.get(recording.path):
                work = Annotation(
                    tuple(each._replace(id=0, edit=0) for each in inner.stored(source.id)), source.checked
                )
                merge_into(outer, draft, recording.id, work, Origin(), replace=False)
                for setting in OF_A_RECORDING:
                    if draft.get(setting, recording.id) == setting.default:
                        draft.set(setting, inner.setting(setting, source.id), recording.id)
                if not outer.has_work(recording.id):
                    draft.set(CHANNEL, None if source.channel == recording.channel else source.channel, recording.id)
        shared: list[Setting[Any]] = [ZERO_SEEN, ZERO_IS_TYPE, RAW_LAYOUT]
        for setting in shared:
            draft.set(setting, (inner if outer.setting(setting) == setting.default else outer).setting(setting))
        known = {each.path for each in outer.store.known_files()}
        inside = (each._replace(path=prefix + each.path) for each in inner.store.known_files())
        outer.apply(draft.edit(), undoable=False, known=[each for each in inside if each.path not in known])
    if persist:
        if not outer.store.file.flush():
            raise BadFile(folder, f"was not combined. {outer.store.file.status.problem}")
        names = (f"{file.name}{f'.{number}' if number > 1 else ''}.combined" for number in count(1))
        try:
            file.replace(next(path for path in map(file.with_name, names) if not path.exists()))
        except OSError as error:
            raise BadFile(file, f"was combined, but cannot be set aside: {error.strerror}") from error
