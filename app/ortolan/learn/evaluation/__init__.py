"""Measuring labellers against people's labels."""
