"""The board's window: its page, and the keys that change only what it shows."""

import time
from itertools import islice

from loom.editor.host import Host
from loom.effects import Ask, Choice
from loom.errors import LoomError
from loom.live.board import Board
from loom.model import Block
from loom.views import board as view
from loom.views.lines import page
from loom.views.symbols import Symbols
from loom.views.text import one_line

_LINE_LIMIT = 1000  # More would take the editor over a frame to paint.


class TasksWindow:
    def __init__(self, host: Host, board: Board) -> None:
        self.width = 0  # While it is closed.
        self._host = host
        self._board = board
        self._expanded: set[str] = set()
        self._shown: object = None
        self._sent: object = None

    def resize(self, width: int) -> None:
        self.width, self._shown, self._sent = width, None, None

    def publish(self, symbols: Symbols, *, reading: bool) -> None:
        """Sends the page, if it has changed. Without news, only the ages do, once a second."""
        board = self._board
        painter = view.BoardView(self.width, int(time.time()), symbols, set(self._expanded))
        shown = painter, board.blocks, board.stale, board.cleared, reading
        if not self.width or shown == self._shown:
            return
        self._shown = shown
        rows = list(islice(painter.rows(board.blocks), _LINE_LIMIT + 1))
        if len(rows) > _LINE_LIMIT:
            rows[-1] = "", view.overflow(len(board.blocks))
        elif not rows:
            rows = [
                ("", line) for line in (view.READING if reading else view.empty(board.cleared, board.stale))
            ]
        content = {
            **page(line for _, line in rows),
            "targets": [target for target, _ in rows],
            "title": painter.title(board.blocks, board.stale),
        }
        if content != self._sent:
            self._sent = content
            self._host.emit("board", content)

    def block(self, target: str) -> Block:
        block = next((block for block in self._board.blocks if target.startswith(view.target(block))), None)
        if block is None:
            raise LoomError("no session under the cursor")
        return block

    def press(self, action: str, target: str) -> None:
        match action:
            case "expand":
                self._expanded ^= {target}
            case "dismiss":
                self._board.dismiss([self.block(target)], time.time())
            case "dismiss_all":
                self._board.dismiss(self._board.blocks, time.time())
            case "undo":
                self._board.undo()
            case "stale":
                self._board.cycle_stale()

    def dismiss_terminal(self, buffer: int) -> None:
        """Clears that terminal's session, else the one that the user picks."""
        blocks = self._board.blocks
        if not blocks:
            raise LoomError("nothing to clear")
        if own := [block for block in blocks if block.buffer == buffer]:
            self._board.dismiss(own, time.time())
        else:
            ids = view.shown_ids(blocks)
            choices = [_dismissal(block, ids[block.id]) for block in blocks]
            self._host.emit("effect", Ask("Clear which session?", choices))


def _dismissal(block: Block, id: str) -> Choice:
    label = one_line(f"{block.product} {id} {block.title}")
    return Choice(label, "press", {"action": "dismiss", "target": view.target(block)})
