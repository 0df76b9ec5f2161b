"""How well each method predicts for patients that it has not seen."""
