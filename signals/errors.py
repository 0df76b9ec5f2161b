"""The error that a user can put right."""


class SignalError(ValueError):
    """A recording or an image cannot be used; the message says why."""
