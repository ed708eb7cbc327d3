"""The meaning of the records in a Gemini CLI session: a log of changes to a list of messages."""

import re
import zlib
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.tasks import TaskRecord
from loom.agents.transcript import Message, Timestamp, Transcript, doing, headline, token_count

_INJECTED = ("<session_context>", "<hook_context>", "<state_snapshot>")
_COMMAND = re.compile(r"[/?][\w:-]*(\s|$)")  # But not a prompt that starts with a path.
_TRACKED = re.compile(r"\s*(?:task|epic|bug): (.*) \(([0-9a-f]{6})\)", re.DOTALL)
_EDITORS = ("replace", "write_file")
_VERBS = {
    **dict.fromkeys(_EDITORS, "Editing"),
    **dict.fromkeys(("glob", "grep_search", "search_file_content", "google_web_search"), "Searching for"),
    "run_shell_command": "Running",
    "read_file": "Reading",
    "write_todos": "Planning",
}
_STEPS_KEPT = 1000


class _Part(Struct, gc=False, rename="camel"):
    text: str | None = None
    thought: Any = None
    function_response: Raw = Raw()


class _Arguments(Struct, gc=False):
    """Any tool's arguments, so no field has a fixed type."""

    command: Any = None
    file_path: Any = None
    pattern: Any = None
    query: Any = None
    title: Any = None
    strategic_intent: Any = None
    todos: Raw = Raw()


class _Call(Struct, gc=False, rename="camel"):
    name: str = ""
    status: str = ""
    timestamp: Timestamp | None = None
    args: _Arguments | None = None
    result_display: Raw = Raw()


class _Tokens(Struct, gc=False):
    total: object = None


class _Patch(Struct, gc=False, rename="camel"):
    updates: "list[Record]" = []
    remove_ids: list[str] = []
    order_ids: list[str] = []


class Record(Struct, gc=False, rename="camel"):
    """A message, a header, or a change to either."""

    id: str | None = None
    type: str = ""
    timestamp: Timestamp | None = None
    content: str | _Part | list[str | _Part] | None = None
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[_Call] | None = None
    session_id: str | None = None
    kind: str | None = None
    summary: str | None = None
    messages: list[Raw] | None = None  # Decoded one by one, so that damage costs only one.
    changes: "Record | None" = field(default=None, name="$set")
    rewind_to: str | None = field(default=None, name="$rewindTo")
    patch: _Patch | None = field(default=None, name="$patch")


class _Step(Struct, gc=False, array_like=True):
    """What the replay needs to remember of a message."""

    ends_turn: bool | None = None  # None: it says nothing about the turn.
    said: int = 0  # A checksum of its text.
    activity: str = ""
    called_at: float = 0
    todos: list[TaskRecord] | None = None
    todos_at: float = 0


class _Display(Struct, gc=False):
    todos: list[TaskRecord]


RECORD = Decoder(Record)
_DISPLAY = Decoder(_Display)
_TODOS = Decoder(list[TaskRecord])


class GeminiTranscript(Transcript, kw_only=True):
    steps: dict[str, _Step] = {}
    topic: str = ""
    tracker_ids: dict[str, None] = {}  # In the order of their making, which the task files don't tell.

    def absorb(self, records: list[Record], said: list[Message]) -> None:
        for record in records:
            if record.id and record.type:
                self._message(record.id, record, said)
            elif record.rewind_to is not None:
                while self.steps and self.steps.popitem()[0] != record.rewind_to:
                    pass
            elif record.patch:
                self._patch(record.patch)
            else:
                self._header(record.changes or record, said)
        last = next((step for step in reversed(self.steps.values()) if step.ends_turn is not None), None)
        self.turn_open = bool(last and not last.ends_turn)
        self.called_at = last.called_at if last else 0

    def skip_ahead(self) -> None:
        super().skip_ahead()
        self.steps.clear()

    def _header(self, header: Record, said: list[Message]) -> None:
        if header.session_id and re.fullmatch(r"\w[\w-]*", header.session_id):
            self.id = header.session_id
            self.origin = "subagent" if header.kind == "subagent" else ""
        if header.summary:
            self.summary = headline(header.summary)
        if header.messages is not None:
            decoded = [jsonl.parse(message, RECORD) for message in header.messages]
            self.cursor.skipped += decoded.count(None)
            messages = {message.id: message for message in decoded if message and message.id}
            self.steps = {id: self.steps.get(id) or _Step() for id in messages}
            for id, message in messages.items():
                self._message(id, message, said)

    def _patch(self, patch: _Patch) -> None:
        for update in patch.updates:
            if update.tool_calls and (step := self.steps.get(update.id or "")):
                self._calls(update.tool_calls, step, self.updated_at)
        for id in patch.remove_ids:
            self.steps.pop(id, None)
        for id in patch.order_ids:
            if id in self.steps:
                self.steps[id] = self.steps.pop(id)

    def _message(self, id: str, message: Record, said: list[Message]) -> None:
        parts = message.content if isinstance(message.content, list) else [message.content or ""]
        texts = [part if isinstance(part, str) else None if part.thought else part.text for part in parts]
        text = "\n".join(each for each in texts if each and not each.lstrip().startswith(_INJECTED))
        at = message.timestamp.timestamp() if message.timestamp else self.updated_at
        step = _Step(said=zlib.crc32(text.encode()))
        new = bool(text) and (id not in self.steps or self.steps[id].said != step.said)
        match message.type:
            case "user" if any(not isinstance(part, str) and part.function_response for part in parts):
                step.ends_turn = False
            case "user" if text and not _COMMAND.match(text):
                step.ends_turn = False
                if new:
                    self.hear(text, at, said)
                    self.topic = ""
            case "gemini":
                self._reply(message, step, at)
                if new:
                    said.append((False, text))
            case "error":
                step.ends_turn = True
            case "info" if text == "Request cancelled.":
                step.ends_turn = True
        if step.ends_turn is not None or message.type == "info":
            self.updated_at = max(self.updated_at, at)
        self._remember(id, step)

    def _reply(self, message: Record, step: _Step, at: float) -> None:
        self.spoken = True
        self.model = message.model or self.model
        self.context_tokens = token_count(message.tokens.total) if message.tokens else self.context_tokens
        step.ends_turn = True
        if message.tool_calls:
            self._calls(message.tool_calls, step, at)
        elif message.model:
            self.answered_at = at

    def _calls(self, calls: list[_Call], step: _Step, at: float) -> None:
        step.ends_turn = all(call.status == "cancelled" for call in calls)
        step.called_at = 0
        for call in calls:
            args = call.args or _Arguments()
            called_at = call.timestamp.timestamp() if call.timestamp else at
            if call.status == "success":
                self._success(call, args, step, called_at)
            if not step.called_at and call.name != "update_topic":
                subject = args.command or args.file_path or args.pattern or args.query
                verb = "Planning" if call.name.startswith("tracker_") else _VERBS.get(call.name)
                step.activity = doing(verb, subject) if verb else doing("Using", call.name)
                step.called_at = 0 if call.status in ("success", "error", "cancelled") else called_at

    def _success(self, call: _Call, args: _Arguments, step: _Step, at: float) -> None:
        if call.name in _EDITORS and isinstance(args.file_path, str):
            self.edit(args.file_path)
        elif call.name == "update_topic":
            self.topic = doing("", args.title or args.strategic_intent).strip()
        elif call.name == "write_todos":
            step.todos, step.todos_at = jsonl.parse(args.todos, _TODOS), at
        elif call.name.startswith("tracker_") and (display := jsonl.parse(call.result_display, _DISPLAY)):
            step.todos, step.todos_at = display.todos, at
            for todo in display.todos:
                if tracked := _TRACKED.fullmatch(todo.description or ""):
                    todo.description = tracked[1]
                    self.tracker_ids[tracked[2]] = None

    def _remember(self, id: str, step: _Step) -> None:
        """Keeps the newest steps, and the last list before them, so that memory stays bounded."""
        self.steps[id] = step
        if len(self.steps) > 2 * _STEPS_KEPT:
            steps = list(self.steps.items())
            listed = [pair for pair in steps[:-_STEPS_KEPT] if pair[1].todos is not None]
            self.steps = dict(listed[-1:] + steps[-_STEPS_KEPT:])
