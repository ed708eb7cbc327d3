"""What every simulated agent can do, and the file writing that they share."""

from __future__ import annotations

import functools
import json
import os
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from .process import Process

if TYPE_CHECKING:
    from typing_extensions import Self

Record = dict[str, Any]
Step = tuple[str, str] | tuple[str, str, str]
"""A subject, a status and perhaps a description."""

# The change that every simulated edit makes.
OLD_LINE = "    return total"
NEW_LINE = "    return round(total, 2)"


def compact(value: object) -> str:
    """JSON as the CLIs write it: no spaces, and no escapes for other scripts."""
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # A lone surrogate, which only the slower encoder lets through.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Session(ABC):
    """One conversation with an agent, written under `home` as its CLI would write it.

    Every verb returns the session, so that calls chain.
    """

    default_model: str
    path: Path
    """The transcript."""

    vendor_text = "Vendor boilerplate: you are a coding agent."
    """Stands for the system prompt and the tool definitions. The real ones are about 20 KB each."""

    def __init__(
        self,
        home: str | Path,
        cwd: str | Path,
        *,
        id: str | None = None,
        model: str | None = None,
        branch: str = "main",
        clock: Callable[[], float] = time.time,
        headless: bool = False,
    ) -> None:
        self.home = Path(home)
        self.cwd = os.path.realpath(cwd)
        self.model = model or self.default_model
        self.branch = branch
        self.clock = clock
        self.headless = headless
        self.pid: int | None = None
        self.size = 0  # Bytes written to the transcript.
        self._process: Process | None = None
        self._created_at = self._prompted_at = clock()
        # The same id at the same time gives the same bytes, which keeps a seeded history reproducible.
        self._random = random.Random(id and f"{id} {self._created_at}")
        self.id = id or self._uuid()
        self._set_up()

    @abstractmethod
    def _set_up(self) -> None:
        """Set `path` and the agent's own state."""

    @abstractmethod
    def prompt(self, text: str) -> Self:
        """Start a turn."""

    @abstractmethod
    def say(self, text: str) -> Self:
        """Comment in the middle of a turn."""

    @abstractmethod
    def call(self, command: str) -> Self:
        """Ask to run a shell command, with no answer yet."""

    @abstractmethod
    def result(self, output: str = "") -> Self:
        """Answer the latest unanswered `call`."""

    @abstractmethod
    def edit(self, path: str | Path) -> Self:
        """Record an accepted edit. The file itself is not touched."""

    @abstractmethod
    def plan(self, *steps: Step) -> Self:
        """Make `steps` the whole checklist. Only Claude Code keeps descriptions."""

    @abstractmethod
    def answer(self, text: str) -> Self:
        """End the turn with a final answer."""

    @abstractmethod
    def fail(self) -> Self:
        """End the turn with an API error."""

    @abstractmethod
    def interrupt(self) -> Self:
        """End the turn as Esc does."""

    @abstractmethod
    def name(self, title: str) -> Self:
        """Give the session a title."""

    def append(self, record: Record) -> Self:
        """Add a record to the transcript, exactly as given."""
        return self._append(record)

    def start(self, pid: int | None = None) -> Self:
        """Show the agent's signs of life. `pid` lends Claude Code an existing process."""
        return self

    def wait(self, reason: str = "permission prompt") -> Self:
        """Wait for the user. Only Claude Code records that."""
        return self

    def exit(self) -> Self:
        """Quit cleanly, removing the signs of life."""
        return self.crash()

    def crash(self) -> Self:
        """Die and leave every file as it is. A process that was lent to `start` is left alone."""
        if self._process:
            self._process.kill()
            self._process = None
        return self

    def _append(self, *records: Record) -> Self:
        self.size += self._write(self.path, "".join([f"{compact(record)}\n" for record in records]), "ab")
        return self

    def _write(self, path: Path, text: str, mode: str = "wb") -> int:
        # A lone surrogate comes out as its JSON escape, as it does from JavaScript.
        data = text.encode(errors="backslashreplace")
        if not os.path.exists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, mode) as file:
            file.write(data)
        self._backdate(path)
        return len(data)

    def _backdate(self, path: Path) -> None:
        if self.clock is not time.time:
            now = self.clock()
            os.utime(path, (now, now))

    def _timestamp(self, at: float | None = None) -> str:
        return _rfc3339(self.clock() if at is None else at)

    def _milliseconds(self) -> int:
        return int(self.clock() * 1000)

    def _turn_milliseconds(self) -> int:
        return int((self.clock() - self._prompted_at) * 1000)

    def _context_tokens(self) -> int:
        """Grows with the transcript, and falls back now and then as it does after a compaction."""
        return 12_000 + self.size // 12 % 170_000

    def _hex(self, digits: int) -> str:
        return self._random.randbytes(digits // 2).hex()

    def _uuid(self) -> str:
        digits = self._hex(30)
        return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"


@functools.lru_cache(maxsize=1)  # The benchmarks write several records for each move of their clock.
def _rfc3339(at: float) -> str:
    return datetime.fromtimestamp(at, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
