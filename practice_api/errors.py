"""The error of a server that cannot start."""


class CannotServe(Exception):
    """A bad recording or a busy port. The message names the cause."""
