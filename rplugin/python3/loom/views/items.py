"""Sessions and blocks in their public form, for `--json` and the Lua API."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from loom.history.catalog import Session

if TYPE_CHECKING:
    from loom.model import Block


def session_item(session: Session) -> dict[str, Any]:
    return _item(session) | {"path": session.path, "branch": session.branch or None}


def block_item(block: Block) -> dict[str, Any]:
    tasks = [
        {"subject": t.subject, "description": t.description, "status": t.status}
        for t in block.checklist.tasks
    ]
    return _item(block) | {"state": block.state, "reason": block.reason or None, "tasks": tasks}


def _item(source: Session | Block) -> dict[str, Any]:
    item = {name: getattr(source, name) or None for name in ("agent", "id", "title", "cwd", "model")}
    at = source.updated_at
    return item | {"updated_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at)) if at > 0 else None}
