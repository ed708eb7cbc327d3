"""A query's answer, as the picker, the Lua API and the command line all get it."""

import time
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from loom.history import catalog, excerpts, query
from loom.history.lookup import OutOfTimeError
from loom.history.search import Hit, Search

if TYPE_CHECKING:
    from loom.launch.marks import Marks


class Found(NamedTuple):
    hits: list[Hit]
    everywhere: bool  # They may be from any project.
    cut_short: bool  # They are the first hits, but time ran out before the limit was reached.


def find(
    search: Search,
    text: str,
    scope: tuple[str, ...],
    limit: int | None,
    marks: Callable[[], "Marks"],
    seconds: float = float("inf"),
) -> Found:
    parsed = query.parse(text, time.time())
    matching = search.hits(parsed, scope, seconds)
    if wanted := set(catalog.wanted_marks(parsed)):
        marks_of = marks().of
        matching = (hit for hit in matching if wanted <= set(marks_of(hit.session)))
    everywhere = not scope or bool(parsed.values("dir"))
    hits: list[Hit] = []
    try:
        hits += islice(matching, limit)
    except OutOfTimeError:
        return Found(hits, everywhere, cut_short=True)
    return Found(hits, everywhere, cut_short=False)


def snippet(search: Search, hit: Hit) -> excerpts.Snippet | None:
    """None where the title itself shows the match."""
    place = None if hit.in_title else search.place(hit)
    return excerpts.snippet(place) if place else None
