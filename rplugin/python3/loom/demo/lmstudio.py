"""Writes the task files of the `lmstudio` agent."""

import json
import time
from pathlib import Path

from .session import Step


def write_tasks(home: str | Path, session_id: str, *steps: Step) -> Path:
    """Replace the session's list as the CLI does, by deleting every task first. Returns its folder."""
    folder = Path(home, ".loom", "tasks", session_id)
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.glob("*.json"):
        path.unlink()
    for position, (subject, status, *rest) in enumerate(steps):
        task = {
            "id": str(position),
            "subject": subject,
            "activeForm": subject,
            "status": status,
            "description": rest[0] if rest else "",
            "updatedAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        }
        (folder / f"{position}.json").write_text(json.dumps(task))
    return folder
