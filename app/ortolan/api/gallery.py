"""What scripts need in order to filter and sort the tiles of `Workspace.gallery`."""

from ortolan.analysis.conditions import parse_condition
from ortolan.features.gallery.gallery import Order, in_order

__all__ = ["Order", "in_order", "parse_condition"]
