"""The Label tab's commands."""

from ortolan.gui.actions import Action, Gesture

_NUDGE = "by a pixel"

ACTIONS = (
    Action("batch", "File/1", "Open a batch list…", ("Ctrl+B",), "List only the recordings of an evsonganaly batch"),
    Action("accept", "Edit/2", "Accept", ("Return", "Enter"), "Accept the proposal and advance", "accept"),
    Action("name", "Edit/2", "Type a label…", ("F2",), "Type a label of any length"),
    Action("clear", "Edit/2", "Clear label", ("Ctrl+Backspace",)),
    Action("reject", "Edit/2", "Not a syllable", ("Del",), "Not a syllable: never propose it again", "reject"),
    Action("lift", "Edit/2", "Lift rejection", ("Shift+Del",), "Lift the selected rejection"),
    Action("add", "Edit/3", "Add syllable", ("Ctrl+N", "Ins"), "Add one at the cursor, else after the selection"),
    Action("split", "Edit/3", "Split", ("Ctrl+K",), "Split at the cursor, else at the envelope’s dip", "split"),
    Action("merge", "Edit/3", "Merge", ("Ctrl+J",), "Merge the selection, or one syllable with the next", "merge"),
    Action("onset_earlier", "Edit/4", "Onset earlier", ("Ctrl+Left",), f"Move the onset earlier {_NUDGE}"),
    Action("onset_later", "Edit/4", "Onset later", ("Ctrl+Right",), f"Move the onset later {_NUDGE}"),
    Action("offset_earlier", "Edit/4", "Offset earlier", ("Ctrl+Shift+Left",), f"Move the offset earlier {_NUDGE}"),
    Action("offset_later", "Edit/4", "Offset later", ("Ctrl+Shift+Right",), f"Move the offset later {_NUDGE}"),
    Action("select_all", "Edit/5", "Select all", ("Ctrl+A",)),
    Action("deselect", "Edit/5", "Select nothing", ("Esc",), "Stop playing or dragging; else select nothing"),
    Action("done", "Recording/1", "Mark done", ("Ctrl+Return", "Ctrl+Enter"), "Accept all, mark done and go on"),
    Action("reopen", "Recording/1", "Reopen", help="Take away this recording’s checked marks. Its labels stay"),
    Action("note", "Recording/2", "Note…", ("Ctrl+M",), "Keep a note on this recording", "note"),
    Action("exclude", "Recording/2", "Exclude", ("Ctrl+Del",), "Exclude the recording, or include it", checkable=True),
    Action("find", "Recording/3", "Find by name", ("Ctrl+F",), "Find a recording by its name or note"),
    Action("next", "Go/1", "Next syllable", ("Right",)),
    Action("previous", "Go/1", "Previous syllable", ("Left", "Backspace")),
    Action("extend_next", "Go/1", "Extend selection right", ("Shift+Right",)),
    Action("extend_previous", "Go/1", "Extend selection left", ("Shift+Left", "Shift+Backspace")),
    Action("first", "Go/1", "First syllable", ("Home",)),
    Action("last", "Go/1", "Last syllable", ("End",)),
    Action("next_doubt", "Go/2", "Next doubt", ("Tab",), "Next doubtful syllable, across recordings"),
    Action("previous_doubt", "Go/2", "Previous doubt", ("Shift+Tab",), "Previous doubtful syllable"),
    Action("next_recording", "Go/3", "Next recording", ("PgDown",)),
    Action("previous_recording", "Go/3", "Previous recording", ("PgUp",)),
    Action("play", "Play/1", "Play selection", ("Space",), "Play the selection, else from the cursor; or stop", "play"),
    Action("play_view", "Play/1", "Play view", ("Shift+Space",), "Play what is on screen"),
    Action("zoom_in", "View/1", "Zoom in", ("Up", "Ctrl++", "Ctrl+=")),
    Action("zoom_out", "View/1", "Zoom out", ("Down", "Ctrl+-")),
    Action("whole", "View/1", "Whole recording", ("Ctrl+0",), "Show the whole recording, or go back", "fit"),
    Action("display", "View/2", "Display…", ("Ctrl+D",), "Contrast, frequency range, FFT size and channel", "display"),
    Action("rejections", "View/2", "Show rejections", ("Ctrl+R",), "Show or hide rejected sounds", checkable=True),
)

GESTURES = (
    Gesture("A letter, digit or sign", "Label the selection and advance"),
    Gesture("Click; Shift+click; drag along syllables", "Select; extend the selection; select several"),
    Gesture("Click the spectrogram", "Select, and put the cursor there"),
    Gesture("Double-click", "Play the syllable"),
    Gesture("Right-click", "Commands for a syllable, a recording or a type"),
    Gesture("Drag on the empty strip", "Add a syllable"),
    Gesture("Drag an edge", "Move a bound"),
    Gesture("Drag the line on the envelope", "Move the threshold, with a preview"),
    Gesture("Wheel", "Zoom"),
    Gesture("Shift+wheel; drag the spectrogram or overview", "Pan"),
)
