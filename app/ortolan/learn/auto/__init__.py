"""The default labeller: it offers itself every likely cut of a sound, names each, and keeps the best reading."""
