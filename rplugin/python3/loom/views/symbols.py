"""The marks for states, tasks and sessions, in both sets."""

_MARKS = {
    "waiting": "!!",
    "working": "●*",
    "idle": "○o",
    "stopped": "✗x",
    "unknown": "??",
    "pending": "•-",
    "in_progress": "▶>",
    "completed": "✓+",
    "cancelled": "✗x",
    "blocked": "⊘#",
    "running": "●*",
    "pinned": "◆^",
    "kept": "■=",
    "expiring": "!!",
    "corrected": "≈~",
    "separator": "·|",
}

Symbols = dict[str, str]

SYMBOLS: dict[str, Symbols] = {
    name: {meaning: marks[place] for meaning, marks in _MARKS.items()}
    for place, name in enumerate(("unicode", "ascii"))
}


def group(meaning: str) -> str:
    """The highlight group of a mark."""
    return meaning.title().replace("_", "")
