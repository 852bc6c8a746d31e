"""The window. Nothing else in the package imports Qt."""

import PySide6.QtCore  # noqa: F401  (pyqtgraph takes the Qt binding that is already imported, else PyQt6)
