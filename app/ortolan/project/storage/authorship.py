"""Who has worked on which recordings, found without loading their events."""

from ortolan.project.storage.store import Store


def authors(store: Store) -> list[str]:
    return sorted((name for (name,) in store.file.read("SELECT DISTINCT author FROM edits") if name), key=str.casefold)


def recordings_by(store: Store, tier: int, author: str) -> set[int]:
    """Those with a decision of theirs that still stands."""
    theirs = "SELECT id FROM edits WHERE author = ?2"
    inner = f"SELECT 1 FROM events WHERE recording = recordings.id AND tier = ?1 AND edit IN ({theirs})"
    return {id_ for (id_,) in store.file.read(f"SELECT id FROM recordings WHERE EXISTS ({inner})", tier, author)}
