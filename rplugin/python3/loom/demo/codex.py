"""Writes what Codex 0.177 writes: a rollout, the index of names and the writer's lock."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from .process import Process
from .session import NEW_LINE, OLD_LINE, Record, Session, Step, compact

if TYPE_CHECKING:
    from typing_extensions import Self

VERSION = "0.177.4"
CONTEXT_WINDOW = 258_400


class CodexSession(Session):
    default_model = "gpt-6.3-astra"

    def _set_up(self) -> None:
        self._root = self.home / ".codex"
        stem = time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", time.localtime(self._created_at))
        self.path = self._root / "sessions" / f"{stem}-{self.id}.jsonl"
        self._lock = self._root / "thread-writer-locks" / f"{self.id}.lock"
        self._ordinal = self._sequence = self._total_tokens = 0
        self._turn_id = ""
        self._calls: list[tuple[str, str]] = []  # Unanswered: the call's id and its command.

    @property
    def _code_mode(self) -> bool:
        """Whether the model calls tools from JavaScript, as all but one of the bundled models do."""
        return self.model != "gpt-5.5"

    def prompt(self, text: str) -> Self:
        first = not self._turn_id
        self._turn_id, self._prompted_at = self._uuid(), self.clock()
        turn = {"turn_id": self._turn_id, "root_turn_id": self._turn_id}
        context = {
            **turn,
            "cwd": self.cwd,
            "approval_policy": "on-request",
            "approvals_reviewer": "user",
            "active_permission_profile": {"id": ":workspace"},
            "model": self.model,
            "summary": "none",
            "sandbox_policy": {"type": "workspace-write", "network_access": False},
        }
        settings = {
            "model": self.model,
            "model_provider_id": "openai",
            "approval_policy": "on-request",
            "cwd": self.cwd,
            "runtime_workspace_roots": [self.cwd],
        }
        content = [{"type": "text", "text": text, "text_elements": []}]
        return self._append(
            *([self._session_meta()] if first else []),
            self._event(
                "task_started",
                **turn,
                started_at=int(self._prompted_at),
                model_context_window=CONTEXT_WINDOW,
                collaboration_mode_kind="default",
            ),
            *(self._vendor_records() if first else []),
            self._record("turn_context", context),
            self._event("thread_settings_applied", thread_id=self.id, thread_settings=settings),
            self._input("user", text, "user.text"),
            self._completed("UserMessage", id=self._uuid(), content=content),
        )

    def say(self, text: str) -> Self:
        return self._append(*self._output(text, "commentary"))

    def call(self, command: str) -> Self:
        self._calls.append((self._use("exec_command", {"cmd": command}), command))
        return self

    def result(self, output: str = "") -> Self:
        call_id, command = self._calls.pop()
        execution = self._completed(
            "CommandExecution",
            id=f"exec-{self._uuid()}",
            command=["/bin/bash", "-lc", command],
            cwd=Path(self.cwd).as_uri(),
            parsed_cmd=[{"type": "unknown", "cmd": command}],
            source="unified_exec_startup",
            status="completed",
            aggregated_output=output,
            exit_code=0,
            duration={"secs": 0, "nanos": 25_000_000},
        )
        returned = {"chunk_id": self._hex(6), "wall_time_seconds": 0.025, "exit_code": 0, "output": output}
        text = compact(returned) if self._code_mode else f"Process exited with code 0\nOutput:\n{output}"
        return self._append(execution, *self._returned(call_id, text))

    def edit(self, path: str | Path) -> Self:
        diff = f"@@\n-{OLD_LINE}\n+{NEW_LINE}\n"
        patch = f"*** Begin Patch\n*** Update File: {path}\n{diff}*** End Patch"
        call_id = self._script(f"text(await tools.apply_patch({compact(patch)}));")
        changes = {os.path.join(self.cwd, path): {"type": "update", "unified_diff": diff, "move_path": None}}
        return self._append(
            self._completed("FileChange", id=f"exec-{self._uuid()}", changes=changes, status="completed"),
            self._script_output(call_id, "{}"),
        )

    def plan(self, *steps: Step) -> Self:
        call_id = self._use("update_plan", {"plan": [{"step": step[0], "status": step[1]} for step in steps]})
        return self._append(*self._returned(call_id, "{}" if self._code_mode else "Plan updated"))

    def answer(self, text: str) -> Self:
        return self._append(
            *self._output(text, "final_answer"),
            self._token_count(),
            self._end_turn("task_complete", last_agent_message=text),
        )

    def fail(self) -> Self:
        message = json.dumps({"error": {"code": 400, "message": "scripted failure"}})
        error = {"message": message, "codex_error_info": "other"}
        return self._append(self._end_turn("task_complete", last_agent_message=None, error=error))

    def interrupt(self) -> Self:
        self._calls.clear()
        notice = "<turn_aborted>\nThe user interrupted the turn.\n</turn_aborted>"
        return self._append(
            self._input("developer", notice, "generic.turn_aborted"),
            self._end_turn("turn_aborted", reason="interrupted"),
        )

    def name(self, title: str) -> Self:
        entry = {"id": self.id, "thread_name": title, "updated_at": self._timestamp().replace("Z", "000000Z")}
        self._write(self._root / "session_index.jsonl", f"{compact(entry)}\n", "ab")
        return self

    def start(self, pid: int | None = None) -> Self:
        self._write(self._lock, "")
        self._process = Process(self._lock, program=self.home / ".codex" / "codex")
        self.pid = self._process.pid
        return self

    def exit(self) -> Self:
        self._lock.unlink(missing_ok=True)
        return super().exit()

    def _uuid(self) -> str:
        """Version 7, so the ids of threads started in the same minute begin alike."""
        now, digits = f"{self._milliseconds():012x}", self._hex(18)
        return f"{now[:8]}-{now[8:]}-7{digits[:3]}-a{digits[3:6]}-{digits[6:]}"

    def _record(self, kind: str, payload: Record) -> Record:
        ordinal = self._ordinal
        self._ordinal += 1
        return {"timestamp": self._timestamp(), "ordinal": ordinal, "type": kind, "payload": payload}

    def _event(self, kind: str, **fields: object) -> Record:
        return self._record("event_msg", {"type": kind, **fields})

    def _completed(self, kind: str, **item: object) -> Record:
        now = self._milliseconds()
        return self._event(
            "item_completed",
            thread_id=self.id,
            turn_id=self._turn_id,
            item={"type": kind, **item},
            started_at_ms=now,
            completed_at_ms=now,
        )

    def _item(self, kind: str, content_kind: str | None = None, **fields: object) -> Record:
        passthrough: Record = {"turn_id": self._turn_id}
        if content_kind:
            passthrough["content_item_kinds"] = [content_kind]
        payload = {"type": kind, **fields, "internal_chat_message_metadata_passthrough": passthrough}
        self._sequence += 1
        metadata = {
            "history_sequence": self._sequence,
            "sampled_through_sequence": self._sequence - 1,
            "client_authored": False,
        }
        return {**self._record("response_item", payload), "metadata": metadata}

    def _input(self, role: str, text: str, content_kind: str) -> Record:
        content = [{"type": "input_text", "text": text}]
        return self._item("message", content_kind, id=f"msg_{self._uuid()}", role=role, content=content)

    def _output(self, text: str, phase: str) -> tuple[Record, Record]:
        id = f"msg_{self._hex(16)}"
        content = [{"type": "output_text", "text": text}]
        return (
            self._completed("AgentMessage", id=id, content=[{"type": "Text", "text": text}], phase=phase),
            self._item("message", "unknown", id=id, role="assistant", content=content, phase=phase),
        )

    def _use(self, tool: str, arguments: Record) -> str:
        """Call a tool in the model's own way, and return the call's id."""
        if self._code_mode:
            return self._script(f"text(await tools.{tool}({_javascript(arguments)}));")
        id, call_id = f"fc_{self._hex(16)}", f"call_{self._hex(16)}"
        self._append(
            self._item("function_call", id=id, name=tool, arguments=compact(arguments), call_id=call_id)
        )
        return call_id

    def _script(self, source: str) -> str:
        id, call_id = f"ctc_{self._hex(16)}", f"call_{self._hex(16)}"
        self._append(
            self._item(
                "custom_tool_call", id=id, status="completed", call_id=call_id, name="exec", input=source
            )
        )
        return call_id

    def _returned(self, call_id: str, text: str) -> tuple[Record, Record]:
        if self._code_mode:
            return self._script_output(call_id, text), self._token_count()
        output = self._item("function_call_output", id=f"fco_{self._uuid()}", call_id=call_id, output=text)
        return output, self._token_count()

    def _script_output(self, call_id: str, text: str) -> Record:
        parts = ("Script completed\nWall time 0.0 seconds\nOutput:\n", text)
        output = [{"type": "input_text", "text": part} for part in parts]
        return self._item(
            "custom_tool_call_output", id=f"ctco_{self._uuid()}", call_id=call_id, output=output
        )

    def _token_count(self) -> Record:
        self._total_tokens += self._context_tokens()
        info = {
            "total_token_usage": _usage(self._total_tokens),
            "last_token_usage": _usage(self._context_tokens()),
            "last_usage_includes_reasoning": True,
            "model_context_window": CONTEXT_WINDOW,
        }
        return self._event("token_count", info=info, rate_limits={"limit_id": "codex", "primary": None})

    def _end_turn(self, kind: str, **outcome: object) -> Record:
        return self._event(
            kind,
            root_turn_id=self._turn_id,
            turn_id=self._turn_id,
            **outcome,
            started_at=int(self._prompted_at),
            completed_at=int(self.clock()),
            duration_ms=self._turn_milliseconds(),
        )

    def _session_meta(self) -> Record:
        provenance = {"type": "model", "model": self.model}
        meta = {
            "account_scoped": True,
            "session_id": self.id,
            "id": self.id,
            "timestamp": self._timestamp(self._created_at),
            "cwd": self.cwd,
            "runtime_workspace_roots": [self.cwd],
            "originator": "codex_exec" if self.headless else "codex-tui",
            "cli_version": VERSION,
            "source": "exec" if self.headless else "cli",
            "thread_source": "user",
            "model_provider": "openai",
            "base_instructions": {"text": self.vendor_text, "provenance": provenance},
            "history_mode": "paginated",
            "context_window": {"window_id": self._uuid()},
            "git": {"commit_hash": self._hex(40), "branch": self.branch},
        }
        return self._record("session_meta", meta)

    def _vendor_records(self) -> list[Record]:
        tools = [{"type": "custom", "name": "exec", "description": self.vendor_text}]
        environment = f"<environment_context>\n  <cwd>{self.cwd}</cwd>\n</environment_context>"
        return [
            self._item("additional_tools", id=f"at_{self._uuid()}", role="developer", tools=tools),
            self._input("developer", self.vendor_text, "model.base_instructions"),
            self._input("user", environment, "environments.environment_context"),
            self._record("world_state", {"full": True, "state": {"host_skills": {"body": self.vendor_text}}}),
        ]


def _usage(tokens: int) -> Record:
    return {
        "input_tokens": tokens,
        "cached_input_tokens": 0,
        "cache_write_input_tokens": 0,
        "output_tokens": 80,
        "reasoning_output_tokens": 0,
        "total_tokens": tokens + 80,
    }


def _javascript(value: object) -> str:
    """A literal with bare keys, as models write them, which no JSON parser accepts."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_javascript(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_javascript, value)) + "]"
    return compact(value)
