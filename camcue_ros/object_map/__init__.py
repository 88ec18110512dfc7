"""What the robot knows about a place, as plain data: the objects, the floor plans, edits and files."""
