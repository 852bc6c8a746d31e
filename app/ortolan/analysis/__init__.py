"""What labs compute from labels: syntax and acoustic measures."""
