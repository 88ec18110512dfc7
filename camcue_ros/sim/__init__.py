"""Simulated rooms with known truth."""
