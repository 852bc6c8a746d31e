"""The sheet of keys."""

from PySide6.QtGui import QTextFrameFormat, QTextLength, QTextTable
from PySide6.QtWidgets import QTextBrowser, QWidget

from ortolan.gui import keys, theme
from ortolan.gui.dialogs.base import Dialog


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Keys and gestures", 720)
        self.sheet = QTextBrowser()
        self.sheet.setMarkdown(keys.markdown().partition("\n")[2])
        for table in self.sheet.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                style.setBorderBrush(theme.current().line)
                style.setColumnWidthConstraints([QTextLength(QTextLength.Type.PercentageLength, w) for w in (42, 57)])
                table.setFormat(style)
        self.lay_out(self.sheet, dismiss="Close")
        self.resize(760, 640)
