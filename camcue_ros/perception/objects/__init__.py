"""Detections, merged across views into objects."""
