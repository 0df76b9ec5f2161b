"""Learning what makes patients similar, and how to reuse their outcomes."""
