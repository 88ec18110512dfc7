"""Cameras, poses, rays and visibility."""
