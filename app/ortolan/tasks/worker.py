"""A worker process: reads pickled calls from its parent on standard input, and answers on standard output."""

import os
import pickle
import signal
import time
import traceback
from typing import Any

from ortolan.core.errors import OrtolanError

WORKER_FLAG = "--worker"
"""Makes a frozen app's executable run `serve`."""

_PROGRESS_EVERY_S = 0.05


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends its workers.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # A library that prints must not garble the answers.
    reported = 0.0

    def send(kind: str, value: Any) -> None:
        try:
            answers.write(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))
            answers.flush()
        except OSError:
            os._exit(0)

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PROGRESS_EVERY_S:
            reported = time.monotonic()
            send("progress", (stage, done, total))

    shared = None
    while True:
        try:
            function, has_shared, new_shared, task, wants_progress = pickle.load(calls)
        except (EOFError, pickle.UnpicklingError):
            os._exit(0)
        shared = new_shared if has_shared else shared
        try:
            send("result", function(*task, progress=progress) if wants_progress else function(shared, task))
        except OrtolanError as error:
            send("error", error)
        except Exception:
            send("error", RuntimeError(f"A worker failed:\n{traceback.format_exc()}"))


if __name__ == "__main__":
    serve()
