"""`loom-nvim tasks` and `loom-nvim status`."""

import sys
import time
from argparse import Namespace

from loom import agents
from loom.cli import output
from loom.errors import cause
from loom.live.board import Board
from loom.live.poller import Poller
from loom.paths import Paths
from loom.processes import Processes
from loom.store import Store
from loom.views.board import BoardView
from loom.views.items import block_item
from loom.views.status import statusline


def tasks(arguments: Namespace, paths: Paths) -> None:
    board = current_board(paths, arguments.stale)
    if arguments.json:
        output.show_json([block_item(block) for block in board.blocks])
        return
    view = BoardView(width=min(output.columns(), 110), now=time.time(), symbols=output.MARKS)
    lines = [line for _, line in view.rows(board.blocks)] or [[("No agents at work", "")]]
    output.show([[(view.title(board.blocks, board.stale), "Header")], [], *lines])


def status(arguments: Namespace, paths: Paths) -> None:
    output.show([[(statusline(current_board(paths, "1h").blocks, output.MARKS), "")]])


def current_board(paths: Paths, stale: str) -> Board:
    board = Board(Store(paths.store), stale)
    poller = Poller(agents.adapters(paths).values(), Processes(), time.time)
    poller.poll(board.window, complete=True)
    for failure in poller.failures:
        print(f"loom-nvim: a file was passed over: {cause(failure)}", file=sys.stderr)
    board.update(poller.blocks, time.time())
    return board
