"""scikit-learn estimators; each takes a raw DataFrame with text columns and gaps."""
