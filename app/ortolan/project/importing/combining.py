"""Taking the work of a project inside a folder into the folder's own project."""

import json
from itertools import count
from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.core.syllables import Annotation
from ortolan.project.editing.draft import Draft
from ortolan.project.importing.merging import Origin, merge_into
from ortolan.project.project import Project, load_project
from ortolan.project.storage import location


def absorb(outer: Project, folder: Path, persist: bool) -> None:
    """Copy the decisions. If it is to `persist`, the inner file is then set aside, so that work cannot go two ways."""
    file, prefix = location.project_file(folder), f"{folder.relative_to(outer.folder).as_posix()}/"
    inner = load_project(folder, persist)
    inner.store.close()
    with outer.changing():
        present = {one.path for one in outer.recordings(gone=True)}
        moved = {prefix + one.path: one for one in inner.recordings()}
        outer.put_files((None, one.facts._replace(path=path)) for path, one in moved.items() if path not in present)
        draft = Draft(outer, "")
        for recording in outer.recordings(gone=True):
            if source := moved.get(recording.path):
                work = Annotation(tuple(each._replace(id=0) for each in inner.stored(source.id)), source.checked)
                merge_into(outer, draft, recording.id, work, Origin(), replace=False)
                for key, value in inner.store.read("SELECT key, value FROM settings WHERE scope = ?", source.id):
                    if draft.get(key, recording.id) is None:
                        draft.set(key, json.loads(value), recording.id)
                if not outer.has_work(recording.id):
                    draft.set("channel", None if source.channel == recording.channel else source.channel, recording.id)
        for key in ("zero_seen", "zero_is_type", "raw_layout"):
            draft.set(key, inner.setting(key) if outer.setting(key) is None else outer.setting(key))
        sources = [(prefix + path, *rest) for path, *rest in inner.store.read("SELECT * FROM sources")]
        outer.apply(draft.edit(), undoable=False, also=[("INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)", sources)])
    if persist:
        if not outer.store.flush():
            raise BadFile(folder, f"was not combined. {outer.store.status.problem}")
        names = (f"{file.name}{f'.{number}' if number > 1 else ''}.combined" for number in count(1))
        try:
            file.replace(next(path for path in map(file.with_name, names) if not path.exists()))
        except OSError as error:
            raise BadFile(file, f"was combined, but cannot be set aside: {error.strerror}") from error
