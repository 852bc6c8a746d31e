"""Following each type and tier through the renames that two copies of a project have made."""

from collections.abc import Mapping, Sequence
from typing import Any

from ortolan.core.edits import SYLLABLES, Setting
from ortolan.project import settings
from ortolan.project.editing.draft import Draft
from ortolan.project.editing.repertoire import rename_events
from ortolan.project.editing.tiers import find_tier
from ortolan.project.project import Project
from ortolan.project.settings import Rename

_CHOSEN: tuple[Setting[Any], ...] = settings.ROLE, settings.PITCH_WINDOWS


def take_renames(ours: Project, other: Project, undoable: bool) -> bool:
    """Of one tier. A type that we have renamed keeps our name, and so does one whose new name we use for another."""
    theirs, taken = other.setting(settings.RENAMES), False
    for index, rename in enumerate(theirs):
        own = ours.setting(settings.RENAMES)
        if rename.token in {each.token for each in own} or _our_name(rename.old, theirs[:index], own) != rename.old:
            continue
        new = _our_name(rename.new, theirs[:index], own) if rename.merged else rename.new
        if not new or new == rename.old or (not rename.merged and new in ours.store.events.labels(ours.tier)):
            continue
        rename_events(draft := Draft(ours, f"Rename {rename.old} to {new}"), rename._replace(new=new))
        for setting in _CHOSEN:
            if not rename.merged:
                draft.set(setting, draft.get(setting, rename.old), new)
            draft.set(setting, setting.default, rename.old)
        ours.apply(draft.edit(), undoable)
        taken = True
    return taken


def renamed_tier(ours: Project, theirs: Project, ids: Mapping[int, int]) -> int | None:
    """Our tier that holds some of the same decisions as theirs, under a name that they do not use."""
    for tier, name in ours.tier_names().items():
        if tier != SYLLABLES and find_tier(theirs, name) is None:
            own = ours.on_tier(tier)
            if _decisions(own, {id_: id_ for id_ in ids.values()}) & _decisions(theirs, ids):
                return tier
    return None


def _decisions(project: Project, ids: Mapping[int, int]) -> set[tuple[object, ...]]:
    records = project.store.edit_records()
    return {
        (ids[recording], each.span, records[each.edit])
        for recording in project.with_syllables() & ids.keys()
        for each in project.stored(recording)
        if each.edit in records
    }


def our_names(ours: Project, other: Project) -> dict[str, str]:
    """For each of their types that may have another name here."""
    own, theirs = ours.setting(settings.RENAMES), other.setting(settings.RENAMES)
    names = {name for each in (*own, *theirs) for name in (each.old, each.new)}
    return {name: _our_name(name, theirs, own) or name for name in names}


def _our_name(name: str, theirs: Sequence[Rename], ours: Sequence[Rename]) -> str | None:
    """Back through their renames to the last that we share, then on through ours. None for a type of theirs alone."""
    shared, since = {each.token: index for index, each in enumerate(ours)}, 0
    for rename in reversed(theirs):
        if rename.token in shared and name in (rename.old, rename.new):
            since = shared[rename.token] + 1
            name = ours[since - 1].new if name == rename.new else name
            break
        if name == rename.old:
            return None
        if name == rename.new and not rename.merged:
            name = rename.old
    for rename in ours[since:]:
        name = rename.new if name == rename.old else name
    return name
