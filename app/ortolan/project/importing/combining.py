"""Taking the work of the projects inside a folder into the folder's own project."""

from collections.abc import Sequence
from contextlib import closing
from itertools import count
from pathlib import Path

from ortolan.core.edits import Change, Topic
from ortolan.core.errors import BadFile
from ortolan.core.proposals import Proposals
from ortolan.learn.model_file import Model
from ortolan.project import settings
from ortolan.project.importing.copies import Copies
from ortolan.project.importing.project_merge import ProjectMerge, take_audits
from ortolan.project.importing.subfolders import look_like_days
from ortolan.project.project import Project, load_project
from ortolan.project.storage.models import GENERAL, StoredProposals, present_names


def combine(outer: Project, folders: Sequence[Path]) -> None:
    """Each is an individual, unless they are named like days. Their files are set aside, so work cannot go two ways."""
    inners, names = [], [folder.relative_to(outer.folder).as_posix() for folder in folders]
    for folder in folders:
        inners.append(load_project(folder, outer.store.persist))
        with closing(inners[-1].store.file):
            Copies(inners[-1]).gather()
    apart = not look_like_days([folder.name for folder in folders])
    with outer.changing():
        if apart and not outer.recordings() and not any("/" in name for name in names):
            outer.remember(settings.INDIVIDUALS_DEPTH, 1)  # So that recordings which arrive later follow.
        merges = {
            inner: ProjectMerge(outer, inner, f"{name}/", name if apart else "")
            for inner, name in zip(inners, names, strict=True)
        }
        for merge in merges.values():
            merge.apply(undoable=False)
        for tier in outer.tier_names():
            on_tier = {
                inner.on_tier(own): merge
                for inner, merge in merges.items()
                for own in inner.tier_names()
                if merge.our_tier(own) == tier
            }
            _take_models(outer.on_tier(tier), on_tier)
    if outer.store.persist:
        if not outer.store.file.flush():
            raise BadFile(outer.folder, f"was not combined. {outer.store.file.status.problem}")
        for inner in inners:
            set_aside_as(inner.store.path, "combined")


def _take_models(outer: Project, merges: dict[Project, ProjectMerge]) -> None:
    """If the outer project has no model, each individual keeps its own, with its proposals and so its audit."""
    files: dict[str, Model] = {}
    names: dict[Project, dict[str, str]] = {}
    for inner, merge in merges.items() if not outer.setting(settings.MODEL) else ():
        if (record := inner.models.records.get(inner.setting(settings.MODEL))) and merge.individual_of("") not in files:
            names[inner] = present_names(record, inner.setting(settings.RENAMES))
            own = {key: model.renamed(names[inner]) for key, model in inner.models.files(record.id).items()}
            for individual in {GENERAL, *(one.individual for one in inner.recordings())}:
                files[merge.individual_of(individual)] = own.get(individual, own[GENERAL])
            files.setdefault(GENERAL, own[GENERAL])
    model = outer.models.add(files, outer.revision, outer.setting(settings.RENAMES), False, set()).id if files else 0
    for inner, merge in merges.items():
        for theirs, ours in merge.ids.items() if inner in names else ():
            block = inner.models.block(theirs)
            if block and (block.model, block.stamp) == (inner.setting(settings.MODEL), inner.recording(theirs).stamp):
                types = tuple(names[inner].get(name, name) for name in block.found.types)
                found, named = (Proposals(types, each.rows) for each in (block.found, block.named))
                outer.models.put_block(ours, StoredProposals(model, outer.recording(ours).stamp, found, named))
        take_audits(merge, inner, outer, model if inner in names else 0)
    if model:
        outer.remember(settings.MODEL, model)
        outer.announce(Change(Topic.DERIVED | Topic.MODELS, None))


def set_aside_as(file: Path, what: str) -> None:
    """Rename a project file to say `what` became of it, such as `project.ortolan.combined`."""
    names = (f"{file.name}{f'.{number}' if number > 1 else ''}.{what}" for number in count(1))
    try:
        file.replace(next(path for path in map(file.with_name, names) if not path.exists()))
    except OSError as error:
        raise BadFile(file, f"cannot be set aside: {error.strerror}") from error
