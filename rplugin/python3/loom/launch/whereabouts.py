"""Reaching an agent that runs outside this editor."""

import subprocess
from collections.abc import Mapping

from loom.processes import Processes


class Whereabouts:
    def __init__(self, pid: int, processes: Processes, env: Mapping[str, str]) -> None:
        self._pid = pid
        self._processes = processes
        self._env = env
        panes = self._tmux("list-panes", "-a", "-F", "#{pane_pid} #{pane_id} #S:#I.#P") if pid else None
        by_pid = {int(row[0]): row[1:] for row in (line.split(" ", 2) for line in (panes or "").splitlines())}
        self._pane = next((by_pid[each] for each in processes.lineage(pid) if each in by_pid), None)

    def describe(self) -> str:
        if self._pane:
            return f"in tmux pane {self._pane[1]}"
        if not self._pid:
            return "outside this editor"
        tty = self._processes.tty(self._pid)
        return f"on {tty} (pid {self._pid})" if tty else f"as pid {self._pid}"

    def go(self) -> bool:
        """Switches to the agent's tmux pane, if it has one and this editor is in tmux too."""
        if not (self._pane and self._env.get("TMUX")):
            return False
        target = "-t", self._pane[0]
        selected = self._tmux("select-window", *target, ";", "select-pane", *target) is not None
        self._tmux("switch-client", *target)
        return selected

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
