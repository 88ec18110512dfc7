"""Examples to train and evaluate on: one reader per format."""
