"""Asking before new proposals make an audit stale."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from ortolan.api.workspace import Workspace
from ortolan.gui.widgets import ask


def unless_audited(parent: QWidget, workspace: Workspace, relabel: Callable[[], Any]) -> None:
    """Call `relabel` now, or once the user agrees if the proposals are frozen for an audit."""
    if workspace.audit.is_current:
        detail = (
            "The audit’s error rate describes the present proposals, which are frozen. New ones may be better, but "
            "would need a new audit. Your labels and corrections stay."
        )
        ask(parent, "Relabel, and make the audit stale?", detail, {"Relabel": relabel})
    else:
        relabel()
