"""The poll timer, and all that follows from a tick."""

import time
from collections.abc import Callable
from typing import Any

from loom.agents import adapter_for
from loom.agents.adapter import Agent
from loom.editor.host import Host, Reporter
from loom.editor.tasks import TasksWindow
from loom.effects import Ask, Choice, Notice
from loom.errors import LoomError
from loom.launch.here import Here
from loom.launch.keep import Keeper
from loom.launch.pins import Pins
from loom.live.attention import Attention
from loom.live.board import Board
from loom.live.poller import Poller
from loom.model import Block, Key, Terminal
from loom.options import Options
from loom.paths import Paths
from loom.processes import Processes
from loom.store import Store
from loom.views import status
from loom.views.board import target
from loom.views.symbols import SYMBOLS
from loom.views.text import one_line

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
        self.window = TasksWindow(self.board)
        self._host = host
        self._polled = polled
        self._reporter = Reporter(host)
        self._attention = Attention()
        self._pins = Pins(store)
        self._keeper = Keeper(paths)
        self._unkept: dict[Agent[Any], set[str]] = {}
        self._keeping = False
        self._summary: object = None
        self._cancel_timer = host.later(0, self.tick)

    def configure(self, options: Options) -> None:
        if options.stale != self.options.stale:
            self.board.stale = options.stale
        self.options = options
        self.tick()

    def tick(self) -> None:
        self._cancel_timer()
        with self._reporter.reporting(once=True):
            self.poller.poll(self.board.window)
            self.publish()
            self._polled(self.poller.blocks)
            self._keep()
            self._pins.observe(self.poller.sightings, self.poller.terminals)
        if self.poller.behind:
            self._catch_up(time.monotonic() + _FAST_TICK_SECONDS)
        else:
            self._cancel_timer = self._host.later(
                _FAST_TICK_SECONDS if self.window.width else _TICK_SECONDS, self.tick
            )

    def publish(self) -> None:
        """Tells the editor whatever has changed."""
        self.board.update(self.poller.blocks, time.time())
        blocks, symbols = self.board.blocks, SYMBOLS[self.options.marks]
        if content := self.window.changed_page(symbols, reading=self.poller.behind):
            self._host.emit("board", content)
        terminals = self.poller.terminals
        summary = {
            "text": status.statusline(blocks, symbols),
            "counts": status.counts(blocks),
            "names": [(link.buffer, *key) for key, link in terminals.links.items() if link.buffer],
            "revision": hash(tuple(blocks)),
        }
        if summary != self._summary:
            self._summary = summary
            self._host.emit("status", summary)
        watched = {buffer for buffer, terminal in terminals.open.items() if terminal.focused}
        changes = self._attention.changes(self.poller.blocks, reading=self.poller.behind)
        if self.options.notify and (news := [b for b in changes if b.buffer not in watched and b in blocks]):
            self._host.emit(
                "effect",
                Notice(status.news(news), "WARN" if any(b.state != "idle" for b in news) else "INFO"),
            )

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

    def press(self, action: str, target: str = "") -> None:
        """The board's keys that change only what it shows."""
        match action:
            case "expand":
                self.window.expand(target)
            case "dismiss":
                self.board.dismiss([self.window.block(target)], time.time())
            case "dismiss_all":
                self.board.dismiss(self.board.blocks, time.time())
            case "undo":
                self.board.undo()
            case "stale":
                self.board.cycle_stale()
        self.tick()

    def dismiss_current(self, buffer: int) -> None:
        """This terminal's session, else the one that the user picks."""
        self._tick_fully()
        if block := next((block for block in self.board.blocks if block.buffer == buffer), None):
            self.press("dismiss", target(block))
        elif self.board.blocks:
            choices = [
                Choice(
                    one_line(f"{b.product} {b.id[:8]} {b.title}"),
                    "press",
                    {"action": "dismiss", "target": target(b)},
                )
                for b in self.board.blocks
            ]
            self._host.emit("effect", Ask("Clear which session?", choices))
        else:
            raise LoomError("nothing to clear")

    def _tick_fully(self) -> None:
        """A session has no block until its transcript is read, and an action must not overlook it."""
        self.tick()
        if self.poller.behind:
            self.poller.catch_up(_ACTION_PATIENCE_SECONDS)
            self.tick()

    def _catch_up(self, until: float) -> None:
        """Reads in slices, between which the editor's requests are answered."""

        def read() -> None:
            with self._reporter.reporting(once=True):
                self.poller.catch_up()
            if self.poller.behind and time.monotonic() < until:
                self._catch_up(until)
            else:
                self.tick()

        self._cancel_timer = self._host.later(0, read)

    def _keep(self) -> None:
        for feed in self.poller.feeds:
            if feed.transcripts.changed:
                self._unkept.setdefault(feed.agent, set()).update(feed.transcripts.changed)
        if self._keeping or not self._unkept:
            return
        unkept, self._unkept, self._keeping = self._unkept, {}, True

        def follow() -> None:
            for agent, paths in unkept.items():
                with self._reporter.reporting(once=True):
                    self._keeper.follow(
                        adapter_for(agent.layout), paths, everything=self.options.keep == "all"
                    )
            self._keeping = False

        self._host.apart(follow)
