"""Concept hierarchies, concept similarity and rules."""
