"""Gemini CLI."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct, field
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.adapter import Agent, Move, files_under
from loom.agents.gemini.transcript import RECORD, GeminiTranscript
from loom.agents.tasks import TASK_FILE, numbered
from loom.agents.transcript import Message, directory
from loom.model import Checklist, Command, Presence, Task
from loom.paths import Paths

_TITLES = {
    "✋": Presence("waiting", "needs approval"),
    "✦": Presence("working"),
    "⏲": Presence("working"),
    "◇": Presence("idle"),
}
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}
_STRING_OR_COMMENT = re.compile(rb'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class _Projects(Struct):
    projects: dict[str, str]


class _Retention(Struct, rename="camel"):
    enabled: bool = True
    max_age: str = "30d"
    min_retention: str = "1d"


class _General(Struct, rename="camel"):
    session_retention: _Retention = field(default_factory=_Retention)


class _Experimental(Struct, rename="camel"):
    task_tracker: bool | None = None


class _Settings(Struct):
    general: _General = field(default_factory=_General)
    experimental: _Experimental = field(default_factory=_Experimental)


class Gemini(Agent[GeminiTranscript]):
    transcript_type = GeminiTranscript
    records = RECORD
    child_variables = ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH")
    task_tools_advice = 'add "experimental": {"taskTracker": true} to settings.json'

    def blank(self, path: str) -> GeminiTranscript:
        transcript = super().blank(path)
        transcript.cwd = self._directory(_project(transcript))
        transcript.origin = "unresumable"  # Until a header gives its id.
        return transcript

    def read(self, transcript: GeminiTranscript) -> Iterator[list[Message]]:
        if not transcript.path.endswith(".json"):
            yield from super().read(transcript)
            return
        said: list[Message] = []
        if document := jsonl.document(transcript.path, self.records):
            transcript.absorb([document], said)
        else:
            transcript.cursor.skipped += 1
        yield said

    def checklist(self, transcript: GeminiTranscript) -> Checklist:
        last = next((step for step in reversed(transcript.steps.values()) if step.todos is not None), None)
        tasks = _tracked(transcript) or (numbered(last.todos or []) if last else ())
        return Checklist(tasks, last.todos_at if last else transcript.updated_at) if tasks else Checklist()

    def activity(self, transcript: GeminiTranscript) -> str:
        for step in reversed(transcript.steps.values()):
            if step.ends_turn:
                break
            if step.activity:
                return step.activity if step.called_at else transcript.topic or step.activity
        return transcript.topic

    def title_presence(self, title: str) -> Presence | None:
        return _TITLES.get(title[:1]) if title[1:2] == " " else None

    def new(self) -> Command:
        id = str(uuid.uuid4())
        return Command(("--session-id", id), id=id)

    def resume(self, transcript: GeminiTranscript, cwd: str, *, duplicated: bool) -> Command:
        if os.path.realpath(cwd) != os.path.realpath(transcript.cwd):
            return self.fork(transcript, Move(transcript.cwd, cwd, cwd))  # It resumes only in its project.
        return Command(("--resume", transcript.id), id=transcript.id)

    def fork(self, transcript: GeminiTranscript, move: Move) -> Command:
        return Command(("--session-file", transcript.path))

    def same_model(self, transcript: GeminiTranscript, cmd: list[str]) -> Command:
        # The CLI forgets the model. A later one may be the pick of its router, and is left to that.
        chosen = any(word in ("-m", "--model") or word.startswith("--model=") for word in cmd)
        return Command(
            ("-m", transcript.model) if transcript.model.startswith("gemini-2") and not chosen else ()
        )

    def task_tools(self, cwd: str, cmd: list[str], paths: Paths) -> bool | None:
        return self._settings().experimental.task_tracker

    def retention_days(self) -> float | None:
        retention = self._settings().general.session_retention
        days = _days(retention.max_age)
        return days if retention.enabled and days and days >= _days(retention.min_retention) else None

    def expiry_base(self, modified_at: float, updated_at: float) -> float:
        return updated_at

    def belongings(self, transcript: GeminiTranscript) -> list[str]:
        marker = f"{_project(transcript)}/.project_root"
        return [*filter(os.path.isfile, [marker]), *files_under(f"{_project(transcript)}/{transcript.id}")]

    def _directory(self, project: str) -> str:
        with suppress(OSError), jsonl.open_regular(f"{project}/.project_root") as file:
            if marked := directory(file.read(4096).decode("utf-8-sig", "replace").strip("\r\n")):
                return marked
        from hashlib import sha256  # OpenSSL is heavy, and only old projects need it.

        known = jsonl.optional_document(f"{self.root}/projects.json", Decoder(_Projects))
        for path, slug in known.projects.items() if known else ():
            if os.path.basename(project) in (slug, sha256(path.encode()).hexdigest()):
                return directory(path)
        return ""

    def _settings(self) -> _Settings:
        with suppress(OSError), jsonl.open_regular(f"{self.root}/settings.json") as file:
            return (
                jsonl.parse(_STRING_OR_COMMENT.sub(rb"\1", file.readall()), Decoder(_Settings)) or _Settings()
            )
        return _Settings()


ADAPTER = Gemini


def _project(transcript: GeminiTranscript) -> str:
    return os.path.dirname(os.path.dirname(transcript.path))


def _tracked(transcript: GeminiTranscript) -> tuple[Task, ...]:
    """The tracker's tasks. Its files have the descriptions and dependencies that the transcript lacks."""
    records = {}
    with suppress(OSError):
        for path in sorted(files_under(f"{_project(transcript)}/{transcript.id}/tracker")):
            if path.endswith(".json") and (record := jsonl.optional_document(path, TASK_FILE)):
                records[str(record.id)] = record
    return tuple(records[id].task(id) for id in transcript.tracker_ids | records if id in records)


def _days(period: str) -> float:
    match = re.fullmatch(r"([0-9]{1,9})([hdwm])", period)
    return int(match[1]) * _DAYS[match[2]] if match else 0
