"""A viewpoint to a camera pose, one file per method."""
