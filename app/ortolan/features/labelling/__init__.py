"""Segmenting, training, proposing labels and searching them."""
