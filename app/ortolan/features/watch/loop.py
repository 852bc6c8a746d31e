"""The one loop behind the window's watched folder and `ortolan watch`."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress
from ortolan.features.outcome import Outcome
from ortolan.features.watch.arrivals import Arrivals
from ortolan.io.audio.files import RawLayout


@dataclass
class WatchLoop(Iterator[Outcome]):
    """Yields each step that has something to tell, until `progress` cancels."""

    arrivals: Arrivals
    layout: Callable[[], RawLayout | None]
    take_in: Callable[[set[str], Outcome], object]
    """Is given the paths that have settled or vanished, again and again until it succeeds."""
    progress: Progress
    _pending: set[str] = field(default_factory=set)
    _failure: str = ""
    _closed: bool = False

    def close(self) -> None:
        """End it, as one ends a generator."""
        self._closed = True

    def __next__(self) -> Outcome:
        while not self._closed:
            time.sleep(self.arrivals.pause_s)
            self.progress("Watching", 0, 0)
            if outcome := self.step():
                return outcome
        raise StopIteration

    def step(self) -> Outcome | None:
        outcome = Outcome()
        try:
            self._pending |= self.arrivals.look(self.layout(), self.progress)
            if self._pending:
                self.take_in(self._pending, outcome)
            self._pending, self._failure = set(), ""
        except BadFile as problem:  # A network drive comes and goes: say so once, and keep looking.
            outcome.problems += [problem] if str(problem) != self._failure else []
            self._failure = str(problem)
        return outcome if outcome != Outcome() else None
