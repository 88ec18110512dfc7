"""The floor, the walls and the free space."""
