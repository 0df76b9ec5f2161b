"""The public API over a stored case base."""
