"""Choosing a project's recordings for a command, and listing them."""

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from ortolan.analysis.conditions import parse_condition
from ortolan.analysis.spreadsheet import csv_bytes
from ortolan.api.workspace import Workspace
from ortolan.core.errors import BadFile, OrtolanError
from ortolan.features.outcome import Outcome
from ortolan.io.export.own_files import back_up
from ortolan.io.files import write_atomically
from ortolan.project.storage.authorship import authors, recordings_by

TextTable = Mapping[str, Sequence[str]]


def prefix_of(workspace: Workspace, folder: Path | str) -> str:
    """What the paths of the recordings in `folder` start with."""
    return "".join(f"{part}/" for part in Path(os.path.realpath(folder)).relative_to(workspace.folder).parts)


def choose_recordings(workspace: Workspace, folder: Path | str, only: Sequence[str]) -> list[int]:
    """Those in `folder` that fit all of `only`: each a condition, `author=NAME`, or a file's name with `*` and `?`."""
    prefix = prefix_of(workspace, folder)
    chosen = [one for one in workspace.recordings() if one.path.startswith(prefix)]
    for text in only:
        if text.startswith("author=") and "author" not in workspace.metadata.tags():
            theirs = _decided_by(workspace, text.removeprefix("author="))
            chosen = [one for one in chosen if one.id in theirs]
            continue
        wanted = text.replace("\\", "/").replace("[", "[[]").casefold()
        named = [one for one in chosen if fnmatchcase(f"/{one.path}".casefold(), f"*/{wanted}")]
        if not named and ("*" in text or "?" in text):
            raise OrtolanError(f"No recording’s name fits {text!r}.")
        chosen = named or list(filter(parse_condition(text, chosen).holds, chosen))
    if not chosen:
        raise BadFile(folder, "has no recordings.")
    return [one.id for one in chosen]


def _decided_by(workspace: Workspace, name: str) -> set[int]:
    project = workspace.project
    if name not in (known := authors(project.store)):
        raise OrtolanError(f"No decision is by {name!r}. The authors are: {', '.join(known) or 'none yet'}.")
    return {id_ for tier in project.tier_names() for id_ in recordings_by(project.store, tier, name)}


def recordings_table(workspace: Workspace, ids: Sequence[int], only_tags: bool = False) -> TextTable:
    """With `only_tags`, it can be filled in and read back as a table of tags."""
    chosen = [workspace.recording(id_) for id_ in ids]
    table = {"file": [one.path for one in chosen]}
    if not only_tags:
        table |= {
            "time": [f"{one.info.time:%Y-%m-%d %H:%M:%S}" for one in chosen],
            "time_from": [one.info.time_source.name.lower() for one in chosen],
            "duration_s": [f"{one.info.duration_s:.3f}" for one in chosen],
            "expansion": [f"{one.info.expansion:g}" * (one.info.expansion != 1) for one in chosen],
            "individual": [one.individual for one in chosen],
            "copy_of": ["" if one.copy_of is None else workspace.recording(one.copy_of).path for one in chosen],
        }
    for name in workspace.metadata.tags():
        table[f"tag_{name}" if name in table else name] = [one.tags.get(name, "") for one in chosen]
    return table


def write_table(table: TextTable, out: Path, outcome: Outcome) -> None:
    """As CSV. A different file of that name is kept as a backup."""
    if out.is_dir():
        raise BadFile(out, "is a folder. Give the name of a file for the table.")
    data = csv_bytes({name: np.array(cells, object) for name, cells in table.items()})
    if out.exists() and (out.stat().st_size != len(data) or out.read_bytes() != data):
        outcome.notes.append(f"The file that was replaced is kept as {back_up(out)}.")
    write_atomically(out, data)
    outcome.files.append(out)
