"""Filling gaps. An imputed value is kept apart from what was recorded."""
