"""From recordings and simulated rooms to examples: section 3.2 of the paper."""
