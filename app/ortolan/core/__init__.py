"""Plain data: syllables, spans, proposals, edits and errors."""
