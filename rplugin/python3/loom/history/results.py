"""A query's answer, as the picker, the Lua API and the command line all get it."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from loom.history import catalog, excerpts, query
from loom.history.search import Hit, Search

if TYPE_CHECKING:
    from loom.launch.marks import Marks

_SNIPPET_CHARACTERS = 120


def find(
    search: Search, text: str, scope: tuple[str, ...], limit: int | None, marks: Callable[[], Marks]
) -> list[Hit]:
    parsed = query.parse(text, time.time())
    hits = search.hits(parsed, scope)
    if wanted := set(catalog.wanted_marks(parsed)):
        marks_of = marks().of
        hits = (hit for hit in hits if wanted <= set(marks_of(hit.session)))
    return list(islice(hits, limit))


def snippet(search: Search, hit: Hit) -> str:
    """Empty where the title itself shows the match."""
    place = None if hit.in_title else search.place(hit)
    return excerpts.snippet(place, _SNIPPET_CHARACTERS) if place else ""
