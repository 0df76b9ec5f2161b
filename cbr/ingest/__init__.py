"""Bringing files, values and media into a case base."""
