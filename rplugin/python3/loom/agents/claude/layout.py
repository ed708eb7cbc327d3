"""Where Claude Code keeps its files."""

import re
import struct
from functools import lru_cache

from loom.agents.layout import Layout

_NAME_LIMIT = 200


class ClaudeLayout(Layout):
    name = "claude"
    product = "Claude Code"
    variable = "CLAUDE_CONFIG_DIR"
    default_root = ".claude"
    transcript_folders = ("projects/*",)
    transcript_name = re.compile(r"(?!agent-)(\w[\w-]*)\.jsonl", re.ASCII)  # agent-* are old subagents.
    lists_folder = "tasks"

    def suggests(self, path: str, directory: str) -> bool:
        return path.startswith(f"{self.root}/projects/{_dashed(directory)[:_NAME_LIMIT]}")


LAYOUT = ClaudeLayout


def project_name(directory: str) -> str:
    """The folder in `projects` for a real path. The CLI works on JavaScript's UTF-16 code units."""
    name = _dashed(directory)
    if len(name) <= _NAME_LIMIT:
        return name
    digest = 0
    for (unit,) in struct.iter_unpack("<H", directory.encode("utf-16-le", "surrogatepass")):
        digest = (31 * digest + unit) % 2**32
    digest = min(digest, 2**32 - digest)
    digits = ""
    while digest:
        digest, digit = divmod(digest, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_NAME_LIMIT]}-{digits or 0}"


@lru_cache
def _dashed(directory: str) -> str:
    return re.sub("[^A-Za-z0-9]", lambda match: "--" if ord(match[0]) > 0xFFFF else "-", directory)
