"""Where Codex keeps its files."""

import re

from loom.agents.layout import Layout


class CodexLayout(Layout):
    name = "codex"
    product = "Codex"
    variable = "CODEX_HOME"
    default_root = ".codex"
    transcript_folders = ("sessions/*/*/*", "archived_sessions")
    # A rewind goes on in a new file, whose name has an id of its own after the thread's.
    transcript_name = re.compile(
        r"rollout-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-([0-9A-Za-z][0-9A-Za-z-]*)(?:_([0-9A-Za-z-]+))?\.jsonl(?:\.zst)?"
    )
    names_file = "session_index.jsonl"

    @classmethod
    def rollout_id(cls, path: str) -> str:
        match = cls.transcript_name.fullmatch(path.rpartition("/")[2])
        return (match[2] or match[1]) if match else ""


LAYOUT = CodexLayout
