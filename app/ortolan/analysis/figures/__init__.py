"""Figures, drawn by matplotlib. Each is summarised here, then drawn in a worker, which alone imports `rendering`."""
