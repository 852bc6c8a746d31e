"""What an export would drop, without a folder to write to."""

from pathlib import Path

from ortolan.io.export.writing import foresee


def losses(format, items, **options):
    return foresee(format, items, Path(__file__), **options).losses  # Nothing can be inside a file.
