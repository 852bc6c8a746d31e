"""Batches and background work, with progress and cancellation."""
