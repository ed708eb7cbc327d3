"""Comparing the transcripts on disk with those in the index."""

import os
import re
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from loom.agents.layout import Layout, noting, stems
from loom.errors import cause
from loom.history.index import fact
from loom.paths import Paths, within

_UNPRINTABLE = "[\0-\x1f\udc80-\udcff]"  # Control characters, and bytes that are not UTF-8.


class Change(NamedTuple):
    """A file that is new to the index, or has changed."""

    layout: Layout
    path: str
    stamp: int
    size: int
    modified_at: float
    new: bool = False


class Scan:
    def __init__(self, db: sqlite3.Connection, layouts: list[Layout], paths: Paths) -> None:
        self.changes: list[Change] = []
        self.renamed: list[Change] = []  # Changed files of names.
        self.unlisted: dict[str, str] = {}  # What could not be looked at, and why.
        self._entries = noting(self.unlisted)
        known: dict[str, int] = dict(db.execute("SELECT path, stamp FROM files"))
        for agent in layouts:
            for layout, path in self._transcripts(agent, paths):
                new = path not in known
                if (info := self._stat(path)) and known.pop(path, None) != (stamp := _stamp(info)):
                    self._note(Change(layout, path, stamp, info.st_size, info.st_mtime, new))
            path = f"{agent.root}/{agent.names_file}"
            if agent.names_file and (info := self._stat(path)) and fact(db, agent.name) != _stamp(info):
                self.renamed.append(Change(agent, path, _stamp(info), info.st_size, info.st_mtime))
        self.gone = [path for path in known if not any(within(path, place) for place in self.unlisted)]

    def __bool__(self) -> bool:
        return bool(self.changes or self.renamed or self.gone)

    def _note(self, change: Change) -> None:
        if re.search(_UNPRINTABLE, change.path):
            self.unlisted[change.path] = "its path is not printable"
        else:
            self.changes.append(change)

    def _transcripts(self, layout: Layout, paths: Paths) -> Iterator[tuple[Layout, str]]:
        """The agent's own files, and the kept copies of those that it has deleted."""
        present = set()
        for path, stem in layout.transcripts(self._entries):
            present.add(stem)
            yield layout, path
        for id in layout.kept_ids(paths, self._entries):
            if present.isdisjoint(stems(id)):
                kept = layout.kept(paths, id)
                yield from (
                    (kept, path) for path, stem in kept.transcripts(self._entries) if id.startswith(stem)
                )

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            self.unlisted[path] = cause(error)
            return None


def _stamp(info: os.stat_result) -> int:
    return hash((info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))
