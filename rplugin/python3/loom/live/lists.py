"""Task lists that are folders with a file for each task."""

import os
from collections.abc import Iterable
from typing import Any

from loom import jsonl
from loom.agents.adapter import Agent
from loom.agents.layout import entries
from loom.agents.tasks import NUMBERED_FILE, TASK_FILE
from loom.live.watch import ACTIVE_SECONDS, Stamp, Watch, stamp
from loom.model import Checklist, Task

_REWRITE_SECONDS = 0.5


class TaskFolder:
    def __init__(self, agent: Agent[Any], path: str) -> None:
        self.checklist = Checklist()
        self.alias = ""
        self.path = path
        self.name = os.path.basename(path)
        self._agent = agent
        self._files: dict[str, tuple[Stamp, Task | None]] = {}

    def refresh(self, now: float) -> None:
        try:
            names = entries(self.path)
        except OSError:
            return
        self.alias = self._agent.list_alias(self.path, names)
        numbered = sorted(filter(NUMBERED_FILE.fullmatch, names), key=lambda name: int(name[:-5]))
        files = {name: file for name in numbered if (file := self._read(name))}
        if files == self._files or (self._files.keys() - files and self._mid_rewrite(now)):
            return
        self._files = files
        tasks = tuple(task for _, task in files.values() if task)
        updated_at = max((changed[0] for changed, task in files.values() if task), default=0)
        owned = self._agent.owns_list(self.name)
        deletable = tuple(f"{self.path}/{name}" for name, (_, task) in files.items() if task and owned)
        self.checklist = Checklist(tasks, updated_at, deletable)

    def _read(self, name: str) -> tuple[Stamp, Task | None] | None:
        """A half-written file counts as what it was before."""
        path, known = f"{self.path}/{name}", self._files.get(name)
        changed = stamp(path)
        if changed is None:
            return None
        if known and known[0] == changed:
            return known
        record = jsonl.optional_document(path, TASK_FILE)
        if record is None:
            return known
        task = record.task(name[:-5])
        return changed, None if record.hidden or (record.id is None and not task.subject) else task

    def _mid_rewrite(self, now: float) -> bool:
        changed = stamp(self.path) if self._agent.layout.rewrites_lists else None
        return changed is not None and abs(now - changed[0]) < _REWRITE_SECONDS


class TaskLists:
    """One agent's folders: those that changed within the stale window, and those of open sessions."""

    def __init__(self, agent: Agent[Any]) -> None:
        self._agent = agent
        self._root = f"{agent.root}/{agent.layout.lists_folder}"
        self._watch = Watch(lambda _: [self._root] if agent.layout.lists_folder else [], bool)
        self._folders: dict[str, TaskFolder] = {}
        self._horizon = float("inf")

    def poll(self, now: float, horizon: float, share: float, open_ids: Iterable[str]) -> None:
        # A task file that is written in place leaves its folder's time as it is, so these are always read.
        active = {f"{self._root}/{name}" for id in open_ids for name in self._agent.list_names(id)}
        # An empty or shared list has no open session to say that it may fill at any moment.
        changed = self._watch.poll([*active, *self._watch.latest], share)
        active.update(path for path in self._watch.latest if now - self._changed_at(path) < ACTIVE_SECONDS)
        candidates = self._watch.stamps if horizon < self._horizon else changed
        self._horizon = horizon
        self._refresh(active | {path for path in candidates if self._changed_at(path) >= horizon}, now)
        aliases = [folder.alias for path in active if (folder := self._folders.get(path)) and folder.alias]
        shared = {f"{self._root}/{alias}" for alias in aliases} - active
        self._refresh(shared, now)
        active |= shared
        self._folders = {
            path: folder
            for path, folder in self._folders.items()
            if path in self._watch.stamps and (path in active or self._may_show(folder))
        }

    def checklists(self) -> dict[str, Checklist]:
        """By the folder's name. Finished ones are there only while they are active."""
        return {folder.name: folder.checklist for folder in self._folders.values() if folder.checklist.tasks}

    def name_for(self, id: str) -> str:
        """The list that a session uses; empty if it has none."""
        for name in self._agent.list_names(id):
            folder = self._folders.get(f"{self._root}/{name}")
            if folder and (folder.alias or folder.checklist.tasks):
                return folder.alias or name
        return ""

    def _refresh(self, paths: set[str], now: float) -> None:
        for path in paths:
            if path in self._watch.stamps:
                if path not in self._folders:
                    self._folders[path] = TaskFolder(self._agent, path)
                self._folders[path].refresh(now)

    def _changed_at(self, path: str) -> float:
        changed, folder = self._watch.stamps.get(path), self._folders.get(path)
        return max(changed[0] if changed else 0, folder.checklist.updated_at if folder else 0)

    def _may_show(self, folder: TaskFolder) -> bool:
        wanted = bool(folder.alias) or folder.checklist.unfinished
        return wanted and self._changed_at(folder.path) >= self._horizon
