"""Many syllables side by side, and types suggested without labels."""
