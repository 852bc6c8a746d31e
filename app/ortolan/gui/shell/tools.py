"""Commands on the whole project, from any tab. The larger ones load their code on first use."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from ortolan.core.edits import Place
from ortolan.core.errors import OrtolanError
from ortolan.core.progress import Progress
from ortolan.gui.actions import Actions
from ortolan.gui.context import Context
from ortolan.gui.dialogs.restore import PROJECT_FILES
from ortolan.gui.job_runner import JobRunner, run_job
from ortolan.gui.keyboard import native
from ortolan.gui.prompt import Prompt
from ortolan.gui.widgets import choose_file
from ortolan.project import authors
from ortolan.project.settings import CUTOFF


def merge_copy(context: Context, path: Path) -> None:
    context.exclusively(
        "Merging…",
        partial(context.workspace.merge_copy, path),
        lambda merged: context.say(f"Merged {path.name}. {merged.sentence}"),
    )


class Tools(QObject):
    def __init__(self, parent: QWidget, current: Callable[[], Context], commands: Actions, prompt: Prompt) -> None:
        """`current` gives the context of the tier on show."""
        super().__init__(parent)
        self._view, self._current, self._prompt = parent, current, prompt
        self._choosing = JobRunner(self, current())
        commands.bind(find_sequence=self._find_sequence, next_song=self._next_song, cutoff=self._ask_for_cutoff)
        commands.bind(repertoire_sheet=self._save_sheet, merge_copy=self._merge_copy, author=self._ask_for_author)

    def _find_sequence(self) -> None:
        from ortolan.gui.dialogs.find_sequence import FindDialog

        showing = [each for each in self._view.findChildren(FindDialog) if each.isVisible()]
        dialog = showing[0] if showing else FindDialog(self._view, self._current())
        dialog.show()
        dialog.activateWindow()
        dialog.sequence.setFocus()

    def _next_song(self) -> None:
        self._choosing.start("Choosing a song", self._current().workspace.suggestions.next_song, self._open_song)

    def _open_song(self, recording: int) -> None:
        self._current().show_in_label(Place(recording, (0.0, 0.0)))
        self._current().say(native("This song has the most to teach. Label all of it, then press Ctrl+Enter."))

    def _save_sheet(self) -> None:
        from ortolan.gui.gallery.repertoire_sheet import save_repertoire_sheet

        context = self._current()
        folder = context.workspace.folder

        def save(path: Path, progress: Progress) -> str:
            save_repertoire_sheet(context.workspace, path, progress)
            return f"Saved {path}."

        def start(path: Path) -> None:
            run_job(context, "Drawing the sheet", partial(save, path), context.say)

        usual = folder.parent / f"{folder.name} repertoire.png"
        choose_file(self._view, "Save a sheet of the repertoire", usual, "PNG (*.png)", start, saving=True)

    def _merge_copy(self) -> None:
        context = self._current().main
        choose_file(
            self._view,
            "Merge a copy of this project",
            context.workspace.folder,
            PROJECT_FILES,
            partial(merge_copy, context),
        )

    def _ask_for_author(self) -> None:
        def take(name: str) -> None:
            if name and self._current().attempt(partial(authors.set_author, name)):
                self._current().say(f"From now on, your decisions on this computer are stored under {name}.")

        self._prompt.ask("Your name, which is stored with each of your decisions", authors.author(), take)

    def _ask_for_cutoff(self) -> None:
        context = self._current()
        cutoff = context.workspace.project.setting(CUTOFF)
        question = (
            "Leave out proposals under this confidence, such as 50%. In a song they stay as marks. Blank keeps all."
        )
        self._prompt.ask(
            question,
            f"{100 * cutoff:g}%" if cutoff else "",
            lambda text: context.attempt(partial(self._cut, context, text)),
            width=340,
        )

    def _cut(self, context: Context, text: str) -> None:
        try:
            number = float(text.rstrip("% ").replace(",", ".") or 0)
        except ValueError:
            number = -1
        cutoff = number / 100 if number >= 1 or "%" in text else number
        if not 0 <= cutoff < 1:
            raise OrtolanError(f"“{text}” is no cut-off. Type a confidence under 100%, such as 50% or 0.5.")
        context.workspace.edit.set_cutoff(cutoff)
        context.say(
            f"Proposals under {100 * cutoff:g}% are left out. {native('Ctrl+Z')} undoes it."
            if cutoff
            else "Every proposal is kept."
        )
