"""The Review tab's commands. Those for correcting bounds are the Label tab's own."""

from ortolan.gui.actions import Action, Gesture
from ortolan.gui.label.actions import ACTIONS as LABEL_ACTIONS

_BORROWED = ("name", "add", "split", "merge", "next", "previous", "play_view", "zoom_in", "zoom_out")

ACTIONS = (
    Action(
        "accept",
        "Edit/2",
        "Accept",
        ("Return", "Enter", "Ctrl+Return", "Ctrl+Enter"),
        "Accept the label that is shown and move on; in an audit, say that the whole stretch is right",
    ),
    Action(
        "take_other",
        "Edit/2",
        "Take their version",
        ("Shift+Return", "Shift+Enter"),
        "Of two versions, take the other person’s",
    ),
    Action("reject", "Edit/2", "Not a syllable", ("Del",), "Not a syllable: never propose it again"),
    Action("skip", "Go/2", "Skip", ("Tab",), "Leave the item unanswered, and move on"),
    Action("back", "Go/2", "Back", ("Shift+Tab",), "Look at the previous item again"),
    Action("show", "Go/3", "Open in Label", ("Ctrl+G",), "Open this place in the Label tab"),
    Action("switch", "Go/3", "Queue or audit", ("Ctrl+U",), "Switch between the queue and the audit"),
    Action(
        "compare_file", "File/6", "Compare with a file…", help="Compare with a colleague’s annotation or project file"
    ),
    Action(
        "compare_folder",
        "File/6",
        "Compare with a folder…",
        help="Compare with a colleague’s folder, or a blind sample",
    ),
    Action("sample", "File/6", "Draw a blind sample…", help="Cut random checked song for a second person to label"),
    Action("play", "Play/1", "Play", ("Space",), "Play the selection, else from the cursor; or stop"),
    *(action for action in LABEL_ACTIONS if action.name in _BORROWED),
)

GESTURES = (
    Gesture("A letter, digit or sign", "Give the selection that label, and move on"),
    Gesture("Click a guess’s key; click an example", "Give that label; play the example"),
    Gesture("Click, drag and wheel on the sound", "Select, move bounds, add and zoom, as in Label"),
)
