"""From similar cases to a prediction."""
