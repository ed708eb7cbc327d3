"""The sessions' side of the editor: rows for a query, previews, and whole conversations."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from loom.agents.adapter import Agent
from loom.editor.host import Host, Reporter
from loom.errors import LoomError
from loom.history import background, catalog, excerpts, results
from loom.history.history import History
from loom.history.index import DamagedIndexError, fact
from loom.history.search import Hit, Search
from loom.launch.marks import Marks
from loom.model import Block
from loom.paths import Paths
from loom.views import conversation
from loom.views.items import session_item
from loom.views.lines import page
from loom.views.sessions import Row, session_lines
from loom.views.symbols import SYMBOLS, Symbols
from loom.views.text import clip, one_line

T = TypeVar("T")

_LOOK_SECONDS = 0.01, 0.25  # Between looks at an index that is being built: at first, and at most.
_PHRASE_SECONDS = 0.01  # A rare phrase of common words is checked in slices, between keystrokes.
_PASSAGES_A_PAGE = 4


class Sessions:
    def __init__(self, host: Host, agents: dict[str, Agent[Any]], paths: Paths) -> None:
        self.symbols: Symbols = SYMBOLS["unicode"]
        self._host = host
        self._agents = agents
        self._paths = paths
        self._reporter = Reporter(host)
        self._history = History(paths)
        self._marks = Marks(agents, paths, time.time())
        self._blocks: list[Block] = []
        self._project: tuple[str, tuple[str, ...]] = "", ()
        self._hits: dict[str, Hit] = {}
        self._refreshes = 0  # How many are under way.

    def see(self, blocks: list[Block]) -> None:
        self._blocks = blocks
        if self._marks.see(blocks):
            self._announce()

    def refresh(self, cwd: str, rebuild: bool = False) -> None:
        """Brings the index up to date. The editor gets `history` whenever there is more to show."""
        self._marks = Marks(self._agents, self._paths, time.time())
        self._marks.see(self._blocks)
        self._project = "", ()
        self._refreshes += 1

        def work() -> None:
            with self._reporter.reporting():
                background.refresh(self._paths, cwd, rebuild=rebuild)
            self._host.soon(done)

        def done() -> None:
            self._refreshes -= 1
            self._announce()

        # After the reply to the query that comes with a refresh, which then has the interpreter to itself.
        self._host.later(0.002, lambda: self._host.apart(work))
        if self._refreshes == 1:
            self._look(_LOOK_SECONDS[0], self._read(lambda search: search))

    def search(self, cwd: str, query: str, all: bool, limit: int, width: int) -> dict[str, Any]:
        if self._project[0] != cwd:
            self._project = cwd, self._history.project(cwd)
        project = self._project[1]

        def read(search: Search) -> tuple[list[Row], str, bool]:
            scope = () if all else project
            found = results.find(search, query, scope, limit + 1, lambda: self._marks, _PHRASE_SECONDS)
            rows = [Row(hit, results.snippet(search, hit), self._marks.of(hit.session)) for hit in found.hits]
            total = self._refreshes and fact(search.db, "total")
            progress = f"indexing {min(fact(search.db, 'done') / total, 0.99):.0%}" if total else ""
            return rows, progress, found.cut_short

        rows, progress, cut_short = self._read(read) or ([], "", False)
        if cut_short:
            self._host.later(0, self._announce)
        more, rows = len(rows) > limit, rows[:limit]
        self._hits = {row.hit.session.id: row.hit for row in rows}
        everywhere = all or "dir:" in query
        place = "all projects" if everywhere else clip(one_line(os.path.basename(project[0]) or "/"), 30)
        return {
            **page(session_lines(rows, width, time.time(), self.symbols, projects=everywhere)),
            "items": [session_item(row.hit.session) for row in rows],
            "title": f" {self.symbols['separator']} ".join(filter(None, ("Sessions", place, progress))),
            "more": more,
            "complete": not (self._refreshes or cut_short),
        }

    def preview(self, id: str, width: int) -> dict[str, Any] | None:
        def read(search: Search) -> dict[str, Any] | None:
            if not (session := catalog.session_by_id(search.db, id)):
                return None
            terms = self._hits[id].terms if id in self._hits else []
            place = search.place(Hit(session, terms))
            before, after = excerpts.around(search.db, session.file, place)
            product = self._agents[session.agent].product
            facts = conversation.facts(session, self._paths, self._marks.days_left(session))
            return {
                **page(conversation.styled(conversation.markdown(before + after, product)[:-1], terms)),
                "focus": conversation.end_of(before) if place else None,
                "title": conversation.heading(facts, self.symbols, width),
                "footer": clip(
                    conversation.edits(session, catalog.edited_files(search.db, session.file)), width
                ),
            }

        return self._read(read)

    def conversation(self, id: str, part: int) -> dict[str, Any] | None:
        """The editor asks for one part after another, so that no single one holds it up."""

        def read(search: Search) -> dict[str, Any]:
            if not (session := catalog.session_by_id(search.db, id)):
                raise LoomError("that session is no longer in the index")
            product = self._agents[session.agent].product
            texts = excerpts.run(search.db, session.file, part * _PASSAGES_A_PAGE, _PASSAGES_A_PAGE)
            edited = catalog.edited_files(search.db, session.file)
            lines = [] if part else conversation.front_matter(session, self._paths, edited)
            lines += [line for text in texts for line in conversation.markdown(text, product)]
            return {"lines": lines, "more": len(texts) == _PASSAGES_A_PAGE}

        return self._read(read)

    def _read(self, read: Callable[[Search], T]) -> T | None:
        """None while there is no index. A damaged one is rebuilt."""
        try:
            with self._history.index.explained():
                search = self._history.search()
                return read(search) if search else None
        except DamagedIndexError:
            self._history.close()
            if not self._refreshes:
                self.refresh(self._project[0], rebuild=True)
            return None

    def _look(self, delay: float, before: Search | None) -> None:
        """Watches an index that is being built, often until there are rows to show."""

        def look() -> None:
            if not self._refreshes:
                return
            search = before
            with suppress(LoomError), self._history.index.explained():  # The refresh deals with it.
                search = self._history.search()
            if search is not before:
                self._announce()
            self._look(min(delay * (2 if self._hits else 1.1), _LOOK_SECONDS[1]), search)

        self._host.later(delay, look)

    def _announce(self) -> None:
        self._host.emit("history", {})
