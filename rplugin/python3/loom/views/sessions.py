"""The list of sessions."""

import os
from typing import NamedTuple

from loom.history import words
from loom.history.excerpts import Snippet
from loom.history.query import Term
from loom.history.search import Hit
from loom.views.lines import Line, Piece, fit, line_width
from loom.views.symbols import Symbols, group
from loom.views.text import age, clip, clip_left, one_line, pad, short_ids, width

_COLUMN_LIMIT = 18
_ID_LIMIT = 36
_CELLS_FOR_IDS = 50  # A narrower list has no column for them.
_LEAD_LIMIT = 24  # Of a snippet, before its match.


class Row(NamedTuple):
    hit: Hit
    snippet: Snippet | None
    marks: list[str]


def session_lines(rows: list[Row], cells: int, now: float, symbols: Symbols, *, projects: bool) -> list[Line]:
    """With `projects`, a column tells the directories apart."""
    sessions = [row.hit.session for row in rows]
    ids = short_ids([session.id for session in sessions])
    limit = min(_COLUMN_LIMIT, cells // 8)
    directories = [one_line(os.path.basename(session.cwd)) for session in sessions] if projects else []
    columns = [
        _column(directories, limit, "Directory"),
        _column([one_line(session.branch) for session in sessions], limit, "Branch"),
        _column(
            [ids[session.id] for session in sessions], _ID_LIMIT if cells >= _CELLS_FOR_IDS else 0, "Dim"
        ),
        [(f" {age(now - session.updated_at):>4} ", "Dim") for session in sessions],
    ]
    marks = [[*row.marks, "corrected"] if row.hit.corrected else row.marks for row in rows]
    gutter = max([2, *map(len, marks)]) + 1
    lines = []
    for row, marked, *right in zip(rows, marks, *filter(None, columns), strict=True):
        left = [(symbols[mark], group(mark)) for mark in marked]
        left += (" " * (gutter - len(marked)), ""), (f"{row.hit.session.agent:<7}", "Agent")
        room = max(cells - line_width(left + right), 8)
        lines.append(left + fit(_summary(row, room), room) + right)
    return lines


def highlighted(text: str, terms: list[Term], style: str) -> Line:
    """The text in pieces, with those that the terms match marked."""
    if not terms:
        return [(text, style)]
    searched = words.text_of(text.encode())
    line: Line = []
    at = 0
    for start, end in sorted(span for term in terms for span in term.places(searched)):
        if end > at:
            line += (text[at:start], style), (text[max(start, at) : end], "Match")
            at = end
    return [*line, (text[at:], style)]


def _column(texts: list[str], limit: int, style: str) -> list[Piece]:
    """A piece for each row, or none if the column would be blank."""
    size = min(max(map(width, texts), default=0), limit)
    return [(f"  {pad(text, size)}", style) for text in texts] if size else []


def _summary(row: Row, room: int) -> Line:
    title = one_line(row.hit.session.title) or "(untitled)"
    if not row.snippet:
        return highlighted(title, row.hit.terms, "")
    title = clip(title, room * 2 // 5) + "  "
    said = _lead(row.snippet.before, min(_LEAD_LIMIT, (room - width(title)) // 3)) + one_line(
        row.snippet.after
    )
    return highlighted(title, row.hit.terms, "") + highlighted(said, row.hit.terms, "Dim")


def _lead(text: str, cells: int) -> str:
    """The last words that fit, so that the match after them is in view."""
    lead = one_line(f"{text}.")[:-1]  # The stop keeps a space at the end.
    if width(lead) <= cells:
        return lead
    lead = clip_left(lead, cells)
    return "…" + lead[(lead.find(" ") + 1 or 1) :]
