"""The CamCue network: section 3.1 of the paper, one component to a file."""
