"""The project's syllable types: their keys, colours and counts, and renaming them."""

import itertools
import string
import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ortolan.core.edits import Place, Setting
from ortolan.core.errors import OrtolanError
from ortolan.core.songs import Role
from ortolan.core.syllable_table import CONFIRMED
from ortolan.project.editing.draft import Draft
from ortolan.project.editing.editor import Editor, check_label
from ortolan.project.project import Project
from ortolan.project.settings import (
    AUTOMATIC_KEYS,
    COLOUR,
    KEY,
    MOTIFS,
    OF_A_TYPE,
    OTHER_VERSIONS,
    PITCH_WINDOWS,
    RENAMES,
    ROLE,
    Rename,
)
from ortolan.project.views import Views

_SPARE_KEYS = string.ascii_lowercase + string.digits[1:] + string.ascii_uppercase


class SyllableType(NamedTuple):
    name: str
    key: str
    """The character that gives this label; blank if none is left."""
    colour: int
    """A place in the window's palette, which stays with the type."""
    confirmed: int
    proposed: int
    role: Role | None = None
    """None until someone says, which counts as song."""


def roles(project: Project) -> dict[str, Role]:
    return {str(scope): role for scope, role in project.store.scopes(ROLE, project.tier).items() if role}


def rename_events(draft: Draft, rename: Rename) -> None:
    project, code = draft.project, draft.project.vocabulary.code(rename.old)
    for recording in project.with_syllables():
        rows = project.stored(recording).rows
        draft.rename(recording, rows["id"][rows["label"] == code].tolist(), rename.old, rename.new)
    renamed = {rename.old: rename.new}
    for scope, versions in project.store.scopes(OTHER_VERSIONS, project.tier).items():
        draft.set(
            OTHER_VERSIONS, tuple(each._replace(label=renamed.get(each.label, each.label)) for each in versions), scope
        )
    draft.set(
        MOTIFS, {name: [renamed.get(label, label) for label in labels] for name, labels in draft.get(MOTIFS).items()}
    )
    draft.set(RENAMES, (*draft.get(RENAMES), rename))


def _free_key(name: str, used: set[str]) -> str:
    free = [letter for letter in name.lower() + _SPARE_KEYS if letter.isalnum() and letter not in used]
    return min(free, key=lambda letter: letter.swapcase() in used, default="")


class Repertoire:
    def __init__(self, project: Project, views: Views, editor: Editor) -> None:
        self._project, self._views, self._editor = project, views, editor

    def types(self, wait: bool = True) -> list[SyllableType]:
        """By name. Unless it may `wait`, the counts leave out recordings that the background has yet to count."""
        outdated = self._views.outdated()
        if wait or len(outdated) <= 3:
            for recording in outdated:
                self._views.summary(recording)
        confirmed, proposed = self._views.known_counts()
        names = sorted({*confirmed, *proposed})
        with self._project.changing():
            looks = self._looks(names)
        return [
            SyllableType(name, *looks[name], confirmed[name], proposed[name], self._project.setting(ROLE, name))
            for name in names
        ]

    def keys_by_name(self) -> dict[str, str]:
        """What an export writes for each type where a format holds one character."""
        return {each.name: each.key for each in self.types()}

    def label_for_key(self, key: str) -> str:
        """The label that typing a character gives: the type with that key, else the character itself."""
        return next((each.name for each in self.types(wait=False) if each.key == key), key)

    def example(self, name: str) -> Place | None:
        """A rendition of typical length, one that a person labelled if there is any."""
        code, fallback = self._project.vocabulary.code(name), None
        for recording in self._project.recordings():
            summary = self._views.known_summary(recording.id)
            if recording.usable and summary and name in summary.confirmed:
                return self._typical(recording.id, code, confirmed=True)
            if recording.usable and summary and name in summary.proposed and fallback is None:
                fallback = recording.id
        return None if fallback is None else self._typical(fallback, code, confirmed=False)

    def set_key(self, name: str, key: str) -> None:
        """Give a type with a longer name its key."""
        if len(name) == 1:
            raise OrtolanError(f"A type with a one-character name is its own key. Rename {name} instead.")
        if len(key) != 1 or not key.isprintable() or key.isspace():
            raise OrtolanError("A key is one letter, digit or sign.")
        if taken := [each.name for each in self.types(wait=False) if each.key == key and each.name != name]:
            raise OrtolanError(f"The key {key} belongs to the type {taken[0]}.")
        with self._editor.drafting("Set key") as draft:
            draft.set(KEY, key, name)
            draft.set(AUTOMATIC_KEYS, {each: own for each, own in draft.get(AUTOMATIC_KEYS).items() if each != name})

    def roles(self) -> dict[str, Role]:
        """Those that were set, by type."""
        return roles(self._project)

    def set_role(self, name: str, role: Role | str | None) -> None:
        self.set_roles({name: role})

    def set_roles(self, given: Mapping[str, Role | str | None]) -> None:
        with self._editor.drafting("Set role") as draft:
            for name, role in given.items():
                if role is not None and role not in list(Role):
                    raise OrtolanError(f"There is no role {role!r}. Choose one of {', '.join(Role)}.")
                draft.set(ROLE, Role(role) if role else None, name)

    def rename(self, old: str, new: str) -> None:
        """Rename a type everywhere, proposals included. If `new` exists, the two merge."""
        check_label(new)
        types = {each.name: each for each in self.types()}
        if old == new:
            return
        merged = new in types
        with self._editor.drafting(f"Merge {old} into {new}" if merged else f"Rename {old} to {new}") as draft:
            rename_events(draft, Rename(uuid.uuid4().hex, old, new, merged))
            if old in types and not merged:
                for setting in OF_A_TYPE:
                    draft.set(setting, draft.get(setting, old), new)
                draft.set(KEY, types[old].key, new)
            draft.set(PITCH_WINDOWS, {}, old)
            draft.set(ROLE, None, old)

    def _typical(self, recording: int, code: int, confirmed: bool) -> Place | None:
        rows = self._views.table(recording).rows
        rows = rows[(rows["label"] == code) & ((rows["state"] == CONFIRMED) == confirmed)][:9]
        if not len(rows):
            return None
        middle = rows[np.argsort(rows["offset_s"] - rows["onset_s"])[len(rows) // 2]]
        return Place(recording, (float(middle["onset_s"]), float(middle["offset_s"])))

    def _looks(self, names: list[str]) -> dict[str, tuple[str, int]]:
        """Each type keeps the key and colour that it first got, unless another type has a better claim.

        `b` for one type beside `B` for another invites mistakes, so a key that nobody chose avoids that if it can.
        """
        setting = self._project.setting
        keys = {name: name for name in names if len(name) == 1 and name.isprintable() and not name.isspace()}
        colours: dict[str, int] = {}
        kinds: list[tuple[Setting[Any], dict[str, Any]]] = [(KEY, keys), (COLOUR, colours)]
        for kind, given in kinds:
            taken = {kind.default, *given.values()}
            for name in names:
                if name not in given and (value := setting(kind, name)) not in taken:
                    given[name] = value
                    taken.add(value)
        automatic = dict(setting(AUTOMATIC_KEYS))
        for name, key in automatic.items():
            clashes = keys.get(name) == key != key.swapcase() and key.swapcase() in keys.values()
            if clashes and _free_key(name, set(keys.values())).swapcase() not in ("", *keys.values()):
                del keys[name]
        used_keys, used_colours = set(keys.values()), set(colours.values())
        free_colours = (colour for colour in itertools.count() if colour not in used_colours)
        for name in names:
            if name not in colours:
                colours[name] = next(free_colours)
                self._project.remember(COLOUR, colours[name], name)
            if name not in keys:
                keys[name] = automatic[name] = _free_key(name, used_keys)
                used_keys.add(keys[name])
                self._project.remember(KEY, keys[name], name)
        self._project.remember(AUTOMATIC_KEYS, automatic)
        return {name: (keys[name], colours[name]) for name in names}
