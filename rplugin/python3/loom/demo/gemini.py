"""Writes what Gemini CLI 0.72 writes: a log of changes to the chat, and the list of projects."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from .session import NEW_LINE, OLD_LINE, Record, Session, Step

if TYPE_CHECKING:
    from typing_extensions import Self


class GeminiSession(Session):
    """Like the CLI, it creates its file at once. It records no branch, headless flag or sign of life."""

    default_model = "gemini-3.8-flash"

    def _set_up(self) -> None:
        started = self._timestamp(self._created_at)
        name = f"session-{started[:16].replace(':', '-')}-{self.id[:8]}.jsonl"
        self.path = self._project_folder() / "chats" / name
        self._turn: list[str] = []  # The ids of this turn's messages.
        self._calls: list[Record] = []  # The messages whose call is unanswered.
        self._has_context = False
        self._append(
            {
                "sessionId": self.id,
                "projectHash": hashlib.sha256(os.fsencode(self.cwd)).hexdigest(),
                "startTime": started,
                "lastUpdated": started,
                "kind": "main",
            }
        )

    def prompt(self, text: str) -> Self:
        if not self._has_context:
            self._has_context = True
            self._add("user", [{"text": f"<session_context>\n{self.vendor_text}\n</session_context>"}])
        self._turn.clear()
        self._add("user", [{"text": text}])
        return self

    def say(self, text: str) -> Self:
        # A reply without a call ends the turn, so commentary comes with the one call that does no work.
        self._use("update_topic", "Update Topic Context", {"strategic_intent": "Continue the task."}, text)
        return self._return("Topic updated.", "")

    def call(self, command: str) -> Self:
        return self._use("run_shell_command", "Shell", {"command": command})

    def result(self, output: str = "") -> Self:
        return self._return(f"<untrusted_context>\nOutput: {output}\n</untrusted_context>", output)

    def edit(self, path: str | Path) -> Self:
        file = os.path.join(self.cwd, path)
        self._use("replace", "Edit", {"file_path": str(path), "old_string": OLD_LINE, "new_string": NEW_LINE})
        display = {"fileDiff": f"-{OLD_LINE}\n+{NEW_LINE}\n", "fileName": Path(file).name, "filePath": file}
        return self._return(f"Successfully modified file: {file} (1 replacements).", display)

    def plan(self, *steps: Step) -> Self:
        todos = {"todos": [{"description": step[0], "status": step[1]} for step in steps]}
        listing = "".join(f"\n{number}. [{step[1]}] {step[0]}" for number, step in enumerate(steps, 1))
        self._use("write_todos", "WriteTodos", todos)
        return self._return(f"Successfully updated the todo list. The current list is now:{listing}", todos)

    def answer(self, text: str) -> Self:
        self._reply(text)
        return self

    def fail(self) -> Self:
        self._add("error", "[API Error: scripted failure]")
        return self

    def interrupt(self) -> Self:
        """Gemini erases the whole turn, its prompt and todos included."""
        self._calls.clear()
        self._add("info", "Request cancelled.")
        return self._append({"$patch": {"removeIds": self._turn}}, self._last_updated())

    def name(self, title: str) -> Self:
        return self._append({"$set": {"summary": title}})

    def _project_folder(self) -> Path:
        root = self.home / ".gemini"
        index = root / "projects.json"
        slugs: dict[str, str] = json.loads(index.read_bytes())["projects"] if index.exists() else {}
        if self.cwd not in slugs:
            slug = stem = re.sub("[^a-z0-9]+", "-", Path(self.cwd).name.lower()).strip("-") or "project"
            clashes = 0
            while slug in slugs.values():
                clashes += 1
                slug = f"{stem}-{clashes}"
            slugs[self.cwd] = slug
            self._write(index, json.dumps({"projects": slugs}, indent=2, ensure_ascii=False))
            self._write(root / "tmp" / slug / ".project_root", self.cwd)
        return root / "tmp" / slugs[self.cwd]

    def _last_updated(self) -> Record:
        return {"$set": {"lastUpdated": self._timestamp()}}

    def _add(self, kind: str, content: str | list[Record], **fields: object) -> Record:
        id = self._uuid()
        message = {"id": id, "timestamp": self._timestamp(), "type": kind, "content": content, **fields}
        self._turn.append(id)
        self._append(message, self._last_updated())
        return message

    def _reply(self, text: str) -> Record:
        context = self._context_tokens()
        tokens = {"input": context, "output": 80, "cached": 0, "thoughts": 0, "tool": 0}
        return self._add(
            "gemini", text, thoughts=[], tokens={**tokens, "total": context + 80}, model=self.model
        )

    def _use(self, tool: str, display_name: str, arguments: Record, text: str = "") -> Self:
        """A message is written three times: bare, with its call, and with the call's result."""
        message = self._reply(text)
        message["toolCalls"] = [
            {
                "id": f"{tool}__{tool}_{self._milliseconds()}_{len(self._turn)}",
                "name": tool,
                "args": arguments,
                "status": "scheduled",
                "timestamp": self._timestamp(),
                "displayName": display_name,
                "description": arguments.get("command", ""),
                "renderOutputAsMarkdown": tool != "run_shell_command",
            }
        ]
        self._calls.append(message)
        return self._append(message)

    def _return(self, output: str, display: Record | str) -> Self:
        message = self._calls.pop()
        [call] = message["toolCalls"]
        parts = [
            {"functionResponse": {"id": call["id"], "name": call["name"], "response": {"output": output}}}
        ]
        call.update(status="success", timestamp=self._timestamp(), result=parts, resultDisplay=display)
        self._append(message)
        self._add("user", parts)
        return self
