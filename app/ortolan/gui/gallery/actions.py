"""The Gallery tab's commands."""

from ortolan.gui.actions import Action, Gesture

ACTIONS = (
    Action("accept", "Edit/2", "Accept", ("Return", "Enter"), "Accept the selected tiles, or the row’s name", "accept"),
    Action("name", "Edit/2", "Type a label…", ("F2",), "Type a label of any length"),
    Action("reject", "Edit/2", "Not a syllable", ("Del",), "Not a syllable: never propose it again", "reject"),
    Action("lift", "Edit/2", "Lift rejection", ("Shift+Del",), "Lift the selected rejections"),
    Action("split", "Edit/3", "Split", ("Ctrl+K",), "Split a row of suggested types in two", "split"),
    Action("merge", "Edit/3", "Merge", ("Ctrl+J",), "Merge the selected rows of suggested types", "merge"),
    Action("select_all", "Edit/5", "Select all", ("Ctrl+A",)),
    Action("deselect", "Edit/5", "Select nothing", ("Esc",), "Stop playing; else select nothing; else leave the row"),
    Action("next_type", "Go/2", "Next type", ("Tab",)),
    Action("previous_type", "Go/2", "Previous type", ("Shift+Tab",)),
    Action("show", "Go/3", "Open in Label", ("Ctrl+G",), "Open the tile in its song; show all of a row’s tiles"),
    Action("play", "Play/1", "Play", ("Space",), "Play the tile; or stop", "play"),
    Action("alike", "View/1", "Sort by likeness to this", ("Ctrl+D",), "Sort by likeness to the selected tile"),
    Action("sort", "View/1", "Sort again", ("Ctrl+R",), "Sort again: tiles keep their places while you work"),
    Action("larger", "View/2", "Larger tiles", ("Ctrl++", "Ctrl+=")),
    Action("smaller", "View/2", "Smaller tiles", ("Ctrl+-",)),
    Action("suggest", "Learn/2", "Suggest types", ("Ctrl+T",), "Sort some sounds into types for you to name"),
)

GESTURES = (
    Gesture("A letter, digit or sign", "Give the selected tiles or rows that label"),
    Gesture("Click; Shift+click; Ctrl+click", "Select; select a range; add or take away one"),
    Gesture("Arrows, PageUp, PageDown, Home, End; with Shift", "Step; extend the selection"),
    Gesture("Drag over the tiles; with Ctrl or Shift", "Select with a rubber band; add to the selection"),
    Gesture("Drag on the map", "Select with a lasso, and bring those tiles to the front"),
    Gesture("Double-click", "Play the tile"),
    Gesture("Ctrl+wheel", "Change the tiles’ size"),
)
