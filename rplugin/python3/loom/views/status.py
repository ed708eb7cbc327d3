"""The agents in a few characters, and in a sentence."""

import os

from loom.model import Block
from loom.views.symbols import Symbols
from loom.views.text import clip, one_line


def counts(blocks: list[Block]) -> dict[str, int]:
    tasks = [task for block in blocks if block.state != "stopped" for task in block.checklist.tasks]
    states = [block.state for block in blocks]
    return {
        "waiting": states.count("waiting"),
        "working": states.count("working"),
        "done": sum(task.finished for task in tasks),
        "tasks": len(tasks),
    }


def statusline(blocks: list[Block], symbols: Symbols) -> str:
    """Counts alone: no agent's text gets to where `%` has a meaning."""
    count = counts(blocks)
    parts = [f"{symbols[state]} {count[state]}" for state in ("waiting", "working") if count[state]]
    if count["tasks"]:
        parts.append(f"{symbols['completed']} {count['done']}/{count['tasks']}")
    return "  ".join(parts)


def news(blocks: list[Block]) -> str:
    """One line for the changes of one tick."""
    return "; ".join(_change(block, 40 // len(blocks)) for block in blocks)


def _change(block: Block, room: int) -> str:
    title = clip(one_line(block.title or os.path.basename(block.cwd)), max(room, 12))
    return f"{block.product} {_what_happened(block)}" + (f": {title}" if title else "")


def _what_happened(block: Block) -> str:
    if block.state != "waiting":
        return "finished" if block.state == "idle" else "stopped mid-turn"
    reason = clip(one_line(block.reason), 24)
    if reason.startswith("needs "):
        return reason
    return f"is waiting ({reason})" if reason else "is waiting"
