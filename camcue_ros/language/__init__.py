"""Words to typed constraints and questions."""
