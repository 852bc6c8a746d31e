"""What scripts need in order to sort the tiles of `Workspace.gallery`."""

from ortolan.features.gallery.gallery import Order, in_order

__all__ = ["Order", "in_order"]
