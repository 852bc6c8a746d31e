"""What a person can change, as undoable edits."""
