"""The keyframes that the robot remembers."""
