"""Figures are drawn once, as plain shapes, which become SVG or PNG files or are painted in the window."""
