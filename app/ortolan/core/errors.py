"""Errors whose text is fit to show to a user."""

from pathlib import PurePath


class OrtolanError(Exception):
    """Something that the user can understand and put right. Any other exception is a bug."""


class BadFile(OrtolanError):
    """A file that cannot be used, and why."""

    def __init__(self, path: PurePath | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class Cancelled(OrtolanError):
    """Raised by a progress callback to stop the work that called it."""

    def __str__(self) -> str:
        return "Cancelled."
