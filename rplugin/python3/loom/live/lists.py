"""Task lists that are folders with a file for each task."""

import os
from collections.abc import Iterable
from heapq import nlargest
from typing import Any

from loom import jsonl
from loom.agents.adapter import Agent
from loom.agents.layout import entries
from loom.agents.tasks import NUMBERED_FILE, TASK_FILE
from loom.live.watch import Stamp, Watch, stamp
from loom.model import Checklist, Task

_ACTIVE_SECONDS = 3600
_LATEST_FOLDERS = 24
_REWRITE_SECONDS = 0.5


class TaskFolder:
    def __init__(self, agent: Agent[Any], path: str) -> None:
        self.checklist = Checklist()
        self.alias = ""
        self.path = path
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
        owned = self._agent.owns_list(os.path.basename(self.path))
        deletable = tuple(f"{self.path}/{name}" for name, (_, task) in files.items() if task and owned)
        self.checklist = Checklist(tasks, updated_at, deletable)

    def _read(self, name: str) -> tuple[Stamp, Task | None] | None:
        """A half-written file counts as what it was before."""
        path, known = f"{self.path}/{name}", self._files.get(name)
        changed = stamp(path)
        if changed is None or (known and known[0] == changed):
            return known if changed else None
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
        self._latest: list[str] = []
        self._horizon = float("inf")

    def poll(self, now: float, horizon: float, share: float, open_ids: Iterable[str]) -> None:
        due = {
            f"{self._root}/{name}"
            for id in open_ids
            for name in (*self._agent.list_names(id), self.name_for(id))
        }
        due.update(folder.path for folder in self._folders.values() if self._active(folder, now))
        changed = self._watch.poll([*due, *self._latest], share)
        stamps = self._watch.stamps
        if changed:  # An empty or shared list has no open session to say that it may fill at any moment.
            self._latest = nlargest(_LATEST_FOLDERS, stamps, key=stamps.__getitem__)
        if horizon < self._horizon:
            changed.update(stamps)
        self._horizon = horizon
        for path in due | changed:
            name = os.path.basename(path)
            if path not in stamps:
                self._folders.pop(name, None)
            elif path in due or stamps[path][0] >= horizon:
                folder = self._folders.setdefault(name, TaskFolder(self._agent, path))
                folder.refresh(now)
                if not (folder.checklist.unfinished or folder.alias or self._active(folder, now)):
                    del self._folders[name]

    def unfinished(self) -> dict[str, Checklist]:
        return {
            name: folder.checklist for name, folder in self._folders.items() if folder.checklist.unfinished
        }

    def name_for(self, id: str) -> str:
        """The list that a session uses; empty if it has none."""
        for name in self._agent.list_names(id):
            if (folder := self._folders.get(name)) and (folder.alias or folder.checklist.tasks):
                return folder.alias or name
        return ""

    def _active(self, folder: TaskFolder, now: float) -> bool:
        changed = self._watch.stamps.get(folder.path)
        return changed is not None and now - changed[0] < (_ACTIVE_SECONDS if folder.checklist.tasks else 5)
