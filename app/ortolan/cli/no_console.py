"""Running as `ortolan-window` on Windows, where a program without a console has no standard streams."""

import ctypes
import io
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

_SHOWN_CHARACTERS = 1500
"""A box with more would not fit on the screen."""
_ERROR_ICON = 0x10


@contextmanager
def showing_failure() -> Iterator[None]:
    """Give libraries streams to write to. Show why the program fails, or a click would seem to do nothing."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        try:
            yield
        except SystemExit as ending:
            if ending.code:
                _show(ending.code if isinstance(ending.code, str) else errors.getvalue())
            raise
        except Exception:
            _show(traceback.format_exc())
            sys.exit(1)


def _show(message: str) -> None:
    # The system's own box, since Qt may be what failed.
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, message[-_SHOWN_CHARACTERS:], "Ortolan", _ERROR_ICON)
