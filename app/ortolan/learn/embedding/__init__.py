"""Maps and clusters of sounds, which need no labels."""
