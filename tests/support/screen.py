"""What Neovim shows, rebuilt from its UI events (`:help ui-linegrid`)."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Highlight:
    """How a cell looks. Colours are `#rrggbb`, with the defaults and `reverse` already applied."""

    foreground: str
    background: str
    bold: bool
    italic: bool
    underline: bool
    strikethrough: bool


class Screen:
    """The last complete frame. A wide character fills two cells, and the second one's text is empty."""

    def __init__(self) -> None:
        self.cells: list[list[str]] = []
        self._highlight_ids: list[list[int]] = []
        self._attributes: dict[int, dict[str, Any]] = {0: {}}
        self._default_colors = (0xFFFFFF, 0x000000)
        self._unflushed: list[list[Any]] = []

    def redraw(self, events: list[list[Any]]) -> bool:
        """Take one `redraw` notification, and say whether it completed a frame."""
        flushed = False
        for event in events:
            if event[0] != "flush":
                self._unflushed.append(event)
                continue
            for name, *calls in self._unflushed:
                if handler := getattr(self, f"_on_{name}", None):
                    for arguments in calls:
                        handler(*arguments)
            self._unflushed.clear()
            flushed = True
        return flushed

    def lines(self) -> list[str]:
        return ["".join(row).rstrip() for row in self.cells]

    def text(self) -> str:
        return "\n".join(self.lines())

    def find(self, text: str) -> tuple[int, int] | None:
        """The row and column, from 0, of the cell where `text` first starts."""
        for row, cells in enumerate(self.cells):
            if text in "".join(cells):
                for column, cell in enumerate(cells):
                    if cell and "".join(cells[column:]).startswith(text):
                        return row, column
        return None

    def highlight(self, row: int, column: int) -> Highlight:
        attributes = self._attributes[self._highlight_ids[row][column]]
        foreground = attributes.get("foreground", self._default_colors[0])
        background = attributes.get("background", self._default_colors[1])
        if attributes.get("reverse"):
            foreground, background = background, foreground
        return Highlight(
            foreground=f"#{foreground:06x}",
            background=f"#{background:06x}",
            bold="bold" in attributes,
            italic="italic" in attributes,
            underline="underline" in attributes or "undercurl" in attributes,
            strikethrough="strikethrough" in attributes,
        )

    # Handlers end in `*_` because a later Neovim may append arguments to any event.

    def _on_default_colors_set(self, foreground: int, background: int, *_: Any) -> None:
        self._default_colors = (foreground, background)

    def _on_hl_attr_define(self, highlight_id: int, attributes: dict[str, Any], *_: Any) -> None:
        self._attributes[highlight_id] = attributes

    def _on_grid_resize(self, _grid: int, width: int, height: int, *_: Any) -> None:
        self.cells = [[" "] * width for _ in range(height)]
        self._highlight_ids = [[0] * width for _ in range(height)]

    def _on_grid_clear(self, grid: int, *_: Any) -> None:
        self._on_grid_resize(grid, len(self.cells[0]), len(self.cells))

    def _on_grid_line(self, _grid: int, row: int, column: int, runs: list[list[Any]], *_: Any) -> None:
        cells: list[str] = []
        highlight_ids: list[int] = []
        highlight_id = 0
        for run in runs:  # [text, highlight id if it changed, count if more than one]
            if len(run) > 1:
                highlight_id = run[1]
            count = run[2] if len(run) > 2 else 1
            cells += [run[0]] * count
            highlight_ids += [highlight_id] * count
        self.cells[row][column : column + len(cells)] = cells
        self._highlight_ids[row][column : column + len(cells)] = highlight_ids

    def _on_grid_scroll(
        self, _grid: int, top: int, bottom: int, left: int, right: int, by: int, *_: Any
    ) -> None:
        rows = range(top, bottom - by) if by > 0 else reversed(range(top - by, bottom))
        for row in rows:
            self.cells[row][left:right] = self.cells[row + by][left:right]
            self._highlight_ids[row][left:right] = self._highlight_ids[row + by][left:right]
