"""Noticing which of very many files changed, with few system calls."""

import math
import os
import time
from collections.abc import Callable, Iterable
from heapq import nlargest

from loom.agents.layout import Entries, entries

# When a file was written, and a hash of all that a write changes. There is one for every transcript on disk.
Stamp = tuple[float, int]

ACTIVE_SECONDS = 3600  # For so long after a change, another is likely.
_BUSY_FOLDERS = 32
_LATEST_FILES = 32
_SWEEP_LIMIT = 1500
_UNSETTLED = -1.0  # In place of a folder's time: it is to be listed again.


def stamp(path: str) -> Stamp | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    # An mtime can be set to any day in the future, and a ctime can't.
    return min(info.st_mtime, info.st_ctime), hash((info.st_ctime_ns, info.st_size, info.st_ino))


class Watch:
    """Each poll looks at the active files and the busiest folders, and at a share of all the others."""

    def __init__(self, folders: Callable[[Entries], Iterable[str]], wanted: Callable[[str], object]) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.latest: list[str] = []  # The files that were written last.
        self._folders = folders
        self._wanted = wanted
        self._changed_at: dict[str, float] = {"": _UNSETTLED}
        self._contents: dict[str, list[str]] = {}
        self._busy = [""]  # No folder has this name or time, so the first poll lists them all.
        self._unswept: list[str] = []

    def poll(self, active: Iterable[str], share: float, *, search: bool = False) -> set[str]:
        """Returns the files that are new, changed or gone. `search` looks in every folder."""
        count = min(math.ceil(share * (len(self.stamps) + len(self._contents))), _SWEEP_LIMIT)
        if len(self._unswept) < count:
            self._unswept = [*self.stamps, *self._contents, *self._unswept]
        swept = [self._unswept.pop() for _ in range(min(count, len(self._unswept)))]
        paths = {*active, *swept}
        folders = [*self._busy, *(path for path in swept if path in self._contents)]
        changed: set[str] = set()
        if search or any(_folder_time(folder) != self._changed_at[folder] for folder in folders):
            changed = self._list()
        for path in paths:
            if path in self.stamps and (new := stamp(path)) and new != self.stamps[path]:
                self.stamps[path] = new
                changed.add(path)
        if changed:
            candidates = {*self.latest, *changed} if changed <= self.stamps.keys() else self.stamps
            self.latest = nlargest(_LATEST_FILES, candidates, key=self.stamps.__getitem__)
        return changed

    def _list(self) -> set[str]:
        previous, self._changed_at = self._changed_at, {}
        leaves = list(self._folders(self._entries))
        parents = list(self._changed_at)
        changed = set()
        for folder in leaves:
            self._changed_at[folder] = changed_at = _folder_time(folder)
            if changed_at != previous.get(folder) or changed_at == _UNSETTLED:
                names = self._entries(folder)
                changed |= self._replace(folder, {f"{folder}/{name}" for name in names if self._wanted(name)})
        for folder in self._contents.keys() - leaves:
            changed |= self._replace(folder, set())
            del self._contents[folder]
        leaves.sort(key=lambda folder: (self._changed_at[folder] > 0, -self._changed_at[folder]))
        self._busy = parents + leaves[:_BUSY_FOLDERS]
        return changed

    def _entries(self, folder: str) -> list[str]:
        changed_at = _folder_time(folder)
        # A second change within one step of the file system's clock would leave the time as it is.
        self._changed_at[folder] = _UNSETTLED if abs(time.time() - changed_at) < 0.05 else changed_at
        try:
            return entries(folder)
        except OSError:
            return []

    def _replace(self, folder: str, paths: set[str]) -> set[str]:
        old = self._contents.get(folder, [])
        gone, new = set(old) - paths, paths.difference(old)
        for path in gone:
            del self.stamps[path]
        self.stamps.update((path, found) for path in new if (found := stamp(path)))
        self._contents[folder] = [path for path in (*old, *new) if path in self.stamps]
        return gone | new


def _folder_time(folder: str) -> float:
    try:
        return os.stat(folder).st_ctime
    except OSError:
        return 0
