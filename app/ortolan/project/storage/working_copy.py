"""The project's database: a copy in memory for reading, with every write also queued for the file."""

import atexit
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from ortolan.core.errors import OrtolanError
from ortolan.project.storage import location
from ortolan.project.storage.backups import find_rescue
from ortolan.project.storage.database import execute, in_memory, load_database, new_database, one, save_database
from ortolan.project.storage.schema import FORMAT_VERSION, DamagedProject, Statement
from ortolan.project.storage.writer import SaveStatus, Writer

_PAGES_A_STEP = 500
_MOST_RESTARTS = 5


class WorkingCopy:
    def __init__(self, path: Path, persist: bool, with_rescued: bool = True) -> None:
        """Unless it is to `persist`, the file is only read, if it exists, and changes stay in memory."""
        self.path, self.persist = path, persist
        self.lock = threading.RLock()
        self.on_status: Callable[[], None] = lambda: None
        self.models: Callable[[bool], Iterable[Statement]] = lambda everything: ()
        """Puts in a snapshot the models and proposals, which are held outside the copy in memory."""
        self._claim = location.lock(path) if persist else None
        self._writer: Writer | None = None
        self._closed = self._read_only = False
        try:
            self._database, self._version = (
                load_database(path, persist) if path.exists() else (new_database(), FORMAT_VERSION)
            )
            self._token = one(self._database, "SELECT token FROM meta")
            self.rescue = find_rescue(path, self._token) if with_rescued else None
            """The copy with unsaved edits that was read in the file's place."""
            if self.rescue:
                try:
                    self._database = load_database(self.rescue)[0]
                except DamagedProject:  # The project itself is sound. The next scan names the copy.
                    self.rescue = None
        except BaseException:
            self.close()
            raise

    def start_writing(self) -> None:
        """Once all is read, and known to be sound. An older format is replaced now, in the background."""
        if not self.path.exists():
            save_database(self.snapshot(True), self.path)
        self._read_only = not location.is_writable(self.path.parent)
        self._writer = Writer(
            self.path, self._token, self._version, self.rescue, self.snapshot, lambda: self.on_status()
        )
        atexit.register(self.close)  # A script that forgets to close must not lose its last edits.

    def read(self, query: str, *parameters: object) -> list[Any]:
        with self.lock:
            return self._database.execute(query, parameters).fetchall()

    def take_out(self, table: str) -> list[Any]:
        """Its rows, which the copy in memory then no longer holds."""
        with self.lock, self._database:
            rows = self.read(f"SELECT * FROM {table}")
            self._database.execute(f"DELETE FROM {table}")
        return rows

    def write(self, statements: Sequence[Statement], is_edit: bool = False, file_only: bool = False) -> None:
        """One transaction. `is_edit` marks a person's work, as opposed to what can be derived again."""
        with self.lock:
            if self._closed:
                raise OrtolanError("The project is closed.")
            if not file_only:
                with self._database:
                    execute(self._database, statements)
            if self._writer:
                self._writer.submit(statements, is_edit)

    @property
    def status(self) -> SaveStatus:
        return self._writer.status if self._writer else SaveStatus()

    def flush(self) -> bool:
        return self._writer.flush() if self._writer else True

    def snapshot(self, everything: bool) -> sqlite3.Connection:
        """A copy, made in short steps between which others get the lock. A backup needs less than `everything`."""
        copy, copied = in_memory(), 0

        def between_steps(_status: int, _remaining: int, total: int) -> None:
            nonlocal copied
            # A write makes the copy start again, so a stream of them must not be let in for ever.
            if (copied := copied + _PAGES_A_STEP) < _MOST_RESTARTS * total:
                self.lock.release()
                time.sleep(0.0005)
                self.lock.acquire()

        with self.lock:
            self._database.backup(copy, pages=_PAGES_A_STEP, progress=between_steps)
            models = list(self.models(everything))
        with copy:
            execute(copy, models)
        return copy

    def close(self) -> None:
        """Finish writing. Raises `OrtolanError` if edits could not reach the project file."""
        with self.lock:
            was_closed, self._closed = self._closed, True
        if was_closed:
            return
        if self._writer:
            atexit.unregister(self.close)
            self._writer.close()
        if self._claim:
            self._claim.release()
        status = self.status
        if status.waiting and not (status.rescued and self._read_only):
            fate = "are kept on this computer, and return when it is next opened" if status.rescued else "are not saved"
            raise OrtolanError(f"{status.problem} The latest edits {fate}.")
