"""Reading many small files from a drive that takes milliseconds to answer each question."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from ortolan.core.errors import BadFile

Item = TypeVar("Item")
Result = TypeVar("Result")

_AT_ONCE = 16
_SLOW_S = 0.002
_SLOW_IN_A_ROW = 4


def read_ahead(read: Callable[[Item], Result], items: Iterable[Item]) -> Generator[tuple[Item, Result | BadFile]]:
    """Each item with what `read` gives, in order. Threads share the waiting once the drive has proved slow.

    On a quick drive they would only compete for the GIL.
    """

    def attempt(item: Item) -> tuple[Item, Result | BadFile]:
        try:
            return item, read(item)
        except BadFile as problem:
            return item, problem

    remaining, slow = iter(items), 0
    for item in remaining:
        started = time.perf_counter()
        result = attempt(item)
        slow = slow + 1 if time.perf_counter() - started > _SLOW_S else 0
        yield result
        if slow == _SLOW_IN_A_ROW:
            break
    else:
        return
    with ThreadPoolExecutor(_AT_ONCE, "ortolan-read") as threads:
        ahead: deque[Future[tuple[Item, Result | BadFile]]] = deque()
        while True:
            ahead.extend(threads.submit(attempt, item) for item in islice(remaining, _AT_ONCE - len(ahead)))
            if not ahead:
                return
            yield ahead.popleft().result()
