"""Reusable steps that tidy a table before it is imported. `recipe.clean` runs them."""
