"""The meaning of the records in a Codex rollout."""

import zlib
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.codex.calls import Call
from loom.agents.transcript import (
    CALLS_KEPT,
    Message,
    Timestamp,
    Transcript,
    directory,
    headline,
    token_count,
)

_INJECTED = ("<user_instructions>", "<environment_context>", "# AGENTS.md instructions")
_ACCEPTED = (
    "Plan updated",
    "Script completed",
    "Script running",
    "Success.",
    "Exit code: 0",
    '{"output":"Success',
)
_PLANS_KEPT = 8


class _Part(Struct, gc=False):
    text: str | None = None


class _Git(Struct, gc=False):
    branch: str | None = None


class HistoryBase(Struct, gc=False):
    thread_id: str  # A rollout's id, whatever the name says.
    end_ordinal_exclusive: int


class _Settings(Struct, gc=False):
    model: str | None = None
    cwd: str | None = None


class _Item(Struct, gc=False):
    type: str = ""
    phase: str | None = None
    status: Any = None
    content: Raw = Raw()
    changes: dict[str, Raw] | None = None


class _Tokens(Struct, gc=False):
    total_tokens: int = 0


class _Usage(Struct, gc=False):
    last_token_usage: _Tokens | None = None


class _Attribution(Struct, gc=False):
    turn_trigger: Any = None


class _Payload(Struct, gc=False):
    type: str = ""
    role: str | None = None
    phase: str | None = None
    content: Raw = Raw()
    message: Raw = Raw()
    item: _Item | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    output: Raw = Raw()
    info: _Usage | None = None
    error: Any = None
    cwd: str | None = None
    model: str | None = None
    git: _Git | None = None
    source: Any = None
    thread_source: Any = None
    thread_name: str | None = None
    thread_settings: _Settings | None = None
    turn_attribution: _Attribution | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: int | None = None


class Record(_Payload, gc=False):
    """An envelope around a payload or, in the oldest files, the payload itself."""

    timestamp: Timestamp | None = None
    ordinal: int | None = None
    payload: _Payload | None = None


_TEXT: Decoder[str | list[_Part]] = Decoder(str | list[_Part])


class CodexTranscript(Transcript, kw_only=True):
    described: bool = False  # Its own first line has been read.
    bare: bool = False  # The oldest layout, without envelopes.
    locks: bool = False  # Last written by a version that holds a lock on an open thread.
    marks_turns: bool = False  # It has `task_started` events, which older versions lack.
    first_ordinal: int = 0  # A subagent's earlier records are copies of its parent's.
    last_said: int = 0  # A checksum of the last message.
    calls: dict[str, Call] = {}
    last_call: Call | None = None
    plans: list[Call] = []  # The last accepted calls that may have set a plan.
    plan_hidden: bool = False

    def absorb(self, records: list[Record], said: list[Message]) -> None:
        for record in records:
            payload = record.payload
            if payload is None:
                self._bare(record, said)
                continue
            if record.ordinal is not None:
                self.locks = True
                if record.ordinal < self.first_ordinal:
                    continue
            at = record.timestamp.timestamp() if record.timestamp else self.updated_at
            match record.type:
                case "response_item":
                    self._item(payload, at, said)
                case "event_msg":
                    self._event(payload, at, said)
                case "turn_context":
                    self._settle(payload)
                case "session_meta" if not self.described:
                    self._describe(payload, at)

    def skip_ahead(self) -> None:
        super().skip_ahead()
        self._end_turn()

    def _describe(self, meta: _Payload, at: float) -> None:
        self.described = True
        self.updated_at = at
        self.answered_at = 0  # A fork has yet to have a turn of its own.
        self.cwd = directory(meta.cwd) or self.cwd
        self.branch = (meta.git.branch or "") if meta.git else ""
        self.first_ordinal = meta.subagent_history_start_ordinal or 0
        if meta.thread_source == "subagent" or (isinstance(meta.source, dict) and "subagent" in meta.source):
            self.origin = "subagent"
        elif "/archived_sessions/" in self.path:
            self.origin = "archived"
        else:
            self.origin = "unresumable" if self.bare else "headless" if meta.source == "exec" else ""

    def _settle(self, settings: _Payload | _Settings) -> None:
        self.model = settings.model or self.model
        self.cwd = directory(settings.cwd) or self.cwd

    def _bare(self, record: Record, said: list[Message]) -> None:
        if not self.described and not record.type and record.timestamp:
            self.bare = True
            self._describe(record, record.timestamp.timestamp())
        elif self.bare and record.role == "user":
            text = _text(record.content)
            if not text.startswith(_INJECTED):
                self._user(text, self.updated_at, said)
            elif "<cwd>" in text:
                self.cwd = directory(text.partition("<cwd>")[2].partition("</cwd>")[0])
        elif self.bare:
            self._item(record, self.updated_at, said)

    def _event(self, event: _Payload, at: float, said: list[Message]) -> None:
        match event.type:
            case "token_count" if event.info and event.info.last_token_usage:
                self.context_tokens = token_count(event.info.last_token_usage.total_tokens)
            case "item_completed" if event.item and event.item.type == "UserMessage":
                self._user(_text(event.item.content), at, said)
            case "item_completed" if event.item and event.item.type == "AgentMessage":
                self._assistant(_text(event.item.content), event.item.phase, at, said)
            case "item_completed" if event.item and event.item.status == "completed":
                for path in event.item.changes or ():
                    self.edit(path)
            case "user_message":
                self._user(_text(event.message), at, said)
            case "agent_message":
                self._assistant(_text(event.message), event.phase, at, said)
            case "task_started":
                self._end_turn()
                self.marks_turns = self.turn_open = True
                self.updated_at = self.prompted_at = at
                self.last_said = 0
                typed = event.turn_attribution and event.turn_attribution.turn_trigger == "user"
                if typed and self.origin == "headless":
                    self.origin = ""
            case "task_complete" | "turn_aborted":
                self._end_turn()
                self.updated_at = at
                if event.type == "turn_aborted":
                    self.last_said = 0  # The same prompt again is a retry, not its second record.
                elif not event.error:
                    self.answered_at = at
            case "thread_rolled_back":
                self._end_turn()
            case "thread_settings_applied" if event.thread_settings:
                self._settle(event.thread_settings)
            case "thread_name_updated":
                self.name = headline(event.thread_name or "")

    def _item(self, item: _Payload, at: float, said: list[Message]) -> None:
        match item.type:
            case "function_call" | "custom_tool_call":
                source = item.arguments or item.input
                self.last_call = Call(item.name or "", source if isinstance(source, str) else "", at)
                self.calls[item.call_id or ""] = self.last_call
                if len(self.calls) > CALLS_KEPT:
                    del self.calls[next(iter(self.calls))]
                self.turn_open = True
                self.updated_at = self.called_at = at
            case "function_call_output" | "custom_tool_call_output":
                self.updated_at = at
                if call := self.calls.pop(item.call_id or "", None):
                    self._answer(call, item.output)
                if not self.calls:
                    self.called_at = 0
            case "message" if item.role == "assistant":
                self._assistant(_text(item.content), item.phase, at, said)

    def _answer(self, call: Call, output: Raw) -> None:
        patched = [] if self.locks else call.patched_files()  # Later versions record each change.
        may_plan = call.may_plan()
        if (patched or may_plan) and _text(output).startswith(_ACCEPTED):
            for path in patched:
                self.edit(path)
            if may_plan:
                self.plans = [*([] if self.plan_hidden else self.plans[-_PLANS_KEPT:]), call]
                self.plan_hidden = False

    def _user(self, text: str, at: float, said: list[Message]) -> None:
        if not self.turn_open:
            self._end_turn()
        self.updated_at = at
        if self._is_new(text, True):
            self.hear(text, at, said)

    def _assistant(self, text: str, phase: str | None, at: float, said: list[Message]) -> None:
        self.updated_at = at
        self.spoken = True
        if text and self._is_new(text, False):
            said.append((False, text))
        if phase == "final_answer":
            self._end_turn()
            self.answered_at = at
        elif phase is None and not self.marks_turns:
            self.turn_open = False  # Until a call shows that this was only a preamble.

    def _is_new(self, text: str, from_user: bool) -> bool:
        """A message is recorded twice, as an event and as an item, and either may be the only one left."""
        previous, self.last_said = self.last_said, zlib.crc32(text.encode(), from_user + 1)
        return previous != self.last_said

    def _end_turn(self) -> None:
        self.turn_open = False
        self.plan_hidden = True
        self.called_at = 0
        self.last_call = None
        self.calls.clear()


def _text(content: Raw) -> str:
    parts = jsonl.parse(content, _TEXT) or ""
    return parts if isinstance(parts, str) else "\n".join(part.text for part in parts if part.text)
