"""Reading annotation files, and pairing them with recordings."""
