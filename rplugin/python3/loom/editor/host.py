"""What the services need from the process that hosts them, and how their failures reach the user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from loom.effects import Notice
from loom.log import explain


class Host(Protocol):
    def emit(self, event: str | int, payload: object) -> None:
        """Sends the editor an event, or the reply to a ticket. Only from the main thread."""

    def later(self, seconds: float, work: Callable[[], None]) -> Callable[[], None]:
        """Returns what cancels it."""

    def soon(self, work: Callable[[], None]) -> None:
        """From any thread, on the main one."""

    def apart(self, work: Callable[[], None], *, must_finish: bool = False) -> None:
        """On a thread of its own. It ends with the editor, unless it `must_finish`."""


class Reporter:
    """Turns a failure into one line in the editor."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._told: set[str] = set()

    @contextmanager
    def reporting(self, *, once: bool = False) -> Iterator[None]:
        """`once` is for work that the user didn't ask for, which would fail anew on every tick."""
        try:
            yield
        except Exception as error:
            line = explain(error)
            if not (once and line in self._told):
                self._told.add(line)
                self._host.soon(lambda: self._host.emit("effect", Notice(line, "ERROR")))
