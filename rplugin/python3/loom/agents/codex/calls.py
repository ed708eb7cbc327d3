"""Codex's tool calls, in both forms: a function with JSON arguments, and a script that calls tools."""

import re
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from loom import jsonl
from loom.agents.tasks import listed
from loom.agents.transcript import doing
from loom.model import Task

_ANY = Decoder()
# Inside JSON or a JavaScript string, a patch's line ends at a backslash.
_PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\n\\]+)")
_SCRIPT_LIMIT = 1 << 20


class Call(Struct, gc=False):
    """Kept as it was written: only the last few of a session's calls are ever worth parsing."""

    name: str
    source: str
    at: float

    def may_plan(self) -> bool:
        return self.name == "update_plan" or (self.name == "exec" and "update_plan" in self.source)

    def patched_files(self) -> list[str]:
        return _PATCHED_FILE.findall(self.source) if "*** Begin Patch" in self.source else []

    def plan(self) -> tuple[Task, ...] | None:
        """The plan that the call sets: None if it sets none, empty if it is computed at run time."""
        arguments = [argument for name, argument in self._tools() if name == "update_plan"]
        if not arguments:
            return None
        steps = arguments[-1].get("plan") if isinstance(arguments[-1], dict) else None
        tasks = listed(steps)
        return tasks if tasks and all(step.get("step") and step.get("status") for step in steps or ()) else ()

    def activity(self) -> str:
        if patched := self.patched_files():
            return doing("Editing", patched[0])
        tools = [tool for tool in self._tools() if tool[0] != "update_plan"]
        if not tools:
            return "Planning" if self.may_plan() else "Running a script"
        name, argument = tools[-1]
        command = (argument.get("cmd") or argument.get("command")) if isinstance(argument, dict) else None
        if isinstance(command, list):
            words = [str(word) for word in command]
            command = words[-1] if words[1:2] in (["-lc"], ["-c"]) else " ".join(words)
        return doing("Running", command) if command else doing("Using", name)

    def _tools(self) -> list[tuple[str, Any]]:
        if self.name != "exec":
            return [(self.name, jsonl.parse(self.source, _ANY))]
        from loom.agents.codex.script import tool_calls  # Indexing never needs the parser.

        return tool_calls(self.source[:_SCRIPT_LIMIT])
