"""Tagging recordings: by hand, or from folders, names or a table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from ortolan.core.wording import counted
from ortolan.features.colony.birds import listed
from ortolan.gui.context import Context
from ortolan.gui.dialogs.metadata import MetadataDialog, Plan, Scopes, help_text, need
from ortolan.gui.widgets import button, choice, row
from ortolan.project import settings
from ortolan.project.importing.tag_tables import read_tag_table

_MOST_LEVELS = 4


class TagsDialog(MetadataDialog):
    def __init__(self, parent: QWidget, context: Context, scopes: Scopes) -> None:
        super().__init__(parent, context, "Tags", scopes)
        known, recordings = self.workspace.metadata.tags(), self.workspace.recordings()
        self.name = self.line("context", words=list(known))
        self.value = self.line("directed", words=list(dict.fromkeys(v for values in known.values() for v in values)))
        self.add_way("By hand", [("Name", self.name), ("Value", self.value)], self._by_hand, True)
        deepest = max((one.path.split("/")[:-1] for one in recordings), key=len, default=[])[:_MOST_LEVELS]
        names = [*self.workspace.project.setting(settings.FOLDER_TAGS), *[""] * _MOST_LEVELS]
        self.levels = [self.line("The tag’s name", name) for name in names[: len(deepest)]]
        if self.levels:
            rows = [(f"{folder[:30]} is a", edit) for folder, edit in zip(deepest, self.levels, strict=True)]
            self.add_way("From sub-folders", rows, self._from_folders, False)
        self.add_pattern_way()
        self.table, picker = self.line("A CSV file"), QWidget()
        browse = button("Choose…", self._choose_table)
        browse.setAutoDefault(False)
        picker.setLayout(row(self.table, browse))
        about = help_text("It needs a column called file, folder or day, and a column for each tag.")
        self.add_way("From a table", [("Table", picker), ("", about)], self._from_table, False)
        self.individual = choice(known)
        self.individual.currentIndexChanged.connect(self.changed)
        if known:
            self.add_way("Take the individual from a tag", [("Tag", self.individual)], self._individual, False)
        self.finish()

    def _by_hand(self) -> Callable[[], Plan]:
        ids, name, value = self.ids, self.name.text().strip(), self.value.text().strip()

        def plan() -> Plan:
            need(name)
            change = partial(self.workspace.edit.set_tags, ids, name, value)
            if value:
                return f"{name}={value} goes on {counted(len(ids), 'recording')}.", change
            tagged = sum(name in self.workspace.project.setting(settings.TAGS, id_) for id_ in ids)
            need(tagged)
            return f"With no value, {name} is taken from {counted(tagged, 'recording')}.", change

        return plan

    def _from_folders(self) -> Callable[[], Plan]:
        names = [edit.text().strip() for edit in self.levels]

        def plan() -> Plan:
            need(any(names) or self.workspace.project.setting(settings.FOLDER_TAGS))
            folders = [one.path.split("/")[:-1] for one in self.workspace.recordings()]
            values = {name: {path[at] for path in folders if path[at:]} for at, name in enumerate(names) if name}
            text = "\n".join(f"{name}: {listed(sorted(found))}" for name, found in values.items())
            return text or "Sub-folders no longer give tags.", partial(self.workspace.metadata.set_folder_tags, names)

        return plan

    def _from_table(self) -> Callable[[], Plan]:
        typed, workspace = self.table.text().strip().strip('"'), self.workspace

        def plan() -> Plan:
            need(typed)
            tags, notes = read_tag_table(path := workspace.folder / typed, workspace.folder, workspace.recordings())
            names = listed(dict.fromkeys(name for each in tags.values() for name in each))
            text = "\n".join([f"It tags {counted(len(tags), 'recording')} with {names}.", *notes])
            return text, partial(workspace.metadata.import_tags, path)

        return plan

    def _individual(self) -> Callable[[], Plan]:
        name, metadata = self.individual.currentText(), self.workspace.metadata
        return lambda: (
            f"The individuals are {listed(metadata.tags()[name])}. They share this project’s types.",
            partial(metadata.set_individual_tag, name),
        )

    def _choose_table(self) -> None:
        kinds = "Tables (*.csv *.tsv *.txt);;All files (*)"
        if path := QFileDialog.getOpenFileName(self, "A table of tags", str(self.workspace.folder), kinds)[0]:
            self.table.setText(str(Path(path)))
