"""Routing the editor's requests.

Each part is imported when it is first needed, so that the window that the user asked for waits only for
its own code.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import msgspec

from loom import agents
from loom.editor.host import Host, Reporter
from loom.model import Block, Terminal
from loom.options import Options
from loom.paths import Paths
from loom.views.symbols import SYMBOLS

if TYPE_CHECKING:
    from loom.editor.live import Live
    from loom.editor.sessions import Sessions

_POLLER_DELAY_SECONDS = 0.15


class Service:
    def __init__(self, host: Host, paths: Paths) -> None:
        self._host = host
        self._paths = paths
        self._agents = agents.adapters(paths)
        self._reporter = Reporter(host)
        self._options: Options
        self._methods: dict[str, Callable[..., object]] = {
            "configure": self._configure,
            "terminals": self._terminals,
            "board": self._board,
            "press": lambda **params: self._live.press(**params),
            "dismiss": lambda buffer: self._live.dismiss(buffer),
            "refresh": lambda cwd: self._sessions.refresh(cwd),
            "search": lambda **params: self._sessions.search(**params),
            "preview": lambda **params: self._sessions.preview(**params),
            "conversation": lambda **params: self._sessions.conversation(**params),
            "act": self._act,
            "branches": self._branches,
        }

    def handle(self, ticket: int, method: str, params: dict[str, Any]) -> None:
        """A request with a ticket always gets a reply: null if it failed."""
        result = None
        with self._reporter.reporting():
            result = self._methods[method](**params)
        if ticket:
            self._host.emit(ticket, result)

    @cached_property
    def _live(self) -> Live:
        from loom.editor.live import Live

        return Live(self._host, self._agents, self._options, self._paths, self._polled)

    @cached_property
    def _sessions(self) -> Sessions:
        from loom.editor.sessions import Sessions

        sessions = Sessions(self._host, self._agents, self._paths)
        sessions.symbols = SYMBOLS[self._options.marks]
        sessions.see(self._live.poller.blocks if "_live" in vars(self) else [])
        return sessions

    def _configure(self, **options: object) -> None:
        self._options = msgspec.convert(options, Options)
        if "_sessions" in vars(self):
            self._sessions.symbols = SYMBOLS[self._options.marks]
        if "_live" in vars(self):
            self._live.configure(self._options)
        else:
            self._host.later(_POLLER_DELAY_SECONDS, self._start_polling)

    def _start_polling(self) -> None:
        with self._reporter.reporting():
            _ = self._live

    def _polled(self, blocks: list[Block]) -> None:
        if "_sessions" in vars(self):
            self._sessions.see(blocks)

    def _terminals(self, terminals: object) -> None:
        self._live.terminals(msgspec.convert(terminals, list[Terminal]))

    def _board(self, width: int) -> None:
        self._live.window.resize(width)
        self._live.tick()

    def _branches(self, cwd: str) -> list[str]:
        from loom.launch.worktrees import branch_suggestions

        return branch_suggestions(cwd)

    def _act(
        self, action: str, params: dict[str, Any], here: dict[str, Any], target: str | None = None
    ) -> None:
        """`target` is a line of the board, and stands for its session."""
        from loom.editor.actions import perform, tell
        from loom.launch.desk import Desk

        desk = Desk(self._live.here(**here), self._options, self._paths, partial(tell, self._host))
        if target is not None:
            block = self._live.window.block(target)
            params = {"agent": block.agent, "id": block.id, "home": block.cwd}
        perform(self._host, desk, action, params or {}, partial(self._host.emit, "acted", action))
