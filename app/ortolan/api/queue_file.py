"""The review queue of a batch, as a CSV file."""

import csv
import io
import math
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.sheet import Sheet
from ortolan.io.files import write_atomically
from ortolan.io.journal import cannot_write
from ortolan.io.manifest import digest_of
from ortolan.io.text import decimal
from ortolan.io.writing import Written, back_up
from ortolan.project.cases import CASE, Cases, Gatherer
from ortolan.project.overlay import Derived
from ortolan.project.project import Project
from ortolan.project.ranking import REASONS, Ranking, rank
from ortolan.project.recordings import Recording

_HEADER = "file", "onset_s", "offset_s", "label", "confidence", "reason"
_ROWS_AT_A_TIME = 10_000
_FORMULA_SIGNS = "=", "+", "-", "@", "\t", "\r"
"""A spreadsheet would compute a cell that starts with one."""
_IN_THE_WAY = "was not written by Ortolan, or was edited since. --overwrite replaces it and keeps a backup."


class QueueFile:
    """Cases wait on disk until all are in, so memory follows the queue's length and not the batch's."""

    def __init__(self, path: Path, overwrite: bool, project: Project) -> None:
        """Raises `BadFile` now, rather than after the labelling, if something is in the way."""
        self._path, self._overwrite, self._project = path, overwrite, project
        # A queue is no annotation file, so the manifest does not know it.
        self._receipt = path.with_name(f".{path.name}.ortolan-digest")
        if path.is_dir():
            raise BadFile(path, "is a folder. Give the name of a file for the queue.")
        if not overwrite and self._is_foreign():
            raise BadFile(path, _IN_THE_WAY)
        self._gatherer = Gatherer(project)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - `close` does
        self._names: dict[int, str] = {}
        self._extents: dict[int, tuple[int, int]] = {}

    def add(self, name: str, recording: Recording, sheet: Sheet, derived: Derived | None) -> None:
        """`derived` is None if the model only named given segments."""
        data = self._gatherer.cases(recording, sheet, derived).tobytes()
        self._names[recording.id] = f"./{name}" if name.startswith(_FORMULA_SIGNS) else name
        self._extents[recording.id] = self._spool.tell(), len(data)
        try:
            self._spool.write(data)
        except OSError as error:
            raise cannot_write(Path(tempfile.gettempdir()), error) from error

    def __iter__(self) -> Iterator[Cases]:
        """In the project's order, whichever order the workers finished in."""
        for recording in self._project.recordings():
            if recording.id in self._extents:
                start, size = self._extents[recording.id]
                self._spool.seek(start)
                yield np.frombuffer(self._spool.read(size), CASE)

    def write(self) -> Written:
        data, written = b"".join(self._lines(rank(self))), Written()
        try:
            earlier = self._digest()
            if self._is_foreign():
                if not self._overwrite:
                    raise BadFile(self._path, _IN_THE_WAY)
                written.backups.append(back_up(self._path))
                earlier = ""
            # Both digests, so that the file matches one of them whenever this is killed.
            write_atomically(self._receipt, f"{digest_of(data)} {earlier}".encode())
            write_atomically(self._path, data)
            written.files[self._path] = digest_of(data)
        except BadFile as problem:
            written.problems.append(problem)
        return written

    def close(self) -> None:
        self._spool.close()

    def _lines(self, ranking: Ranking) -> Iterator[bytes]:
        names = self._project.vocabulary.names
        labels = [f"'{name}" if name.startswith(_FORMULA_SIGNS) and len(name) > 1 else name for name in names]
        yield f"{','.join(_HEADER)}\r\n".encode()
        for start in range(0, len(ranking.cases), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            cases = ranking.cases[part][["recording", "onset_s", "offset_s", "label", "confidence"]].tolist()
            writer = csv.writer(text := io.StringIO())
            for (id_, onset_s, offset_s, label, sure), reason in zip(cases, ranking.reasons[part], strict=True):
                numbers = decimal(onset_s), decimal(offset_s)
                confidence = "" if math.isnan(sure) else f"{sure:.4f}"
                writer.writerow((self._names[id_], *numbers, labels[label], confidence, REASONS[reason]))
            yield text.getvalue().encode()

    def _digest(self) -> str:
        try:
            return digest_of(self._path.read_bytes())
        except OSError:
            return ""

    def _is_foreign(self) -> bool:
        try:
            return self._digest().encode() not in self._receipt.read_bytes().split() and os.path.lexists(self._path)
        except OSError:
            return os.path.lexists(self._path)
