"""The project's database: a copy in memory for reading, with every write also queued for the file."""

import atexit
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ortolan.core.errors import BadFile, OrtolanError
from ortolan.io.files import write_atomically
from ortolan.project.storage import location
from ortolan.project.storage.backups import rescue_file, rescue_files
from ortolan.project.storage.schema import TABLES, load_database, new_database
from ortolan.project.storage.writer import SaveStatus, Statement, Writer


class Store:
    def __init__(self, path: Path, persist: bool) -> None:
        """Unless it is to `persist`, the file is only read, if it exists, and changes stay in memory."""
        self.path, self.persist = path, persist
        self.lock = threading.RLock()
        self.on_status: Callable[[], None] = lambda: None
        self.notices: list[BadFile] = []
        self._claim = location.lock(path) if persist else None
        self._closed = False
        try:
            self._database = load_database(path) if path.exists() else new_database()
            ((token,),) = self.read("SELECT token FROM meta")
            rescue = rescue_file(path, token)
            if rescued := rescue.exists():
                self._database = load_database(rescue)
            self._writer = self._start_writing(token, rescue, rescued) if persist else None
        except BaseException:
            self._release()
            raise

    def read(self, query: str, *parameters: object) -> list[Any]:
        with self.lock:
            return self._database.execute(query, parameters).fetchall()

    def write(self, statements: Sequence[Statement], is_edit: bool = False) -> None:
        """One transaction. `is_edit` marks a person's work, as opposed to what can be derived again."""
        with self.lock:
            if self._closed:
                raise OrtolanError("The project is closed.")
            with self._database:
                for sql, rows in statements:
                    self._database.executemany(sql, rows)
            if self._writer:
                self._writer.submit(statements, is_edit)

    @property
    def status(self) -> SaveStatus:
        return self._writer.status if self._writer else SaveStatus()

    def flush(self) -> bool:
        return self._writer.flush() if self._writer else True

    def snapshot(self) -> bytes:
        with self.lock:
            return self._database.serialize()

    def close(self) -> None:
        """Finish writing. Raises `OrtolanError` if edits could not reach the project file."""
        with self.lock:
            was_closed, self._closed = self._closed, True
        if was_closed or not self._writer:
            return
        atexit.unregister(self.close)
        self._writer.close()
        self._release()
        status = self.status
        if status.waiting:
            fate = "are kept on this computer, and return when it is next opened" if status.rescued else "are not saved"
            raise OrtolanError(f"{status.problem} The latest edits {fate}.")

    def _start_writing(self, token: str, rescue: Path, rescued: bool) -> Writer:
        if not self.path.exists():
            write_atomically(self.path, self.snapshot())
        cause = "holds edits that could not be saved, and the project has changed since. Restore can bring it back."
        self.notices += [BadFile(other, cause) for other in rescue_files(self.path) if other != rescue]
        writer = Writer(self.path, token, self.snapshot, lambda: self.on_status())
        if rescued:
            writer.resume(rescue, self._rewriting())
        atexit.register(self.close)  # A script that forgets to close must not lose its last edits.
        return writer

    def _rewriting(self) -> list[Statement]:
        """A transaction that makes the file the same as the copy in memory."""
        statements: list[Statement] = []
        for table in sorted(TABLES):
            statements.append((f"DELETE FROM {table}", [()]))
            if rows := self.read(f"SELECT * FROM {table}"):
                statements.append((f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows))
        return statements

    def _release(self) -> None:
        if self._claim:
            self._claim.release()
