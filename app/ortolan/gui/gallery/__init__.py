"""The Gallery tab: many syllables side by side, and types suggested for a bird with no labels."""
