"""A preview of an import, which asks only about what is ambiguous."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ortolan.core.spans import SHORT_RECORDING_S
from ortolan.core.syllables import State
from ortolan.core.wording import counted
from ortolan.gui.context import Context
from ortolan.gui.dialogs.base import PreviewDialog
from ortolan.gui.keyboard import native
from ortolan.gui.widgets import Panel, choice, column, label, set_choices, tooltip
from ortolan.io.formats.registry import FORMATS, SUFFIXES
from ortolan.io.importing import vouching
from ortolan.io.importing.nesting import NESTED, ONE_TIER, TWO_TIERS
from ortolan.io.importing.reading import AnnotationFile, Choices
from ortolan.io.importing.restoring import CHANGES, PERSON, PROGRAM
from ortolan.project.importing.importer import Importer, Offer, OfferReason
from ortolan.project.importing.merging import Merged

_WHY = {
    OfferReason.CHANGED: "Changed since",
    OfferReason.LABELLED: "Already labelled here",
    OfferReason.SEVERAL: "One of several",
    OfferReason.UNCLEAR: "Ambiguous",
    OfferReason.DOUBTFUL: "Imported, with a doubt",
}
_ANSWERS = {
    PROGRAM: "A program's: they stay proposals",
    PERSON: "A person's: they are labels",
    TWO_TIERS: "Yes, make two tiers",
    ONE_TIER: "No, keep one tier",
}
_WHOSE = {
    "": "As each file says",
    vouching.PEOPLE: "People's labels, all of them",
    vouching.GUESSES: "A program's guesses, to review",
}
_ALL_FILES = "all"
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class _Request(NamedTuple):
    paths: list[Path]
    choices: Choices
    recording: int | None
    replace: bool


def pick_files(parent: QWidget, context: Context) -> None:
    kinds = f"Annotation files ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
    names, _ = QFileDialog.getOpenFileNames(parent, "Import labels", str(context.workspace.folder), kinds)
    if names:
        imports = context.workspace.imports
        context.threads.run(
            partial(imports.read_many, [Path(name).resolve() for name in names]),
            lambda readings: ImportDialog(parent, context, readings).open(),
        )


def review_offers(parent: QWidget, context: Context) -> None:
    if offers := context.workspace.imports.offers:
        ImportDialog(parent, context, [offer.reading for offer in offers.values()], offers).open()


class ImportDialog(PreviewDialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        readings: Sequence[AnnotationFile],
        offers: Mapping[Path, Offer] | None = None,
    ) -> None:
        super().__init__(parent, "Import labels", 860, "Import", context.threads)
        self._context, self._readings, self._offers = context, readings, offers or {}
        self._previewed: list[AnnotationFile] = []
        self.files = self._list_files()
        self._form = QFormLayout(horizontalSpacing=16)
        self.preferred = self._ask_which_format()
        self.recording = self._ask_which_recording()
        self.answers = self._ask_questions()
        self.answers[vouching.LABELS_ARE] = self._ask("The labels in them are", list(_WHOSE.values()), list(_WHOSE))
        self.answers[vouching.CHECKED] = self._ask_how_far()
        self.replace = QCheckBox("Replace what these recordings have now")
        self.detail = label(role="muted", wrap=True, align=Qt.AlignmentFlag.AlignTop)
        self.detail.setMinimumHeight(4 * self.fontMetrics().height())
        if self._offers:
            self.add_button("Ignore ticked files", self._ignore)
        options = self._form, self.replace
        parts = Panel(column(self.files, margin=6)), 4, *options, 4, self.summary, self.detail
        self.lay_out(*parts, dismiss="Later" if self._offers else "Cancel")
        self.replace.hide()
        for signal in (self.files.itemChanged, self.replace.toggled):
            signal.connect(self._changed)
        for box in self.findChildren(QComboBox):
            box.currentIndexChanged.connect(self._changed)
        self._tick_preferred()

    def accept(self) -> None:
        if readings := self._previewed:
            context, replace = self._context, self.replace.isChecked()
            context.threads.run(
                partial(context.workspace.imports.accept, readings, replace),
                lambda _: context.say(f"Imported {counted(len(readings), 'file')}. {native('Ctrl+Z')} takes it back."),
            )
            super().accept()

    def _list_files(self) -> QTreeWidget:
        files, folder = QTreeWidget(), self._context.workspace.folder
        files.setRootIsDecorated(False)
        files.setUniformRowHeights(True)
        files.setHeaderLabels(["File", "Format", "Recording", "Why ask"][: 4 if self._offers else 3])
        files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._items = []
        for reading in self._readings:
            name = str(reading.path.relative_to(folder) if reading.path.is_relative_to(folder) else reading.path.name)
            paired = list(reading.annotations)
            whose = paired[0].rpartition("/")[2] if len(paired) == 1 else counted(len(paired), "recording")
            why = _WHY[self._offers[reading.path].reason] if self._offers else ""
            self._items.append(item := QTreeWidgetItem([name, FORMATS[reading.format].title, whose, why]))
            item.setCheckState(0, _CHECKED)
            item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 10))
            item.setToolTip(0, tooltip(str(reading.path)))
        files.addTopLevelItems(self._items)
        header = files.header()
        header.setStretchLastSection(False)
        header.setDefaultSectionSize(160)
        for wide in (0, 2):
            header.setSectionResizeMode(wide, QHeaderView.ResizeMode.Stretch)
        return files

    def _ask(self, question: str, texts: Sequence[str], values: Sequence[object]) -> QComboBox:
        box = choice()
        set_choices(box, dict(zip(values, texts, strict=True)))
        box.setMinimumWidth(300)
        asked = label(question, wrap=True)
        asked.setMinimumWidth(420)
        self._form.addRow(asked, box)
        return box

    def _ask_which_format(self) -> QComboBox | None:
        if not (formats := sorted({offer.reading.format for offer in self._offers.values() if offer.rivals})):
            return None
        box = self._ask(
            "Where a recording has several files, use",
            [*(FORMATS[name].title for name in formats), "All of them"],
            [*formats, _ALL_FILES],
        )
        box.currentIndexChanged.connect(self._tick_preferred)
        return box

    def _ask_which_recording(self) -> QComboBox | None:
        if self._offers or len(self._readings) > 1 or len(self._readings[0].annotations) > 1:
            return None
        workspace, paired = self._context.workspace, self._readings[0].annotations
        recordings = workspace.recordings()
        box = self._ask("These are the labels of", [one.path for one in recordings], [one.id for one in recordings])
        guess = next((one.id for one in recordings if one.path in paired), workspace.learning.on_screen)
        box.setCurrentIndex(max(box.findData(guess), 0))
        self.files.hideColumn(2)
        return box

    def _ask_questions(self) -> dict[str, QComboBox]:
        boxes = {}
        for question in (question for reading in self._readings for question in reading.questions):
            if question.key not in boxes:
                texts = [
                    _ANSWERS.get(option, option) if question.key in (CHANGES, NESTED) else option
                    for option in question.options
                ]
                boxes[question.key] = self._ask(question.text, texts, question.options)
                boxes[question.key].setCurrentIndex(question.options.index(question.guess))
        return boxes

    def _ask_how_far(self) -> QComboBox:
        """Only where it makes a difference: for long recordings, empty tables, and proposals."""
        workspace = self._context.workspace
        found = [(path, each) for reading in self._readings for path, each in reading.annotations.items()]
        unpaired = [each for reading in self._readings for each in reading.unpaired.values()]
        paths = [one.path for one in workspace.recordings()] if unpaired else [path for path, _ in found]
        long = any(workspace.recording(path).info.duration_s > SHORT_RECORDING_S for path in paths)
        empty = any(not (each.syllables or each.tiers) for each in (*(each for _, each in found), *unpaired))
        options = {vouching.AROUND_LABELS: "The stretches around their labels" if long else "Recordings with labels"}
        options |= {vouching.EMPTY_TABLES: "Also empty tables: checked, nothing here"} if empty else {}
        options |= {vouching.THROUGHOUT: "Each recording throughout"} if long or not empty else {}
        box = self._ask("What was checked", list(options.values()), list(options))
        partly = any(each.checked is not None for _, each in found)
        self._form.setRowVisible(box, long or empty or partly)
        return box

    def _tick_preferred(self) -> None:
        taken: set[tuple[str, str]] = set()
        wanted = self.preferred.currentData() if self.preferred else None
        for reading, item in sorted(
            zip(self._readings, self._items, strict=True), key=lambda pair: pair[0].format != wanted
        ):
            free = wanted == _ALL_FILES or taken.isdisjoint(reading.layers)
            item.setCheckState(0, _CHECKED if free else _UNCHECKED)
            taken.update(reading.layers if free else ())
        self._changed()

    def _ticked(self) -> list[AnnotationFile]:
        return [each for each, item in zip(self._readings, self._items, strict=True) if item.checkState(0) == _CHECKED]

    def _changed(self) -> None:
        self._previewed = []
        self.detail.clear()
        self.outdate("Reading…")

    def preview(self) -> None:
        choices = Choices({key: answer for key, box in self.answers.items() if (answer := box.currentData())})
        recording = self.recording.currentData() if self.recording else None
        request = _Request([each.path for each in self._ticked()], choices, recording, self.replace.isChecked())
        self.work_out(partial(_preview, self._context.workspace.imports, request), self._show_preview)

    def _show_preview(self, preview: tuple[list[AnnotationFile], Merged]) -> None:
        readings, effect = preview
        found = [annotation for reading in readings for annotation in reading.annotations.values()]
        if not found:
            self.say("These files belong to no recording here." if readings else "Tick a file.", "doubt")
            return
        summary = f"{counted(effect.added, 'syllable')} will be added and {effect.removed:,} removed"
        self._previewed = readings
        project = self._context.workspace.project
        paired = (project.recording_at(path) for reading in readings for path in reading.annotations)
        self.replace.setVisible(self.replace.isChecked() or any(one and project.has_work(one.id) for one in paired))
        summary = summary if effect.added or effect.removed else "No syllable will be added or removed"
        self.say(f"{summary}, in {counted(len(found), 'recording')}.")
        first = next((annotation.syllables[:5] for annotation in found if annotation.syllables), ())
        lines = [",   ".join(f"{each.label or 'no label'} at {each.onset_s:.3f} s" for each in first)] if first else []
        rows = [row for each in found for tier in (each, *each.tiers.values()) for row in tier.syllables]
        if proposals := sum(row.state is State.PROPOSED for row in rows):
            lines.append(f"Proposals, not labels: {proposals:,} of {counted(len(rows), 'row')}.")
        if tiers := dict.fromkeys(name for each in found for name in each.tiers):
            lines.append(f"Further tiers: {', '.join(tiers)}.")
        if effect.overruled:
            lines.append(f"Decided otherwise here: {counted(effect.overruled, 'sound')}. Review shows both versions.")
        if unpaired := [name for reading in readings for name in reading.unpaired]:
            lines.append(
                f"Left out, for want of their audio: {counted(len(unpaired), 'recording')}, such as {unpaired[0]}."
            )
        notes = dict.fromkeys(note for reading in readings for note in reading.notes)
        self.detail.setText("\n".join([*lines, *list(notes)[:3]]))

    def _ignore(self) -> None:
        self._context.threads.run(partial(self._context.workspace.imports.decline, self._ticked()))
        self.reject()


def _preview(imports: Importer, request: _Request) -> tuple[list[AnnotationFile], Merged]:
    readings = imports.read_many(request.paths, request.choices, request.recording)
    return readings, imports.preview(readings, request.replace)
