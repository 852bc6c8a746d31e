"""Estimating the errors that are left, from a random sample."""
