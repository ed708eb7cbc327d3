"""Tasks as the agents spell them."""

import re

import msgspec
from msgspec import Struct
from msgspec.json import Decoder

from loom.model import Status, Task

NUMBERED_FILE = re.compile(r"[0-9]{1,18}\.json")

_STATUSES: dict[str | None, Status] = {
    "in_progress": "in_progress",
    "completed": "completed",
    "complete": "completed",
    "closed": "completed",
    "cancelled": "cancelled",
    "blocked": "blocked",
}


class _Metadata(Struct, rename={"internal": "_internal"}):
    internal: object = None


class TaskRecord(Struct, rename="camel"):
    """A task file, or an item of a list in a transcript."""

    id: str | int | None = None
    subject: str | None = None
    title: str | None = None
    content: str | None = None
    step: str | None = None
    description: str | None = None
    status: str | None = None
    active_form: str | None = None
    owner: str | None = None
    blocked_by: list[str | int] | None = None
    dependencies: list[str | int] | None = None
    metadata: _Metadata | None = None

    @property
    def hidden(self) -> bool:
        return self.status == "deleted" or bool(self.metadata and self.metadata.internal)

    def task(self, id: str) -> Task:
        subject = self.subject or self.title or self.content or self.step
        return Task(
            id=id,
            subject=subject or self.description or self.active_form or "",
            status=_STATUSES.get(self.status, "pending"),
            description=(self.description or "") if subject else "",
            active_form=self.active_form or "",
            owner=self.owner or "",
            blocked_by=tuple(map(str, self.blocked_by or self.dependencies or ())),
        )


TASK_FILE = Decoder(TaskRecord)


def numbered(records: list[TaskRecord]) -> tuple[Task, ...]:
    return tuple(record.task(str(number)) for number, record in enumerate(records, 1))


def listed(items: object) -> tuple[Task, ...]:
    """The tasks in a tool's decoded argument; none if it has another shape."""
    try:
        return numbered(msgspec.convert(items, list[TaskRecord]))
    except msgspec.ValidationError:
        return ()
