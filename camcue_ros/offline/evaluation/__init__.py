"""Measuring how well the system works."""
