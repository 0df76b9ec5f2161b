"""Choosing the leads of a body surface potential map."""
