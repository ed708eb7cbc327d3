"""Failures that the user can act on."""


class LoomError(Exception):
    """Its text is one line for the user: what happened, and what to do."""


def cause(error: BaseException) -> str:
    """Words an error for the user, without Python's decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error) or type(error).__name__


def failure_of(error: OSError, outcome: str) -> LoomError:
    """Like `cause`, with what became of the action. The long path comes last."""
    path = f" ({error.filename})" if error.filename else ""
    return LoomError(f"{error.strerror or error}: {outcome}{path}")
