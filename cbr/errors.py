"""The errors that mean a user's mistake rather than a fault in the program."""

from casebases.errors import CaseBaseError
from ontology.errors import OntologyError
from signals.errors import SignalError

USER_ERRORS = (CaseBaseError, OntologyError, SignalError, OSError)

__all__ = ["USER_ERRORS", "CaseBaseError"]
