"""The `ortolan` command."""

import os
import sys


def main() -> None:
    # Before numpy loads: thread pools cost start-up time, and the work is shared out among processes anyway.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ortolan.tasks.worker import WORKER_FLAG, serve

    if sys.argv[1:] == [WORKER_FLAG]:
        serve()
    try:
        from ortolan.cli.commands import run
    except KeyboardInterrupt:
        sys.exit(130)  # As the commands themselves do.
    if sys.stderr is None:
        from ortolan.cli.no_console import showing_failure

        with showing_failure():
            run(sys.argv[1:])
    else:
        run(sys.argv[1:])
