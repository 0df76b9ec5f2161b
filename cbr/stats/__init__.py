"""Descriptive statistics and regression over a table of cases."""
