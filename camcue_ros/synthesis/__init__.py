"""The view from a camera pose, one file per method."""
