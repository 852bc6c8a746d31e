"""The store of decisions and proposals, and the history of edits."""
