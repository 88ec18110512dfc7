"""One scorer for each kind of set. They judge by geometry of their own, and a refusal counts as a miss."""
