"""Tests of how good a model is."""
