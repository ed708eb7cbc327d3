"""The poll timer, and all that follows from a tick."""

import time
from collections.abc import Callable
from typing import Any

from loom.agents.adapter import Agent
from loom.editor.copies import Copies
from loom.editor.host import Host, Reporter
from loom.editor.status import Status
from loom.editor.tasks import TasksWindow
from loom.launch.here import Here
from loom.launch.pins import Pins
from loom.live.board import Board
from loom.live.poller import Poller
from loom.model import Block, Key, Terminal
from loom.options import Options
from loom.paths import Paths
from loom.processes import Processes
from loom.store import Store
from loom.views.symbols import SYMBOLS

_TICK_SECONDS = 1.8  # So that a change is on the statusline within two.
_FAST_TICK_SECONDS = 0.1
_ACTION_PATIENCE_SECONDS = 0.25


class Live:
    def __init__(
        self,
        host: Host,
        agents: dict[str, Agent[Any]],
        options: Options,
        paths: Paths,
        polled: Callable[[list[Block]], None],
    ) -> None:
        store = Store(paths.store)
        self.options = options
        self.poller = Poller(agents.values(), Processes(), time.time)
        self.board = Board(store, options.stale)
        self.window = TasksWindow(host, self.board)
        self._host = host
        self._polled = polled
        self._reporter = Reporter(host)
        self._status = Status(host)
        self._copies = Copies(host, paths)
        self._pins = Pins(store)
        self._cancel_timer = host.later(0, self.tick)

    def configure(self, options: Options) -> None:
        if options.stale != self.options.stale:
            self.board.stale = options.stale
        self.options = options
        self.tick()

    def tick(self) -> None:
        self._cancel_timer()
        poller = self.poller
        with self._reporter.reporting(once=True):
            poller.poll(self.board.window)
            self.board.update(poller.blocks, time.time(), reading=poller.behind)
            self.window.publish(SYMBOLS[self.options.marks], reading=poller.behind)
            self._status.publish(poller, self.board.blocks, self.options)
            self._polled(poller.blocks)
            self._copies.follow(poller.feeds, everything=self.options.keep == "all")
            self._pins.observe(poller.sightings, poller.terminals)
        while poller.failures:
            with self._reporter.reporting(once=True):
                raise poller.failures.pop()
        if poller.behind:
            self._catch_up(time.monotonic() + _FAST_TICK_SECONDS)
        else:
            pause = _FAST_TICK_SECONDS if self.window.width else _TICK_SECONDS
            self._cancel_timer = self._host.later(pause, self.tick)

    def terminals(self, terminals: list[Terminal]) -> None:
        """A title that merely spins is not worth a tick."""
        known = self.poller.terminals
        before = {(each.buffer, each.exited) for each in known.open.values()}
        known.report(terminals, time.time())
        if before != {(each.buffer, each.exited) for each in terminals}:
            self.tick()

    def here(self, cwd: str, buffer: int, path: str) -> Here:
        self._tick_fully()
        terminals = self.poller.terminals
        sessions: dict[int, Key] = {link.buffer: key for key, link in terminals.links.items() if link.buffer}
        ended = {link.buffer for link in terminals.links.values() if link.ended_at}
        running = [each for each in terminals.open.values() if not each.exited and each.buffer not in ended]
        waiting = [block for block in self.board.blocks if block.state == "waiting"]
        return Here(cwd, buffer, path, self.poller.blocks, waiting, running, sessions)

    def press(self, action: str, target: str) -> None:
        self.window.press(action, target)
        self.tick()

    def dismiss(self, buffer: int) -> None:
        self._tick_fully()
        self.window.dismiss_terminal(buffer)
        self.tick()

    def _tick_fully(self) -> None:
        """A session has no block until its transcript is read, and an action must not overlook it."""
        self.tick()
        if self.poller.behind:
            self.poller.catch_up(_ACTION_PATIENCE_SECONDS)
            self.tick()

    def _catch_up(self, until: float) -> None:
        """Reads in slices, between which the editor's requests are answered."""

        def read() -> None:
            self.poller.catch_up()
            if self.poller.behind and time.monotonic() < until:
                self._catch_up(until)
            else:
                self.tick()

        self._cancel_timer = self._host.later(0, read)
