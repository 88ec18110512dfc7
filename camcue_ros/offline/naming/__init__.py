"""Fits the weights that name objects."""
