"""The manual, from the pages that come with the program."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialogButtonBox, QTextBrowser, QWidget

from ortolan.gui import theme
from ortolan.gui.dialogs.base import Dialog
from ortolan.gui.widgets import Panel, column
from ortolan.io.places import manual_folder

_PICTURE_WIDTH = 820
_PARAGRAPH_GAP = 8


class _Pages(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.anchorClicked.connect(self.go_to)
        self.sourceChanged.connect(self._style)

    def go_to(self, url: QUrl) -> None:
        if url.scheme() == "https":
            QDesktopServices.openUrl(url)
        else:
            if url.path():
                self.setSource(self.source().resolved(QUrl(url.path())))
            self.scrollToAnchor(url.fragment())

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        data = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value or (picture := QImage.fromData(data)).isNull():
            return data
        width = round(min(picture.width(), _PICTURE_WIDTH) * self.devicePixelRatioF())
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        return picture

    def _style(self) -> None:
        self.document().setLayoutEnabled(False)  # Edits during its lazy layout would leave text without lines.
        block = self.document().begin()
        while block.isValid():
            if (style := block.blockFormat()).headingLevel():
                style.setTopMargin(2 * _PARAGRAPH_GAP)
                style.setBottomMargin(_PARAGRAPH_GAP)
                cursor, anchor = QTextCursor(block), QTextCharFormat()
                cursor.setBlockFormat(style)
                # Qt's Markdown gives headings no anchors. These are GitHub's.
                anchor.setAnchor(True)
                anchor.setAnchorNames([re.sub(r"[^\w\- ]", "", block.text().lower()).replace(" ", "-")])
                cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(anchor)
            block = block.next()
        for table in self.document().rootFrame().childFrames():
            ruled = table.frameFormat()
            ruled.setBorderStyle(ruled.BorderStyle.BorderStyle_Solid)
            ruled.setBorderBrush(theme.current().line)
            table.setFrameFormat(ruled)
        self.document().setLayoutEnabled(True)


class ManualDialog(Dialog):
    def __init__(self, parent: QWidget, page: str) -> None:
        super().__init__(parent, "Guide", _PICTURE_WIDTH + 140)
        self.pages = _Pages()
        self.pages.setSource(QUrl.fromLocalFile(manual_folder() / page))
        back = self.buttons.addButton("Back", QDialogButtonBox.ButtonRole.ResetRole)
        back.setEnabled(False)
        back.clicked.connect(self.pages.backward)
        self.pages.backwardAvailable.connect(back.setEnabled)
        self.lay_out(Panel(column(self.pages, margin=8)), dismiss="Close")
        self.resize(self.minimumWidth(), min(900, self.screen().availableSize().height() - 60))
