"""The room as the keyframes show it: depth, floor plan, landmarks."""
