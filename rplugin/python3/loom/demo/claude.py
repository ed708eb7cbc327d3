"""Writes what Claude Code 2.1 writes: a transcript, task files and an entry in the registry of processes."""

from __future__ import annotations

import json
import os
import re
import struct
from pathlib import Path
from typing import TYPE_CHECKING

from .process import Process
from .session import NEW_LINE, OLD_LINE, Record, Session, Step, compact

if TYPE_CHECKING:
    from typing_extensions import Self

VERSION = "2.1.358"


class ClaudeSession(Session):
    default_model = "claude-opus-5-6"

    def _set_up(self) -> None:
        self._root = self.home / ".claude"
        self.path = self._root / "projects" / _project_folder(self.cwd) / f"{self.id}.jsonl"
        self._entrypoint = "sdk-cli" if self.headless else "cli"
        self._leaf: str | None = None
        self._messages = self._turns = 0
        self._prompt = self._prompt_id = self._prompt_uuid = ""
        self._shape_hash = self._hex(64)
        self._calls: list[tuple[str, str | None]] = []  # Unanswered: the call's id and its record's uuid.
        self._tasks: list[Record] = []
        self._last_task_id = 0
        self._entry: Path | None = None
        self._title: str | None = None
        self._status = "idle"
        self._waiting_for: str | None = None

    # The transcript

    def prompt(self, text: str) -> Self:
        self._turns += 1
        self._prompt, self._prompt_id, self._prompted_at = text, self._uuid(), self.clock()
        first = self._turns == 1
        origin: Record = (
            {"promptSource": "sdk", "turnOrigin": "sdk"}
            if self.headless
            else {"origin": {"kind": "human"}, "promptSource": "typed", "turnOrigin": "human"}
        )
        typed = self._user(
            text,
            permissionMode="default",
            **origin,
            turnPromptId=self._prompt_id,
            turnPosition={"promptIndex": self._turns, "turnIndex": self._turns},
        )
        self._prompt_uuid = typed["uuid"]
        self._append(
            self._note("mode", mode="normal"),
            self._note("permission-mode", permissionMode="default"),
            typed,
            *(self._vendor_records() if first else ()),
            self._blob(text),
        )
        return self._report("busy")

    def say(self, text: str) -> Self:
        return self._append(*self._assistant({"type": "text", "text": text}, "tool_use"))

    def call(self, command: str) -> Self:
        return self._use("Bash", {"command": command})

    def result(self, output: str = "") -> Self:
        details = {
            "stdout": output,
            "stderr": "",
            "interrupted": False,
            "isImage": False,
            "noOutputExpected": False,
        }
        return self._return(output or "(Bash completed with no output)", details, is_error=False)

    def edit(self, path: str | Path) -> Self:
        file = os.path.join(self.cwd, path)
        lines = [f"-{OLD_LINE}", f"+{NEW_LINE}"]
        details = {
            "filePath": file,
            "oldString": OLD_LINE,
            "newString": NEW_LINE,
            "originalFile": f"{OLD_LINE}\n",
            "structuredPatch": [{"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": lines}],
            "userModified": False,
            "replaceAll": False,
        }
        self._use("Edit", {"file_path": file, "old_string": OLD_LINE, "new_string": NEW_LINE})
        return self._return(f"The file {file} has been updated successfully.", details)

    def answer(self, text: str) -> Self:
        self._append(*self._assistant({"type": "text", "text": text}, "end_turn"))
        duration = {
            "type": "system",
            "subtype": "turn_duration",
            "durationMs": self._turn_milliseconds(),
            "messageCount": self._messages,
        }
        return self._end_turn(self._chain(duration, isMeta=False))

    def fail(self) -> Self:
        message = {
            "id": self._uuid(),
            "model": "<synthetic>",
            "role": "assistant",
            "stop_reason": "stop_sequence",
            "stop_sequence": "",
            "type": "message",
            "usage": _usage(0, 0, 0),
            "content": [{"type": "text", "text": "API Error: 400 scripted failure"}],
        }
        return self._end_turn(
            self._chain(
                {"type": "assistant"},
                message=message,
                error="unknown",
                isApiErrorMessage=True,
                apiErrorStatus=400,
                apiErrorType="invalid_request_error",
            )
        )

    def interrupt(self) -> Self:
        marker = f"[Request interrupted by user{' for tool use' if self._calls else ''}]"
        while self._calls:
            refusal = "The user doesn't want to proceed with this tool use."
            self._return(refusal, "User rejected tool use", is_error=True)
        return self._end_turn(self._user([{"type": "text", "text": marker}]))

    def name(self, title: str) -> Self:
        self._title = title
        self._append(self._note("custom-title", customTitle=title), self._note("agent-name", agentName=title))
        return self._register()

    def _note(self, kind: str, **fields: object) -> Record:
        return {"type": kind, **fields, "sessionId": self.id}

    def _chain(self, head: Record, **tail: object) -> Record:
        """The conversation's next record. `head` goes before its uuid and `tail` after."""
        parent, self._leaf = self._leaf, self._uuid()
        self._messages += 1
        return {
            "parentUuid": parent,
            "isSidechain": False,
            **head,
            "uuid": self._leaf,
            "timestamp": self._timestamp(),
            **tail,
            "userType": "external",
            "entrypoint": self._entrypoint,
            "cwd": self.cwd,
            "sessionId": self.id,
            "version": VERSION,
            "gitBranch": self.branch,
        }

    def _user(self, content: str | list[Record], **tail: object) -> Record:
        head = {"promptId": self._prompt_id, "type": "user", "message": {"role": "user", "content": content}}
        return self._chain(head, **tail)

    def _assistant(self, block: Record, stop_reason: str) -> tuple[Record, Record]:
        """A request to the API and its reply."""
        request = {
            "type": "api-request",
            "sessionId": self.id,
            "id": self._uuid(),
            "timestamp": self._timestamp(),
            "version": VERSION,
            "querySource": "repl_main_thread",
            "shapeHash": self._shape_hash,
            "params": {"model": self.model, "max_tokens": 128_000, "thinking": {"type": "adaptive"}},
            "thread": {"type": "none"},
            "keep": self._messages,
            "tail": [self._hex(64)],
            "requestDigest": self._hex(64),
        }
        head = {
            "message": {
                "id": f"msg_{self._hex(24)}",
                "type": "message",
                "role": "assistant",
                "model": self.model,
                "content": [block],
                "stop_reason": stop_reason,
                "stop_sequence": None,
                "usage": _usage(120, self._context_tokens(), 42),
                "stop_details": None,
            },
            "apiBlockIndex": 0,
            "requestRef": request["id"],
            "requestedModel": self.model,
            "promptCacheRequested": "5m",
            "type": "assistant",
        }
        reply = self._chain(head, effort="medium", perTurnEffort="medium", madeBy="model", session_id=self.id)
        return request, reply

    def _use(self, tool: str, arguments: Record) -> Self:
        call_id = f"toolu_{self._hex(24)}"
        started = {
            "type": "call-started",
            "sessionId": self.id,
            "timestamp": self._timestamp(),
            "toolUseId": call_id,
            "name": tool,
            "input": arguments,
            "promptUuid": self._prompt_uuid,
            "lastRowUuid": self._leaf,
        }
        block = {"type": "tool_use", "name": tool, "input": arguments, "id": call_id}
        self._append(started, *self._assistant(block, "tool_use"))
        self._calls.append((call_id, self._leaf))
        return self

    def _return(self, content: str, details: Record | str, **flags: bool) -> Self:
        call_id, caller = self._calls.pop()
        decision = "reject" if flags.get("is_error") else "accept"
        self._append(
            self._user(
                [{"tool_use_id": call_id, "type": "tool_result", "content": content, **flags}],
                toolUseResult=details,
                sourceToolAssistantUUID=caller,
                toolResultScreened=False,
                permissionDecision={"decision": decision, "source": "config"},
                session_id=self.id,
            )
        )
        return self._report("busy") if self._status == "waiting" else self

    def _end_turn(self, record: Record) -> Self:
        self._append(record, self._note("last-prompt", lastPrompt=self._prompt[:200], leafUuid=self._leaf))
        return self._report("idle")

    def _vendor_records(self) -> tuple[Record, Record]:
        snapshot = {"type": "prompt_snapshot", "systemPrompt": [self.vendor_text], "reminderFold": False}
        tools = [
            {"name": tool, "description": self.vendor_text, "input_schema": {"type": "object"}}
            for tool in ("Agent", "Bash", "Edit", "Read")
        ]
        shape = {
            "type": "api-request-shape",
            "sessionId": self.id,
            "shapeHash": self._shape_hash,
            "timestamp": self._timestamp(),
            "version": VERSION,
            "shape": {"system": [{"type": "text", "text": self.vendor_text}], "tools": tools},
        }
        return self._chain({"attachment": snapshot, "type": "attachment"}), shape

    def _blob(self, text: str) -> Record:
        """The API's copy of a prompt, which looks like a message but is not one."""
        message = {"role": "user", "content": [{"type": "text", "text": text}]}
        return {"type": "api-request-blob", "sessionId": self.id, "hash": self._hex(64), "message": message}

    # The task list

    def plan(self, *steps: Step) -> Self:
        """Steps match the existing tasks by position. Tasks past the last step are deleted."""
        folder = self._root / "tasks" / self.id
        self._write(folder / ".lock", "")
        while len(self._tasks) > len(steps):
            self._delete_task(folder, self._tasks.pop())
        for position, (subject, status, *rest) in enumerate(steps):
            description = rest[0] if rest else ""
            if position == len(self._tasks):
                self._create_task(folder, subject, description)
            self._update_task(
                folder, self._tasks[position], subject=subject, description=description, status=status
            )
        self._backdate(folder)
        return self

    def _create_task(self, folder: Path, subject: str, description: str) -> None:
        self._last_task_id += 1
        number = str(self._last_task_id)
        wording = {"subject": subject, "description": description}
        task = {"id": number, **wording, "status": "pending", "blocks": [], "blockedBy": []}
        self._tasks.append(task)
        self._use("TaskCreate", wording)
        self._write(folder / f"{number}.json", json.dumps(task, indent=2, ensure_ascii=False))
        self._return(f"Task #{number} created successfully: {subject}", {"task": {"id": number, **wording}})

    def _update_task(self, folder: Path, task: Record, **fields: str) -> None:
        changes = {field: value for field, value in fields.items() if task[field] != value}
        if changes:
            task.update(changes)
            draft = folder / f"{task['id']}.json.tmp.{os.getpid()}.{self._hex(12)}"
            self._write(draft, json.dumps(task, indent=2, ensure_ascii=False))
            draft.replace(folder / f"{task['id']}.json")
            self._record_update(task["id"], changes)

    def _delete_task(self, folder: Path, task: Record) -> None:
        (folder / f"{task['id']}.json").unlink(missing_ok=True)
        self._write(folder / ".highwatermark", str(self._last_task_id))
        self._record_update(task["id"], {"status": "deleted"})

    def _record_update(self, number: str, changes: dict[str, str]) -> None:
        self._use("TaskUpdate", {"taskId": number, **changes})
        details = {"success": True, "taskId": number, "updatedFields": list(changes)}
        self._return(f"Updated task #{number} {', '.join(changes)}", details)

    # The registry

    def start(self, pid: int | None = None) -> Self:
        if pid is None:
            self._process = Process()
            pid = self._process.pid
        self.pid = pid
        self._entry = self._root / "sessions" / f"{pid}.json"
        self._identity = {
            "pid": pid,
            "sessionId": self.id,
            "cwd": self.cwd,
            "startedAt": self._milliseconds(),
            "procStart": _process_start(pid),
            "version": VERSION,
            "peerProtocol": 1,
            "kind": "interactive",
            "entrypoint": self._entrypoint,
            "pidDomain": _pid_domain(),
        }
        return self._report(self._status, self._waiting_for)

    def wait(self, reason: str = "permission prompt") -> Self:
        return self._report("waiting", reason)

    def exit(self) -> Self:
        if self._entry:
            self._entry.unlink(missing_ok=True)
        return super().exit()

    def crash(self) -> Self:
        self._entry = None
        return super().crash()

    def _report(self, status: str, waiting_for: str | None = None) -> Self:
        self._status, self._waiting_for, self._status_at = status, waiting_for, self._milliseconds()
        return self._register()

    def _register(self) -> Self:
        if self._entry:
            entry = {
                **self._identity,
                "name": self._title or f"{os.path.basename(self.cwd)}-{self.id[:2]}",
                "nameSource": "user" if self._title else "derived",
                "status": self._status,
                "updatedAt": self._milliseconds(),
                "statusUpdatedAt": self._status_at,
                "promptedAt": int(self._prompted_at * 1000) if self._turns else None,
                "waitingFor": self._waiting_for,
            }
            # In place, as the CLI does it: a reader can meet a torn entry.
            self._write(self._entry, compact({key: entry[key] for key in entry if entry[key] is not None}))
        return self


def _usage(fresh: int, cached: int, output: int) -> Record:
    return {
        "input_tokens": fresh,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": cached,
        "output_tokens": output,
        "output_tokens_details": {"thinking_tokens": 0},
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
        "service_tier": "standard",
        "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0},
        "inference_geo": "",
        "iterations": [],
        "speed": "standard",
        "fallback_credit": None,
    }


def _project_folder(cwd: str) -> str:
    """The CLI is JavaScript, so both the name and its hash count UTF-16 code units."""
    units = [unit for (unit,) in struct.iter_unpack("<H", cwd.encode("utf-16-le", "surrogatepass"))]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= 200:
        return name
    checksum = 0
    for unit in units:
        checksum = (31 * checksum + unit) % 2**32
    rest, digits = min(checksum, 2**32 - checksum), ""
    while rest:
        rest, digit = divmod(rest, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:200]}-{digits or 0}"


def _process_start(pid: int) -> str | None:
    """Field 22 of the process's `stat`. None without /proc, or for a dead process."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
    except OSError:
        return None


def _pid_domain() -> str | None:
    namespace, machine = Path("/proc/self/ns/pid"), Path("/etc/machine-id")
    if not namespace.is_symlink():
        return None
    return f"linux:{machine.read_text().strip() if machine.exists() else ''}:{namespace.readlink()}"
