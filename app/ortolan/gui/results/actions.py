"""The Results tab's commands."""

from ortolan.gui.actions import Action, Gesture

ACTIONS = (
    Action("report", "File/6", "Write report…", ("Ctrl+Shift+E",), "Write tables, figures, a web page and audio clips"),
    Action("save_figure", "File/6", "Save this figure…", help="Save the figure that is showing as PNG, SVG or PDF"),
    Action("roles", "Edit/8", "Roles of the types…", help="Say which types are song, introductory notes and calls"),
)
GESTURES = (
    Gesture("A type’s key, in Measures", "Show that type"),
    Gesture("Click a dot", "Show that syllable in the Label tab"),
    Gesture("Drag on the average spectrogram", "Mark where to measure the fundamental frequency"),
    Gesture("Double-click a song type or variant", "Show such a song in the Label tab"),
)
