"""The list of sessions."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from loom.history import words
from loom.history.query import Term
from loom.history.search import Hit
from loom.views.lines import Line, fit
from loom.views.symbols import Symbols, group
from loom.views.text import age, clip, one_line, pad, short_ids, width

_COLUMN_LIMIT = 18


class Row(NamedTuple):
    hit: Hit
    snippet: str
    marks: list[str]


def session_lines(rows: list[Row], cells: int, now: float, symbols: Symbols, *, projects: bool) -> list[Line]:
    """With `projects`, a column tells the directories apart."""
    sessions = [row.hit.session for row in rows]
    ids = short_ids([session.id for session in sessions])
    columns = [
        ([one_line(os.path.basename(session.cwd)) if projects else "" for session in sessions], "Directory"),
        ([one_line(session.branch) for session in sessions], "Branch"),
        ([ids[session.id] for session in sessions], "Dim"),
    ]
    limits = [min(_COLUMN_LIMIT, cells // 8)] * 2 + [36]
    widths = [
        min(max(map(width, texts), default=0), limit)
        for (texts, _), limit in zip(columns, limits, strict=True)
    ]
    lines = []
    for place, row in enumerate(rows):
        right = [
            (f"  {pad(texts[place], size)}", style)
            for (texts, style), size in zip(columns, widths, strict=True)
            if size
        ]
        right.append((f" {age(now - row.hit.session.updated_at):>4}", "Dim"))
        marks = [*row.marks, "corrected"][: len(row.marks) + row.hit.corrected][:2]
        left = [(symbols[mark], group(mark)) for mark in marks] + [(" " * (3 - len(marks)), "")]
        left.append((f"{row.hit.session.agent:<7}", "Agent"))
        room = max(cells - 10 - sum(size + 2 for size in widths if size) - 6, 8)
        lines.append(left + fit(_summary(row, room), room) + right)
    return lines


def highlighted(text: str, terms: Iterable[Term], style: str) -> Line:
    """The text in pieces, with those that the terms match marked."""
    folded = words.fold(text.encode()).decode() if terms else ""
    spans = sorted(
        span for term in terms for span in list(term.places(folded)) or filter(None, [term.place(folded)])
    )
    line: Line = []
    at = 0
    for start, end in spans:
        if end > at:
            line += (text[at:start], style), (text[max(start, at) : end], "Match")
            at = end
    return [*line, (text[at:], style)]


def _summary(row: Row, room: int) -> Line:
    title = one_line(row.hit.session.title) or "(untitled)"
    if not row.snippet:
        return highlighted(title, row.hit.terms, "")
    title = clip(title, room * 2 // 5)
    return [
        *highlighted(title, row.hit.terms, ""),
        ("  ", ""),
        *highlighted(one_line(row.snippet), row.hit.terms, "Dim"),
    ]
