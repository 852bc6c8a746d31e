"""The review queue of a batch, as a CSV file."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ortolan.core.errors import BadFile
from ortolan.core.syllable_table import SyllableTable
from ortolan.core.syllables import State
from ortolan.features.review.candidates import CANDIDATE, LABEL, CandidateFinder, Candidates
from ortolan.features.review.ranking import REASONS, Ranking, rank
from ortolan.io.export.journal import cannot_write
from ortolan.io.export.own_files import OutputFolder, own_files
from ortolan.io.export.writing import Written
from ortolan.io.formats.cells import for_csv
from ortolan.io.formats.column_states import proposed_cell
from ortolan.io.text import decimal
from ortolan.project.overlay import Derived
from ortolan.project.project import Project
from ortolan.project.recordings import Recording

_ROWS_AT_A_TIME = 10_000


class QueueFile:
    """Candidates wait on disk until all are in, so memory follows the queue's length and not the batch's."""

    def __init__(self, path: Path, overwrite: bool, project: Project) -> None:
        """Raises `BadFile` now, rather than after the labelling, if something is in the way."""
        self._path, self._overwrite, self._project = path, overwrite, project
        self._kind = f"queue {path.name}"  # A kind of its own, so that it replaces no other queue in the folder.
        if path.is_dir():
            raise BadFile(path, "is a folder. Give the name of a file for the queue.")
        if not overwrite and OutputFolder(path.parent, {self._kind}).in_the_way(path):
            raise BadFile(path, "was not written by Ortolan, or was edited since. --overwrite replaces it.")
        self._finder = CandidateFinder(project)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 - `close` does
        self._names: dict[int, str] = {}
        self._extents: dict[int, tuple[int, int]] = {}

    def add(self, name: str, recording: Recording, table: SyllableTable, derived: Derived | None) -> None:
        """`derived` is None if the model only named given segments."""
        data = self._finder.candidates(recording, table, derived).tobytes()
        # With "./", a name that looks like a formula is still the file's path.
        self._names[recording.id] = for_csv(f"./{name}" if name[0] in "=+-@" else name)
        self._extents[recording.id] = self._spool.tell(), len(data)
        try:
            self._spool.write(data)
        except OSError as error:
            raise cannot_write(Path(tempfile.gettempdir()), error) from error

    def __iter__(self) -> Iterator[Candidates]:
        """In the project's order, whichever order the workers finished in."""
        for recording in self._project.recordings():
            if recording.id in self._extents:
                start, size = self._extents[recording.id]
                self._spool.seek(start)
                yield np.frombuffer(self._spool.read(size), CANDIDATE)

    def write(self) -> Written:
        data = b"".join(self._lines(rank(self)))
        with own_files(self._path.parent, self._kind, self._overwrite) as files:
            files.put(self._path.name, data)
        return files.written

    def close(self) -> None:
        self._spool.close()

    def _lines(self, ranking: Ranking) -> Iterator[bytes]:
        yield b"file,onset_s,offset_s,label,confidence,reason,state,proposed\n"
        for start in range(0, len(ranking.candidates), _ROWS_AT_A_TIME):
            part = slice(start, start + _ROWS_AT_A_TIME)
            rows = ranking.candidates[part][["recording", "onset_s", "offset_s", "label", "confidence", "kind"]]
            yield "".join(map(self._line, rows.tolist(), ranking.reasons[part].tolist())).encode()

    def _line(self, row: tuple[int, float, float, int, float, int], reason: int) -> str:
        """A guess says that it is one, so that importing the file confirms only what a person changed in it."""
        id_, onset_s, offset_s, code, confidence, kind = row
        label = self._project.vocabulary.names[code]
        times = decimal(onset_s), decimal(offset_s)
        state = State.CONFIRMED if kind == LABEL else State.PROPOSED if label else State.UNLABELLED
        proposed = for_csv(proposed_cell(*times, label)) if state is State.PROPOSED else ""
        return (
            f"{self._names[id_]},{','.join(times)},{for_csv(label)},"
            f"{'' if math.isnan(confidence) else round(confidence, 4)},{REASONS[reason]},{state},{proposed}\n"
        )
