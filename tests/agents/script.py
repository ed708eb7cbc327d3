"""What the fake model does, in words that fit every agent."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Status = Literal["pending", "in_progress", "completed"]


@dataclass(frozen=True)
class Plan:
    """Write the checklist. A later plan may add tasks at the end and change statuses."""

    tasks: dict[str, Status]


@dataclass(frozen=True)
class Shell:
    """Run a command once the user has approved it. It must write: a CLI may not ask before a read."""

    command: str


@dataclass(frozen=True)
class Write:
    """Create a file with the CLI's own editing tool, with no approval."""

    path: Path
    line: str


@dataclass(frozen=True)
class ReportCwd:
    """Print the shell's directory, with no approval. `FakeApi.cwd` then holds it."""


@dataclass(frozen=True)
class Answer:
    """Say something and end the turn."""

    text: str


@dataclass(frozen=True)
class Hold:
    """Keep the agent waiting for the model until `release`, then go on with the next step."""

    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self) -> None:
        self.released.set()


Step = Plan | Shell | Write | ReportCwd | Answer | Hold
