"""Turning a project whose sub-folders are separate birds into a colony."""

from pathlib import Path

from ortolan.core.errors import BadFile
from ortolan.project.importing.combining import set_aside_as
from ortolan.project.project import Project, load_project
from ortolan.project.storage import location
from ortolan.project.storage.splitting import save_part


def split_project(folder: Path) -> None:
    """Give each sub-folder a project with its own labels, and set the folder's own aside. It must not be open."""
    project = load_project(folder, persist=True)
    made: list[Path] = []
    try:
        try:
            for name in _birds(project):
                made.append(location.project_file(folder / name, to_write=True))
                save_part(project.store, name, made[-1])
        finally:
            project.store.file.close()
        set_aside_as(project.store.path, "split")
    except BaseException:
        for file in made:  # Work must not be able to go two ways.
            file.unlink(missing_ok=True)
        raise


def _birds(project: Project) -> list[str]:
    names = set()
    for one in project.recordings():
        name, slash, _ = one.path.partition("/")
        if slash and (project.folder / name).is_dir():
            names.add(name)
        elif project.has_work(one.id):
            raise BadFile(project.folder / one.path, "has labels, but is in no bird’s folder. Move it into one first.")
    if not names:
        raise BadFile(project.folder, "has no sub-folders with recordings.")
    if taken := next((name for name in names if location.has_project(project.folder / name)), None):
        raise BadFile(project.folder / taken, "is a project already, and this one has recordings in it too.")
    return sorted(names)
