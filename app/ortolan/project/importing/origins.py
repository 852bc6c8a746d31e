"""Which state of which project an export was made from."""

from typing import NamedTuple

from ortolan.project.project import Project


class Origin(NamedTuple):
    """It is kept in the manifest, as text."""

    project: str = ""
    revision: int = 0
    checked_only: bool = False

    def __str__(self) -> str:
        return f"{self.project}:{self.revision}:{self.checked_only:d}" if self.project else ""

    @classmethod
    def of(cls, project: Project, checked_only: bool) -> "Origin":
        return cls(*state, checked_only) if (state := project.store.saved_state()) else cls()

    @classmethod
    def within(cls, project: Project, text: str) -> "Origin":
        """Blank, unless the export was this project's."""
        match text.split(":"):
            case [identity, revision, checked_only] if revision.isdecimal():
                if project.store.has_been(identity, int(revision)):
                    return cls(identity, int(revision), checked_only == "1")
        return cls()
