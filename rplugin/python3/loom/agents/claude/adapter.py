"""Claude Code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.adapter import Agent, Move, files_under
from loom.agents.claude.layout import project_name
from loom.agents.claude.registry import Registry
from loom.agents.claude.transcript import ClaudeTranscript, Record
from loom.agents.layout import Layout, entries
from loom.agents.tasks import NUMBERED_FILE, listed
from loom.agents.transcript import Message, headline
from loom.model import Checklist, Command, Presence
from loom.paths import Paths

if TYPE_CHECKING:
    from loom.processes import Processes

_TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MANAGED_SETTINGS = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)


class _Settings(Struct, rename="camel"):
    cleanup_period_days: float | None = None
    env: dict[str, Any] = {}


_SETTINGS = Decoder(_Settings)


class Claude(Agent[ClaudeTranscript]):
    transcript_type = ClaudeTranscript
    records = Decoder(Record)
    child_variables = (
        "AI_AGENT",
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_PID",
    )
    task_tools_advice = f'add "env": {{"{_TASK_TOOLS}": "1"}} to settings.json'
    tracks_processes = True

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._registry = Registry(f"{self.root}/sessions")

    def read(self, transcript: ClaudeTranscript) -> Iterator[list[Message]]:
        if not transcript.name:
            named = jsonl.optional_document(f"{_side_folder(transcript)}/custom-title.json", self.records)
            transcript.name = headline(named.custom_title or "") if named else ""
        return super().read(transcript)

    def checklist(self, transcript: ClaudeTranscript) -> Checklist:
        return Checklist(listed(transcript.todos), transcript.todos_at)

    def activity(self, transcript: ClaudeTranscript) -> str:
        return transcript.activity

    def list_names(self, id: str) -> tuple[str, ...]:
        return id, f"session-{id[:8]}"  # The second is a team's.

    def list_alias(self, folder: str, names: list[str]) -> str:
        if ".session-list" not in names:
            return ""
        try:
            with jsonl.open_regular(f"{folder}/.session-list") as file:
                name = file.read(255).decode(errors="replace").strip()
        except OSError:
            return ""
        return name if re.fullmatch(r"[\w-]+", name) else ""

    def owns_list(self, name: str) -> bool:
        return bool(_UUID.fullmatch(name))

    def presences(self, processes: Processes, *, fresh: bool) -> dict[str, Presence] | None:
        return self._registry.presences(processes)

    def resume(self, transcript: ClaudeTranscript, cwd: str, *, duplicated: bool) -> Command:
        # Given an id that exists twice, the CLI takes the nearer copy, however old, or finds none.
        return Command(("--resume", transcript.path if duplicated else transcript.id), id=transcript.id)

    def fork(self, transcript: ClaudeTranscript, move: Move) -> Command:
        from loom.agents.claude.fork import copy_session  # No window should wait for its imports.

        project = f"{self.root}/projects/{project_name(os.path.realpath(move.cwd))}"
        id = copy_session(transcript, self._task_files(transcript.id), move, project, f"{self.root}/tasks")
        return Command(("--resume", id), id=id)

    def task_tools(self, cwd: str, cmd: list[str], paths: Paths) -> bool | None:
        project = (f"{cwd}/.claude/settings.local.json", f"{cwd}/.claude/settings.json")
        for env in [*(settings.env for settings in self._settings(*project)), paths.env]:
            if _TASK_TOOLS in env:
                return str(env[_TASK_TOOLS]).lower() in ("1", "true", "yes", "on")
        return None

    def enable_task_tools(self) -> Command:
        return Command(env={_TASK_TOOLS: "1"})

    def retention_days(self) -> float | None:
        return next((each.cleanup_period_days for each in self._settings() if each.cleanup_period_days), 30)

    def belongings(self, transcript: ClaudeTranscript) -> list[str]:
        pointers = [f"{self.root}/tasks/{name}/.session-list" for name in self.list_names(transcript.id)]
        tasks = [*filter(os.path.isfile, pointers), *self._task_files(transcript.id)]
        return [*files_under(_side_folder(transcript)), *tasks]

    def _task_files(self, id: str) -> list[str]:
        for name in self.list_names(id):
            own = f"{self.root}/tasks/{name}"
            folder = f"{self.root}/tasks/{self.list_alias(own, entries(own)) or name}"
            names = [
                each for each in entries(folder) if NUMBERED_FILE.fullmatch(each) or each == ".highwatermark"
            ]
            if names:
                return list(filter(os.path.isfile, (f"{folder}/{each}" for each in names)))
        return []

    def _settings(self, *project: str) -> list[_Settings]:
        """The settings that there are, strongest first."""
        paths = (*_MANAGED_SETTINGS, *project, f"{self.root}/settings.json")
        return [settings for path in paths if (settings := jsonl.optional_document(path, _SETTINGS))]


ADAPTER = Claude


def _side_folder(transcript: ClaudeTranscript) -> str:
    return transcript.path.removesuffix(".jsonl")
