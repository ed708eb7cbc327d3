"""The board's window: its page, and its keys."""

import time
from itertools import islice

from loom.errors import LoomError
from loom.live.board import Board
from loom.model import Block
from loom.views import board as view
from loom.views.lines import page
from loom.views.symbols import Symbols

_LINE_LIMIT = 1000  # More would take the editor over a frame to paint.


class TasksWindow:
    def __init__(self, board: Board) -> None:
        self.width = 0  # While it is closed.
        self._board = board
        self._expanded: set[str] = set()
        self._sent: object = None

    def resize(self, width: int) -> None:
        self.width, self._sent = width, None

    def changed_page(self, symbols: Symbols, *, reading: bool) -> object:
        """None if the editor has it already."""
        if not self.width:
            return None
        blocks, stale = self._board.blocks, self._board.stale
        painter = view.BoardView(width=self.width, now=time.time(), symbols=symbols, expanded=self._expanded)
        rows = list(islice(painter.rows(blocks), _LINE_LIMIT + 1))
        if len(rows) > _LINE_LIMIT:
            rows[-1] = "", [(f" {len(blocks)} sessions in all; a shorter stale window shows fewer", "Dim")]
        elif not rows:
            rows = [
                ("", line)
                for line in ([[("  Reading…", "Dim")]] if reading else view.empty(self._board.cleared, stale))
            ]
        content = {
            **page(line for _, line in rows),
            "targets": [target for target, _ in rows],
            "title": painter.title(blocks, stale),
        }
        previous, self._sent = self._sent, content
        return None if content == previous else content

    def block(self, target: str) -> Block:
        block = next((block for block in self._board.blocks if target.startswith(view.target(block))), None)
        if block is None:
            raise LoomError("no session under the cursor")
        return block

    def expand(self, target: str) -> None:
        self._expanded ^= {target}
