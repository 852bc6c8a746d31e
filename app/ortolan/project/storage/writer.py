"""Writes transactions to the project file in order, off the caller's thread, and keeps them until it can."""

import logging
import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ortolan.core.errors import BadFile
from ortolan.project.storage import location
from ortolan.project.storage.backups import back_up, dispose_of_rescue, keep_original, rescue_file
from ortolan.project.storage.database import connect, execute, one, save_database
from ortolan.project.storage.schema import FORMAT_VERSION, Statement

RETRY_S = 1.0
STALLED_S = 5.0
_GATHER_S = 0.2
"""Proposals come by the hundred a second and can be made again, so they wait to share a commit."""
BACKUP_EVERY_S = 15 * 60

log = logging.getLogger(__name__)


class SaveStatus(NamedTuple):
    waiting: bool = False
    """Some edit is not on disk yet."""
    problem: str = ""
    """Why writing fails. It is tried again every second."""
    rescued: bool = False
    """Meanwhile a copy with every edit is in the user's data folder, and the next opening takes it up."""

    @property
    def saved(self) -> bool:
        return not self.waiting


class Writer:
    def __init__(
        self,
        path: Path,
        token: str,
        version: int,
        rescue: Path | None,
        snapshot: Callable[[bool], sqlite3.Connection],
        on_status: Callable[[], None],
    ) -> None:
        self._path, self._token, self._snapshot, self._on_status = path, token, snapshot, on_status
        self._queue: list[tuple[Sequence[Statement], bool]] = []
        self._edits_waiting = 0
        self._in_doubt: tuple[str, int] | None = None
        self._problem = ""
        self._rescued: tuple[Path, int] | None = None
        """The rescue copy, and how many of the queued transactions it holds."""
        self._attempts = 0
        self._backup_due, self._edited_since_backup = 0.0, False
        self._closing = False
        self._wake = threading.Condition()
        self._version, self._rewrite = version, bool(rescue) or version < FORMAT_VERSION
        """Whether the file lacks more than the queue holds, so that the next commit must replace all of it."""
        if self._rewrite:
            self._rescued = (rescue, 1) if rescue else None
            self.submit([], is_edit=bool(rescue))
        self._thread = threading.Thread(target=self._run, name="ortolan-writer", daemon=True)
        self._thread.start()

    @property
    def status(self) -> SaveStatus:
        with self._wake:
            rescued = self._rescued is not None and self._rescued[1] == len(self._queue)
            return SaveStatus(self._edits_waiting > 0, self._problem, rescued)

    def submit(self, statements: Sequence[Statement], is_edit: bool) -> None:
        with self._wake:
            self._queue.append((statements, is_edit))
            self._edits_waiting += is_edit
            if is_edit or len(self._queue) == 1:
                self._wake.notify_all()

    def flush(self) -> bool:
        """Wait until all is written, or a fresh attempt has failed."""
        with self._wake:
            enough = self._attempts + 2
            self._wake.notify_all()
            self._wake.wait_for(lambda: not self._queue or (bool(self._problem) and self._attempts >= enough))
            return not self._queue

    def close(self) -> None:
        with self._wake:
            self._closing = True
            self._wake.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._queue or self._closing)
                if not self._queue:
                    break
                if not (self._edits_waiting or self._closing):
                    self._wake.wait(_GATHER_S)
                last_try, batch = self._closing, list(self._queue)
            watchdog = threading.Timer(STALLED_S, self._on_stall)
            watchdog.daemon = True
            watchdog.start()
            problem = self._attempt(batch)
            watchdog.cancel()
            watchdog.join()
            if self._rescued and not problem:
                dispose_of_rescue(self._path, self._rescued[0])
                self._rescued = None
            with self._wake:
                self._problem = problem
                self._attempts += 1
                self._wake.notify_all()
            self._report()
            if not problem:
                self._edited_since_backup |= any(is_edit for _, is_edit in batch)
                if time.monotonic() >= self._backup_due:
                    self._back_up()
            elif last_try:
                return
            else:
                with self._wake:
                    self._wake.wait_for(lambda: self._closing, RETRY_S)
        self._back_up()

    def _on_stall(self) -> None:
        """A network drive that has gone can block a write for minutes before it fails."""
        self._rescue()
        with self._wake:
            self._problem = f"{self._path} cannot be written: its drive does not answer."
        self._report()

    def _report(self) -> None:
        try:
            self._on_status()
        except Exception:  # A listener's mistake must not end the thread that saves.
            log.exception("A listener failed")

    def _attempt(self, batch: list[tuple[Sequence[Statement], bool]]) -> str:
        try:
            written = self._commit([statements for statements, _ in batch])
        except (OSError, sqlite3.Error, BadFile) as error:
            self._rescue()
            if isinstance(error, BadFile):
                return str(error)
            return f"{self._path} cannot be written: {getattr(error, 'strerror', None) or error}."
        with self._wake:
            self._edits_waiting -= sum(is_edit for _, is_edit in batch[:written])
            del self._queue[:written]
        return ""

    def _commit(self, transactions: list[Sequence[Statement]]) -> int:
        # A fresh connection each time outlives a drive that went away and came back.
        self._path.stat()
        if self._rewrite and not location.is_writable(self._path.parent):
            raise OSError("its folder is read-only")
        if self._version < FORMAT_VERSION:
            keep_original(self._path, self._version, self._token)
            self._version = FORMAT_VERSION
        with closing(connect(self._path, 2)) as disk:
            disk.execute("PRAGMA locking_mode = EXCLUSIVE")  # So that nobody comes between the check and a rewrite.
            disk.execute("BEGIN IMMEDIATE")
            token = one(disk, "SELECT token FROM meta")
            if self._in_doubt and token == self._in_doubt[0]:
                written = self._in_doubt[1]  # That commit reported failure, but reached the disk.
            elif token != self._token:
                raise sqlite3.OperationalError("another window or program has changed it")
            else:
                token, written = self._in_doubt = uuid.uuid4().hex, len(transactions)
                self._write(disk, transactions, token)
        self._token, self._in_doubt, self._rewrite = token, None, False
        return written

    def _write(self, disk: sqlite3.Connection, transactions: list[Sequence[Statement]], token: str) -> None:
        stamp: Statement = "UPDATE meta SET token = ?", [(token,)]
        if not self._rewrite:
            execute(disk, [*chain.from_iterable(transactions), stamp])
            disk.execute("COMMIT")
            return
        disk.execute("COMMIT")
        with closing(self._snapshot(True)) as whole:
            with whole:
                execute(whole, [stamp])
            whole.backup(disk, progress=_unless_busy)  # One transaction, so a kill leaves the old file or the new.

    def _rescue(self) -> None:
        count, file = len(self._queue), rescue_file(self._path, self._token)
        if self._edits_waiting and (file, count) != self._rescued:
            try:
                save_database(self._snapshot(True), file)
                self._rescued = file, count
            except BadFile as error:
                log.warning("No rescue copy: %s", error)

    def _back_up(self) -> None:
        if self._edited_since_backup:
            self._backup_due, self._edited_since_backup = time.monotonic() + BACKUP_EVERY_S, False
            try:
                back_up(self._path, self._snapshot(False))
            except (BadFile, OSError) as error:
                log.warning("No backup: %s", error)


def _unless_busy(status: int, _remaining: int, _total: int) -> None:
    if status == sqlite3.SQLITE_BUSY:
        raise sqlite3.OperationalError("another program is reading it")
