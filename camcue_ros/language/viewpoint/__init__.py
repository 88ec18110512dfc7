"""Reading a viewpoint."""
