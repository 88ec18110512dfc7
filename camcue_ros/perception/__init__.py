"""From keyframes to the object map."""
