"""Carrying out a scan: what is read first, and on how many cores."""

import gc
import os
import time
from collections.abc import Callable
from contextlib import closing

from loom import agents
from loom.agents.layout import Layout
from loom.history.index import Index, fact, set_fact
from loom.history.indexer import Indexer
from loom.history.orphans import end_with
from loom.history.scan import Change, Scan
from loom.history.writer import Writer

_BYTES_A_WORKER = 32 << 20
_FILE_COST = 100_000  # Bytes that take as long to read as opening one more file does.
_WORKER_LIMIT = 4  # One writes at a time, and more than this would only queue.


class Update:
    """The caller holds the index's update lock."""

    def __init__(self, index: Index, scan: Scan, layouts: list[Layout], project: tuple[str, ...]) -> None:
        self._index = index
        self._scan = scan
        self._names = {each.name: agents.adapter_for(each).names() for each in layouts if each.names_file}

        def urgency(change: Change) -> tuple[bool, float]:
            return any(change.layout.suggests(change.path, each) for each in project), change.modified_at

        self._changes = sorted(scan.changes, key=urgency, reverse=True)

    def briefly(self, seconds: float) -> bool:
        """Does what it can in about that time, in this thread. Returns whether that was all."""
        self._begin()
        complete = self._work(self._changes, time.monotonic() + seconds)
        if complete:
            self._finish(large=False)
        return complete

    def completely(self, progress: Callable[[float], None]) -> bool:
        """Does it all. A large job forks, and lowers this process's priority for good."""
        self._begin()
        load = sum(change.size + _FILE_COST for change in self._changes)
        large = load > 2 * _BYTES_A_WORKER
        if large:
            os.nice(10)
        own, *others = _deal(self._changes, min(_cores(), _WORKER_LIMIT, load // _BYTES_A_WORKER) or 1)
        gc.freeze()  # Or collecting would touch, and so copy, every page that the workers share.
        workers = [self._fork(share) for share in others]
        with closing(self._index.connect()) as db:
            self._work(own, committed=lambda: progress(fact(db, "done") / max(fact(db, "total"), 1)))
        for pid, share in zip(workers, others, strict=True):
            if os.waitpid(pid, 0)[1]:  # Doing its share here gets it done, or shows what is wrong.
                self._work(share)
        self._finish(large=large)
        return True

    def _begin(self) -> None:
        with closing(self._index.connect()) as db, (writer := Writer(db)).transaction():
            for path in self._scan.gone:
                writer.remove(path)
            for names in self._scan.renamed:
                writer.rename(names.layout.name, self._names[names.layout.name])
                set_fact(db, names.layout.name, names.stamp)
            set_fact(db, "total", sum(change.size for change in self._changes))
            set_fact(db, "done", 0)

    def _work(
        self,
        changes: list[Change],
        deadline: float = float("inf"),
        committed: Callable[[], None] = lambda: None,
    ) -> bool:
        with closing(self._index.connect()) as db:
            return Indexer(self._index, db, self._names).run(changes, deadline, committed)

    def _finish(self, *, large: bool) -> None:
        with closing(self._index.connect()) as db:
            set_fact(db, "total", 0)
            if fact(db, "residue"):
                Writer(db).scrub()
            elif large:
                Writer(db).compact()
            else:
                Writer(db).tidy()

    def _fork(self, changes: list[Change]) -> int:
        """No connection may be open here: SQLite's locks don't survive a fork."""
        parent = os.getpid()
        if pid := os.fork():
            return pid
        status = 1
        try:
            end_with(parent)
            self._work(changes)
            status = 0
        finally:
            os._exit(status)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _deal(changes: list[Change], count: int) -> list[list[Change]]:
    """Shares of about equal work, each in the order given."""
    shares: list[list[tuple[int, Change]]] = [[] for _ in range(count)]
    loads = [0] * count
    for place, change in sorted(enumerate(changes), key=lambda pair: -pair[1].size):
        lightest = loads.index(min(loads))
        shares[lightest].append((place, change))
        loads[lightest] += change.size + _FILE_COST
    return [[change for _, change in sorted(share)] for share in shares]
