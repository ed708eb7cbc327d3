"""Wording a failure of the system's for a line that may be cut off at any width."""

from loom.errors import LoomError


def failure_of(error: OSError, outcome: str) -> LoomError:
    """The cause comes first, then what became of the action, and the long path last."""
    path = f" ({error.filename})" if error.filename else ""
    return LoomError(f"{error.strerror or error}: {outcome}{path}")
