"""Which table holds each setting."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import astuple
from typing import Any

from ortolan.core.edits import PROJECT, SYLLABLES, Setting, SettingKey
from ortolan.project import settings
from ortolan.project.storage.schema import Statement

_SPANS = settings.CHECKED, settings.REVIEWED, settings.PAUSES
_COLUMNS: dict[Setting[Any], tuple[str, str, str]] = {
    **dict.fromkeys(settings.OF_A_TYPE, ("types", "tier", "name")),
    **dict.fromkeys((settings.TIER_NAME, settings.TIER_HIDDEN), ("tiers", "tier", "")),
    settings.INDIVIDUAL: ("individuals", "", "recording"),
}
"""The settings that are a column of their name: its table, and the columns for the tier and the scope, if any."""


def read_settings(read: Callable[[str], list[Any]]) -> dict[SettingKey, Any]:
    """All that are set, except the extras."""
    data: dict[SettingKey, Any] = defaultdict(list)
    for tier, scope, name, text in read(f"SELECT * FROM settings WHERE name != '{settings.EXTRAS.name}'"):
        if name in settings.BY_NAME:
            data[SettingKey(settings.BY_NAME[name], tier, scope)] = json.loads(text)
    for recording, tier, kind, start_s, stop_s in read("SELECT * FROM checked_spans ORDER BY 1, 2, 3, 4"):
        data[SettingKey(settings.BY_NAME[kind], tier, recording)].append((start_s, stop_s))
    for recording, name, value in read("SELECT * FROM tags"):
        data[SettingKey(settings.TAGS, SYLLABLES, recording)].append((name, value))
    for setting, (table, tier_column, scope_column) in _COLUMNS.items():
        columns = f"{tier_column or f'{SYLLABLES}'}, {scope_column or f'{PROJECT}'}, {setting.name}"
        for tier, scope, value in read(f"SELECT {columns} FROM {table} WHERE {setting.name} IS NOT NULL"):
            data[SettingKey(setting, tier, scope)] = json.loads(value) if setting is settings.PITCH_WINDOWS else value
    return {key: key.setting.parse(value) for key, value in data.items()}


def write_setting(key: SettingKey, value: Any) -> Iterator[Statement]:
    setting, tier, scope = key
    is_set = value != setting.default
    if setting in _SPANS:
        yield "DELETE FROM checked_spans WHERE recording = ? AND tier = ? AND kind = ?", [(scope, tier, setting.name)]
        yield "INSERT INTO checked_spans VALUES (?, ?, ?, ?, ?)", [(scope, tier, setting.name, *span) for span in value]
    elif setting is settings.TAGS:
        yield "DELETE FROM tags WHERE recording = ?", [(scope,)]
        yield "INSERT INTO tags VALUES (?, ?, ?)", [(scope, *tag) for tag in value.items()]
    elif setting in _COLUMNS:
        table, *columns = _COLUMNS[setting]
        row = {column: part for column, part in zip(columns, (tier, scope), strict=True) if column}
        stored = (json.dumps(value) if setting is settings.PITCH_WINDOWS else value) if is_set else None
        insert = f"INSERT INTO {table} ({', '.join(row)}, {setting.name}) VALUES ({'?, ' * len(row)}?)"
        update = f"ON CONFLICT ({', '.join(row)}) DO UPDATE SET {setting.name} = excluded.{setting.name}"
        yield f"{insert} {update}", [(*row.values(), stored)]
    elif is_set:
        text = json.dumps(value, default=astuple)
        yield "INSERT OR REPLACE INTO settings VALUES (?, ?, ?, ?)", [(tier, scope, setting.name, text)]
    else:
        yield "DELETE FROM settings WHERE tier = ? AND scope = ? AND name = ?", [(tier, scope, setting.name)]
