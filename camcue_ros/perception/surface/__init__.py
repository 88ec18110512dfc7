"""One surface, fused from all the views."""
