"""Audio and annotation files."""
