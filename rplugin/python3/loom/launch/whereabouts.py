"""Reaching an agent that runs outside this editor."""

import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from loom.processes import Processes


class _Pane(NamedTuple):
    id: str
    name: str


class Whereabouts:
    def __init__(self, pid: int, processes: Processes, env: Mapping[str, str]) -> None:
        self._pid = pid
        self._processes = processes
        self._env = env
        self._pane = self._find_pane() if pid else None

    def describe(self) -> str:
        if self._pane:
            return f"in tmux pane {self._pane.name}"
        if not self._pid:
            return "outside this editor"
        tty = self._processes.tty(self._pid)
        return f"on {tty} (pid {self._pid})" if tty else f"as pid {self._pid}"

    def go(self) -> bool:
        """Switches to the agent's tmux pane, if it has one and this editor is in tmux too."""
        if not (self._pane and self._env.get("TMUX")):
            return False
        target = "-t", self._pane.id
        selected = self._tmux("select-window", *target, ";", "select-pane", *target) is not None
        self._tmux("switch-client", *target)  # The pane may be another session's.
        return selected

    def _find_pane(self) -> _Pane | None:
        """The editor's own pane doesn't count: going there would show nothing."""
        listing = self._tmux("list-panes", "-a", "-F", "#{pane_pid} #{pane_id} #S:#I.#P") or ""
        rows = (line.split(" ", 2) for line in listing.splitlines())
        panes = {int(pid): _Pane(id, name) for pid, id, name in rows if id != self._env.get("TMUX_PANE")}
        return next((panes[pid] for pid in self._processes.lineage(self._pid) if pid in panes), None)

    def _tmux(self, *args: str) -> str | None:
        try:
            return subprocess.check_output(
                ["tmux", *args],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=self._env,
                timeout=3,
                errors="replace",
            )
        except (OSError, subprocess.SubprocessError):
            return None
