"""How long work says how far it is, and learns that it should stop."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total), such as ("Labelling", 1840, 5000). It raises `Cancelled` to stop the work."""


def no_progress(stage: str, done: int, total: int) -> None:
    """Ignore progress, and never cancel."""
