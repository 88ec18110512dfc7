"""Keyframes with their depth, and what they show from another pose."""
