"""The one error that input can cause."""


class UsageError(ValueError):
    """The input cannot be read. The message names the source and the field, and quotes no text."""
