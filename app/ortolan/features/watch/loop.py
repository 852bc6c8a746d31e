"""The one loop behind the window's watched folder and `ortolan watch`."""

import time
from collections.abc import Callable, Iterator

from ortolan.core.errors import BadFile
from ortolan.core.progress import Progress, no_progress
from ortolan.features.outcome import Outcome
from ortolan.features.watch.arrivals import Arrivals
from ortolan.io.audio.files import RawLayout


class WatchLoop:
    """Gives `take_in` the paths that have settled or vanished, again and again until it succeeds."""

    def __init__(
        self,
        arrivals: Arrivals,
        layout: Callable[[], RawLayout | None],
        take_in: Callable[[set[str], Outcome, Progress], object],
    ) -> None:
        self._arrivals, self._layout, self._take_in = arrivals, layout, take_in
        self._pending: set[str] = set()
        self._failure = ""

    def rounds(self, progress: Progress, wait: Callable[[float], object] = time.sleep) -> Iterator[Outcome | None]:
        """Each `step`, until `progress` cancels."""
        while True:
            yield self.step(progress)
            wait(self._arrivals.pause_s)
            progress("Watching", 0, 0)

    def step(self, progress: Progress = no_progress) -> Outcome | None:
        """Look once. None if there is nothing to tell."""
        outcome = Outcome()
        try:
            self._pending |= self._arrivals.look(self._layout(), progress)
            if self._pending:
                self._take_in(self._pending, outcome, progress)
            self._pending, self._failure = set(), ""
        except BadFile as problem:  # A network drive comes and goes: say so once, and keep looking.
            outcome.problems += [problem] if str(problem) != self._failure else []
            self._failure = str(problem)
        return outcome if outcome != Outcome() else None
