"""Bringing a folder's audio and annotation files into its project."""
