"""The sessions' side of the editor: rows for a query, previews, and whole conversations."""

import os
import time
from functools import cache
from typing import Any

from loom.agents.adapter import Agent
from loom.editor.host import Host
from loom.editor.indexing import Indexing
from loom.errors import LoomError
from loom.history import catalog, excerpts, results
from loom.history.history import History
from loom.history.index import fact
from loom.history.query import Term
from loom.history.search import Hit, Search
from loom.launch.marks import Marks
from loom.model import Block, Key
from loom.paths import Paths
from loom.views import conversation
from loom.views.items import session_item
from loom.views.lines import page
from loom.views.sessions import Row, session_lines
from loom.views.symbols import SYMBOLS, Symbols
from loom.views.text import clip, one_line

_PHRASE_SECONDS = 0.01  # A rare phrase of common words is checked in slices, between keystrokes.
_PASSAGES_A_PAGE = 4


class Sessions:
    def __init__(self, host: Host, agents: dict[str, Agent[Any]], paths: Paths) -> None:
        self.symbols: Symbols = SYMBOLS["unicode"]
        self._host = host
        self._agents = agents
        self._paths = paths
        history = History(paths)
        self._indexing = Indexing(host, history, paths, self._announce)
        self._project = cache(history.project)
        self._marks = Marks(agents, paths, time.time())
        self._blocks: list[Block] = []
        self._terms: dict[Key, list[Term]] = {}  # What each row of the last search matched.

    def see(self, blocks: list[Block]) -> None:
        self._blocks = blocks
        if self._marks.see(blocks):
            self._announce()

    def refresh(self, cwd: str) -> None:
        """Brings the index up to date. The editor gets `history` whenever there is more to show."""
        self._marks = Marks(self._agents, self._paths, time.time())
        self._marks.see(self._blocks)
        self._project.cache_clear()
        self._indexing.refresh(cwd)

    def search(self, cwd: str, query: str, all: bool, limit: int, width: int) -> dict[str, Any]:
        scope = () if all else self._project(cwd)

        def read(search: Search) -> tuple[results.Found, list[Row], str]:
            found = results.find(search, query, scope, limit + 1, lambda: self._marks, _PHRASE_SECONDS)
            shown = found.hits[:limit]
            rows = [Row(hit, results.snippet(search, hit), self._marks.of(hit.session)) for hit in shown]
            return found, rows, self._progress(search)

        nothing = results.Found([], everywhere=not scope, cut_short=False)
        found, rows, progress = self._indexing.read(read) or (nothing, [], "")
        if found.cut_short:
            self._host.later(0, self._announce)
        self._terms = {(hit.session.agent, hit.session.id): hit.terms for hit in found.hits}
        self._indexing.awaited = not rows
        place = "all projects" if found.everywhere else clip(one_line(os.path.basename(scope[0]) or "/"), 30)
        return {
            **page(session_lines(rows, width, time.time(), self.symbols, projects=found.everywhere)),
            "items": [session_item(row.hit.session) for row in rows],
            "title": f" {self.symbols['separator']} ".join(filter(None, ("Sessions", place, progress))),
            "more": len(found.hits) > limit,
            "complete": not (self._indexing.under_way or found.cut_short),
        }

    def preview(self, agent: str, id: str, width: int) -> dict[str, Any] | None:
        def read(search: Search) -> dict[str, Any] | None:
            if not (session := catalog.session_by_id(search.db, agent, id)):
                return None
            terms = self._terms.get((agent, id), [])
            place = search.place(Hit(session, terms))
            before, after = excerpts.around(search.db, session.file, place)
            product = self._agents[agent].product
            facts = conversation.facts(session, self._paths, self._marks.days_left(session))
            return {
                **page(conversation.styled(conversation.markdown(before + after, product)[:-1], terms)),
                "focus": conversation.end_of(before) if place else None,
                "title": conversation.heading(facts, self.symbols, width),
                "footer": clip(
                    conversation.edits(session, catalog.edited_files(search.db, session.file)), width
                ),
            }

        return self._indexing.read(read)

    def conversation(self, agent: str, id: str, part: int) -> dict[str, Any] | None:
        """The editor asks for one part after another, so that no single one holds it up."""

        def read(search: Search) -> dict[str, Any]:
            if not (session := catalog.session_by_id(search.db, agent, id)):
                raise LoomError("that session is no longer in the index")
            product = self._agents[agent].product
            texts = excerpts.run(search.db, session.file, part * _PASSAGES_A_PAGE, _PASSAGES_A_PAGE)
            edited = catalog.edited_files(search.db, session.file)
            lines = [] if part else conversation.front_matter(session, self._paths, edited)
            lines += [line for text in texts for line in conversation.markdown(text, product)]
            return {"lines": lines, "more": len(texts) == _PASSAGES_A_PAGE}

        return self._indexing.read(read)

    def _progress(self, search: Search) -> str:
        total = self._indexing.under_way and fact(search.db, "total")
        return f"indexing {min(fact(search.db, 'done') / total, 0.99):.0%}" if total else ""

    def _announce(self) -> None:
        self._host.emit("history", {})
