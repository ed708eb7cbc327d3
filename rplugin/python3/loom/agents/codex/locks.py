"""Codex's writer locks, which show the threads that are open. They are observed, and never taken."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from loom.model import Presence

if TYPE_CHECKING:
    from loom.processes import Processes

# Reading the kernel's lock table can sleep for milliseconds, so fast ticks do it only on a sign of change.
_TRUSTED_SECONDS = 0.5


class Locks:
    def __init__(self, folder: str, is_daemon: Callable[[list[str]], bool]) -> None:
        self._is_daemon = is_daemon
        self._folder = folder
        self._names: list[str] = []
        self._held: dict[str, Presence] | None = None
        self._read_at = -_TRUSTED_SECONDS

    def presences(self, processes: Processes, *, fresh: bool) -> dict[str, Presence] | None:
        try:
            names = [name for name in os.listdir(self._folder) if name.endswith(".lock") and name[0] != "."]
        except OSError:
            return None
        now = time.monotonic()
        died = not all(processes.lives(presence.pid) for presence in (self._held or {}).values())
        if fresh or died or names != self._names or now - self._read_at >= _TRUSTED_SECONDS:
            self._names, self._read_at = names, now
            self._held = self._read(processes) if names else {}
        return self._held

    def _read(self, processes: Processes) -> dict[str, Presence] | None:
        holders = processes.lock_holders([f"{self._folder}/{name}" for name in self._names])
        if holders is None:
            return None
        arguments = {pid: processes.arguments(pid) for pid in set(holders.values())}
        return {
            os.path.basename(path).removesuffix(".lock"): Presence(
                since=_taken_at(path, arguments[pid]), pid=pid, daemon=self._is_daemon(arguments[pid])
            )
            for path, pid in holders.items()
        }


def _taken_at(path: str, holder: list[str]) -> float:
    """Codex makes the file anew when it loads a thread. Of any other holder, its time tells nothing."""
    try:
        return os.stat(path).st_mtime if holder and os.path.basename(holder[0]).startswith("codex") else 0
    except OSError:
        return 0
