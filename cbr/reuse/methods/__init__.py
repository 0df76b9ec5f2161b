"""Named reuse methods, and any scikit-learn estimator as one. `registry.make_method` makes them."""
