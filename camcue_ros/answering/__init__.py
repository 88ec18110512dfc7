"""A question to an answer, one file per method."""
