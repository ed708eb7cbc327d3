"""What `:checkhealth loom` needs Python for. It only looks: it starts no agent, and builds no index."""

import os
import platform
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import metadata
from typing import Any, Literal, NamedTuple

import msgspec

from loom import agents, jsonl
from loom.agents.adapter import Agent
from loom.agents.layout import noting
from loom.agents.tasks import NUMBERED_FILE, TASK_FILE
from loom.errors import LoomError, cause
from loom.history import index
from loom.history.history import History
from loom.history.scan import Scan
from loom.install import load_everything
from loom.model import Command
from loom.options import Options
from loom.paths import Paths
from loom.store import Store


class Finding(NamedTuple):
    level: Literal["ok", "info", "warn", "error"]
    text: str
    advice: str | None = None


class _Request(msgspec.Struct):
    cwd: str
    options: Options


def serve() -> None:
    load_everything()
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=_Request)
    sections = _Examination(Paths(os.environ), request.options, request.cwd).sections()
    # A file's name can hold bytes that are no text, and line breaks.
    printable = [
        (title, [(level, _printable(text), advice) for level, text, advice in findings])
        for title, findings in sections
    ]
    sys.stdout.buffer.write(msgspec.json.encode(printable))


class _Examination:
    def __init__(self, paths: Paths, options: Options, cwd: str) -> None:
        self._paths = paths
        self._options = options
        self._cwd = cwd
        self._agents = agents.adapters(paths).values()
        self._skipped: dict[str, str] = {}  # Each section adds the files that it could not use, and why.
        self._entries = noting(self._skipped)

    def sections(self) -> Iterator[tuple[str, list[Finding]]]:
        yield "Packages", list(_packages())
        for agent in self._agents:
            yield agent.product, list(self._agent(agent))
        yield "Index", list(self._index())
        yield "Your data", list(self._user_data())
        skipped = [
            Finding("warn", f"{self._paths.shorten(path)}: {why.removesuffix(f': {path}')}")
            for path, why in sorted(self._skipped.items())
        ]
        yield "Skipped files", skipped or [Finding("ok", "none")]

    def _agent(self, agent: Agent[Any]) -> Iterator[Finding]:
        launched = self._options.agents.get(agent.name)
        program = launched and shutil.which(os.path.expanduser(launched.cmd[0]))
        root, used = self._paths.shorten(agent.root), os.path.exists(agent.root)
        if program:
            yield Finding("ok", f"command: {self._paths.shorten(program)}")
        elif launched and used:
            advice = f"To resume its sessions, install it or set agents.{agent.name}.cmd"
            yield Finding("warn", f"command not found: {launched.cmd[0]}", advice)
        elif launched:
            yield Finding("info", f"command not found: {launched.cmd[0]}")
        yield Finding("ok", f"{root}: {self._contents(agent)}") if used else Finding("info", f"no {root}")
        if launched and (program or used):
            yield self._task_tools(agent, launched.cmd)
            days = agent.retention_days()
            kept = "loom keeps a copy" if self._options.keep == "all" else "keep those that you need"
            fate = f"deletes transcripts after {days:g} days; {kept}" if days else "never deletes transcripts"
            yield Finding("info", fate)

    def _contents(self, agent: Agent[Any]) -> str:
        counts = []
        if agent.layout.transcript_folders:
            transcripts = [path for path, _ in agent.layout.transcripts(self._entries)]
            counts.append(_count(len(transcripts), "transcript"))
            for path in transcripts:
                self._try_transcript(path)
        if agent.layout.lists_folder:
            folder = f"{agent.root}/{agent.layout.lists_folder}"
            lists = self._entries(folder)
            counts.append(_count(len(lists), "task list"))
            for name in lists:
                for file in filter(NUMBERED_FILE.fullmatch, self._entries(f"{folder}/{name}")):
                    self._try_task(f"{folder}/{name}/{file}")
        return ", ".join(counts)

    def _task_tools(self, agent: Agent[Any], cmd: list[str]) -> Finding:
        setting = agent.task_tools(self._cwd, cmd, self._paths)
        if setting:
            return Finding("ok", "task lists are on")
        if setting is False:
            state = "switched off in your settings"
        elif self._options.task_tools and agent.enable_task_tools() != Command():
            state = "on only when loom starts it"
        else:
            state = "off"
        return Finding("info", f"task lists are {state}; to have them always on,", agent.task_tools_advice)

    def _index(self) -> Iterator[Finding]:
        cache = History(self._paths).index
        if not cache.inode():
            yield Finding("info", "not built yet; :LoomSessions builds it")
            return
        yield Finding("info", self._paths.shorten(cache.path))
        try:
            with cache.explained(), closing(cache.connect()) as db:
                yield from self._indexed(db)
        except index.DamagedIndexError as error:
            yield Finding("warn", str(error), ":LoomSessions rebuilds it")
        except LoomError as error:
            yield Finding("error", str(error), "Make room on the disk, or mend the folder's permissions")

    def _indexed(self, db: sqlite3.Connection) -> Iterator[Finding]:
        if db.execute("PRAGMA user_version").fetchone() != (index.VERSION,):
            yield Finding("info", "made by another version of loom; :LoomSessions rebuilds it")
            return
        rows = db.execute("SELECT path, skipped, error FROM files").fetchall()
        scan = Scan(db, [agent.layout for agent in self._agents], self._paths)
        self._skipped |= scan.unlisted
        for path, skipped, error in rows:
            if (skipped or error) and path not in scan.gone:
                self._skipped[path] = error or f"{_count(skipped, 'record')} damaged or too large"
        (size,) = db.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        indexed = _count(sum(not error for _, _, error in rows), "transcript")
        yield Finding("ok", f"{indexed} indexed, in {size / 1e6:.1f} MB")
        if unread := [change for change in scan.changes if change.path not in self._skipped]:
            yield Finding("info", f"{len(unread)} new or changed since; :LoomSessions reads them")

    def _user_data(self) -> Iterator[Finding]:
        store, path = Store(self._paths.store), self._paths.shorten(self._paths.store)
        try:
            counts = f"{_count(len(store.pins()), 'pin')}, {_count(len(store.dismissals()), 'dismissal')}"
            yield Finding("ok", f"{path}: {counts}")
        except LoomError as error:
            yield Finding("error", str(error), f"To start without them, move {path} away")
        kept = sum(len(agent.layout.kept_ids(self._paths, self._entries)) for agent in self._agents)
        yield Finding("ok", f"{self._paths.shorten(self._paths.kept)}: {_count(kept, 'kept session')}")

    def _try_transcript(self, path: str) -> None:
        try:
            jsonl.open_regular(path).close()
        except OSError as error:
            self._skipped[path] = cause(error)

    def _try_task(self, path: str) -> None:
        try:
            if jsonl.document(path, TASK_FILE) is None:
                self._skipped[path] = "damaged, or half written"
        except OSError as error:
            self._skipped[path] = cause(error)


def _packages() -> Iterator[Finding]:
    versions = (f"{name} {metadata.version(name)}" for name in ("pynvim", "msgspec", "psutil"))
    yield Finding("ok", ", ".join((f"Python {platform.python_version()}", *versions)))
    with closing(sqlite3.connect(":memory:")) as db:
        if ("ENABLE_FTS5",) in db.execute("PRAGMA compile_options"):
            yield Finding("ok", f"SQLite {sqlite3.sqlite_version}, with FTS5")
        else:
            advice = "Searching needs it: set the python option to another Python"
            yield Finding("error", f"SQLite {sqlite3.sqlite_version} lacks FTS5", advice)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)
