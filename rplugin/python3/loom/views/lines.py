"""Lines of highlighted pieces, and their two outputs: a page for Neovim, and text for a terminal."""

from collections.abc import Iterable
from typing import TypedDict

from loom.views.text import clip, width

Piece = tuple[str, str]  # The text, and its highlight group without the `Loom` in front.
Line = list[Piece]

_ANSI = {
    "Agent": "36",
    "Branch": "35",
    "Completed": "32",
    "Dim": "2",
    "Directory": "34",
    "Header": "1",
    "InProgress": "1",
    "Match": "1;33",
    "Stopped": "31",
    "Waiting": "1;33",
    "Working": "32",
}


class Page(TypedDict):
    lines: list[str]
    spans: list[tuple[int, int, int, str]]  # Row, first and last byte, and group.


def line_width(line: Line) -> int:
    return sum(width(text) for text, _ in line)


def fit(line: Line, cells: int) -> Line:
    """Exactly so wide."""
    fitted = []
    for text, group in line:
        clipped = clip(text, cells)
        fitted.append((clipped, group))
        cells -= width(clipped)
        if clipped != text:
            break
    return [*fitted, (" " * cells, "")]


def spread(left: Line, right: Line, cells: int) -> Line:
    """The right part ends at the edge, and the left one gives way to it."""
    return (
        [*fit(left, max(cells - line_width(right) - 2, 0)), ("  ", ""), *right] if right else fit(left, cells)
    )


def page(lines: Iterable[Line]) -> Page:
    result: Page = {"lines": [], "spans": []}
    for row, line in enumerate(lines):
        text = "".join([text for text, _ in line]).rstrip()
        start, length = 0, len(text.encode())
        for piece, group in line:
            end = min(start + len(piece.encode()), length)
            if group and end > start:
                result["spans"].append((row, start, end, group))
            start = end
        result["lines"].append(text)
    return result


def printed(lines: Iterable[Line], *, colour: bool) -> str:
    def piece(text: str, group: str) -> str:
        return f"\x1b[{_ANSI[group]}m{text}\x1b[0m" if colour and group in _ANSI and text.strip() else text

    return "".join("".join(piece(*each) for each in line).rstrip() + "\n" for line in lines)
