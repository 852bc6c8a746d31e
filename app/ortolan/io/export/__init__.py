"""Writing annotation files and other output, with a manifest of what was written."""
