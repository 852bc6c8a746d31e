"""How the next model is made."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from ortolan.features.evaluation.experiments import method_options
from ortolan.gui.context import Context
from ortolan.gui.models.options_dialog import OptionsDialog
from ortolan.gui.widgets import STRETCH, Panel, button, choice, column, label, row
from ortolan.learn.labeller import Options
from ortolan.learn.methods import METHODS
from ortolan.learn.options import Option


class MethodPanel(Panel):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._learning = context, context.workspace.learning
        self.method = choice(method.title for method in METHODS.values())
        self.options = button("Options…", self.edit_options, "link")
        self.note = label(role="doubt", wrap=True)
        self.automatic = QCheckBox("Retrain after corrections")
        self.automatic.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        heading = row(label("Method", "heading"), STRETCH, self.options)
        self.setLayout(column(heading, self.method, self.note, 2, self.automatic, margin=10))
        self.method.activated.connect(self._choose)
        self.automatic.clicked.connect(lambda on: context.attempt(partial(setattr, self._learning, "automatic", on)))

    def refresh(self) -> None:
        learning = self._learning
        self.method.setCurrentIndex(list(METHODS).index(learning.method))
        self.options.setText(f"Options ({len(learning.options)} set)…" if learning.options else "Options…")
        self.automatic.setChecked(learning.automatic)
        note = ""
        if learning.base and learning.base.method != learning.method:
            note = f"The model that you start from keeps its own method, {learning.base.method}."
        elif learning.current and learning.current.method != learning.method:
            note = "Press Learn and label to use this method."
        self.note.setText(note)
        self.note.setVisible(bool(note))

    def edit_options(self) -> None:
        method = self._learning.method
        self._context.threads.run(partial(method_options, method), partial(self._offer, method), replaces="options")

    def _offer(self, method: str, described: tuple[Option, ...]) -> None:
        def chosen(options: Options) -> None:
            if options != self._learning.options and self._learning.current:
                self._context.say("Press Learn and label to use these options.")
            self._learning.choose_method(method, options)

        if described:
            OptionsDialog(self, METHODS[method].title, described, self._learning.options, chosen).open()
        else:
            self._context.say("This method has nothing to set: it fits everything from your labels.")

    def _choose(self, index: int) -> None:
        if (method := list(METHODS)[index]) != self._learning.method:
            self._context.attempt(lambda: self._learning.choose_method(method))
