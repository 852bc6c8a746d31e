"""Writing the part of a project that concerns one sub-folder as a project of its own."""

import uuid
from pathlib import Path

from ortolan.core.edits import PROJECT
from ortolan.project import settings
from ortolan.project.storage.database import save_database
from ortolan.project.storage.store import Store
from ortolan.project.storage.summary import SUMMARY

_BY_RECORDING = "events", "checked_spans", "tags", "individuals"
_OF_THE_WHOLE = (
    settings.MODEL,
    settings.BASE_MODEL,
    settings.FROZEN,
    settings.MERGED_LINEAGE,
    settings.AUDIT,
    settings.OTHER_AUDITS,
    settings.INDIVIDUALS_DEPTH,
    settings.FOLDER_TAGS,
    settings.AUTOMATIC_SEGMENTATION,
    settings.EXPORT_FOLDER,
    settings.REPORT_FOLDER,
)


def save_part(store: Store, name: str, path: Path) -> None:
    """Models, proposals and audits stay behind, since they came of treating several birds as one."""
    database, prefix = store.file.snapshot(False), f"{name}/"
    with database:
        for table in ("recordings", "sources"):
            database.execute(f"DELETE FROM {table} WHERE substr(path, 1, length(?1)) != ?1", (prefix,))
            # In two steps, since a shortened path may be another row's long one.
            database.execute(f"UPDATE {table} SET path = '/' || substr(path, length(?1) + 1)", (prefix,))
            database.execute(f"UPDATE {table} SET path = substr(path, 2)")
        for table in _BY_RECORDING:
            database.execute(f"DELETE FROM {table} WHERE recording NOT IN (SELECT id FROM recordings)")
        for table in ("models", "model_files", "proposals"):
            database.execute(f"DELETE FROM {table}")
        database.execute(f"DELETE FROM settings WHERE scope != {PROJECT} AND scope NOT IN (SELECT id FROM recordings)")
        names = [(each.name,) for each in _OF_THE_WHOLE] + [(SUMMARY,)]
        database.executemany(f"DELETE FROM settings WHERE scope = {PROJECT} AND name = ?", names)
        database.execute("DELETE FROM types WHERE (tier, name) NOT IN (SELECT DISTINCT tier, label FROM events)")
        # A line of descent of its own, or one bird's rescued edits would be taken for another's.
        database.execute("DELETE FROM lineage")
        database.execute("UPDATE meta SET identity = ?, token = ?", (uuid.uuid4().hex, uuid.uuid4().hex))
    save_database(database, path)
