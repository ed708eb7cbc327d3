"""A conversation as Markdown, for the preview and for a buffer of its own."""

import math
import re

from loom.history import passages
from loom.history.catalog import Session
from loom.history.query import Term
from loom.paths import Paths
from loom.views.lines import Line
from loom.views.sessions import highlighted
from loom.views.symbols import Symbols
from loom.views.text import clean, clip, clip_left, one_line, width

_MARKUP = re.compile(r"(`[^`]+`|\*\*[^*]+\*\*)")


def facts(session: Session, paths: Paths, days_left: float | None) -> list[str]:
    tokens = session.context_tokens
    size = f"{tokens / 1000:.0f}k" if tokens >= 1000 else str(tokens)
    context = f"{size} tokens" if tokens else ""
    found = paths.shorten(session.cwd), session.model, context, session.kind, _expiry(days_left)
    return [one_line(fact) for fact in found if fact]


def edits(session: Session, files: list[str]) -> str:
    names = ", ".join(path.removeprefix(f"{session.cwd}/") for path in files[:50])
    return one_line(f"Edited {names}" + ", …" * (len(files) > 50)) if files else ""


def heading(facts: list[str], symbols: Symbols, cells: int) -> str:
    """The first fact, a directory, gives way to the others."""
    rest = "".join(f" {symbols['separator']} {fact}" for fact in facts[1:])
    return clip(clip_left("".join(facts[:1]), max(cells - width(rest), 12)) + rest, cells)


def front_matter(session: Session, paths: Paths, edited: list[str]) -> list[str]:
    listed = filter(None, [*facts(session, paths, None), edits(session, edited)])
    return [f"# {one_line(session.title)}", "", *(f"- {each}" for each in listed), ""]


def markdown(passage: str, product: str) -> list[str]:
    lines: list[str] = []
    for from_user, text in passages.messages(passage):
        lines += "## You" if from_user else f"## {product}", "", *clean(text).strip("\n").split("\n"), ""
    return lines


def end_of(passage: str) -> tuple[int, int]:
    """The line, from 1, and the byte at which the Markdown of a longer passage goes on after this one."""
    lines = markdown(f"{passage}.", "")
    return len(lines) - 1, len(lines[-2].encode()) - 1


def styled(lines: list[str], terms: list[Term]) -> list[Line]:
    """Enough of Markdown for a glance. A parser in the editor would cost a keystroke more than the search."""
    result = []
    fenced = False
    for line in lines:
        fence = line.lstrip().startswith("```")
        fenced = (fenced ^ fence) and not line.startswith("## ")
        if fenced or fence:
            pieces = [(line, "Code")]
        elif line.startswith("#"):
            pieces = [(line, "User" if line == "## You" else "Header")]
        else:
            parts = enumerate(_MARKUP.split(line))
            pieces = [
                (part, "" if place % 2 == 0 else "Code" if part[0] == "`" else "Strong")
                for place, part in parts
            ]
        result.append([each for text, style in pieces for each in highlighted(text, terms, style)])
    return result


def _expiry(days_left: float | None) -> str:
    if days_left is None:
        return ""
    return f"expires in {math.ceil(days_left)}d" if days_left else "due to expire"
