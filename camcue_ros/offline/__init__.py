"""Tools that run away from the robot: curation, training, evaluation and benchmarks."""
