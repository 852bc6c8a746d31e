"""The Models tab's commands."""

from ortolan.gui.actions import Action, Gesture

ACTIONS = (
    Action("test", "Learn/5", "Run this test", ("Ctrl+R",), "Run the test that is showing, or stop it"),
    Action("options", "Learn/6", "Options of the method…"),
    Action("start_from", "Learn/6", "Start from a model…", help="Use someone’s model now, and adapt it to your labels"),
    Action("save", "Learn/6", "Save model…", help="Save the selected model for another project"),
)
GESTURES = (
    Gesture("Click a cell of the matrix", "List its syllables"),
    Gesture("Click a listed syllable", "Show it in the Label tab"),
)
