"""Labelling recordings as they arrive in a folder."""
