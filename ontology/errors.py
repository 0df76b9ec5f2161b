"""The error that a user can put right."""


class OntologyError(ValueError):
    """An ontology file, concept or rule cannot be used; the message says why."""
