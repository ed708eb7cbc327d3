"""The three model APIs: which requests are side requests, and how each step goes over the wire."""

import json
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from tests.agents.script import Status

Json = dict[str, Any]

TITLE = "Scripted session"


@dataclass(frozen=True)
class Request:
    path: str
    body: Json

    @property
    def text(self) -> str:
        return json.dumps(self.body, ensure_ascii=False)

    def __contains__(self, text: str) -> bool:
        """Whether the model was sent this text, in any part of the request."""
        return _escaped(text) in self.text


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json | str


class ScriptError(Exception):
    """The agent and the script disagree."""


class Protocol(ABC):
    @abstractmethod
    def side_answer(self, request: Request) -> str | None:
        """The answer to a request that is no part of the conversation, such as one for a title."""

    @abstractmethod
    def plan(self, tasks: dict[str, Status], latest: Callable[[], Request]) -> Iterator[Call]:
        """The calls that write a checklist. `latest()` holds the result of the call before.

        Raises ScriptError if lists are off. With Claude Code and Codex only that result tells, since
        a resumed history still declares the tools of earlier launches.
        """

    @abstractmethod
    def shell(self, command: str, *, approval: bool) -> Call: ...

    @abstractmethod
    def write(self, path: str, line: str) -> Call: ...

    @abstractmethod
    def encode(self, reply: Call | str, request: Request) -> tuple[str, str]:
        """The content type and the body of the response."""


class Anthropic(Protocol):
    def side_answer(self, request):
        return None if request.body.get("tools") else json.dumps({"title": TITLE})

    def plan(self, tasks, latest):
        for call in self._task_calls(tasks, latest):
            yield call
            if f"No such tool available: {call.tool}" in latest():
                raise ScriptError(f"Claude Code offers no {call.tool} tool")

    def _task_calls(self, tasks: dict[str, Status], latest: Callable[[], Request]) -> Iterator[Call]:
        created = r"Task #(\d+) created successfully: "
        for subject, status in tasks.items():
            if not _task_id(created, subject, latest()):
                yield Call("TaskCreate", {"subject": subject, "description": f"About: {subject}"})
            if status != "pending":
                yield Call("TaskUpdate", {"taskId": _task_id(created, subject, latest()), "status": status})

    def shell(self, command, *, approval):
        return Call("Bash", {"command": command})

    def write(self, path, line):
        return Call("Write", {"file_path": path, "content": f"{line}\n"})

    def encode(self, reply, request):
        if isinstance(reply, Call):
            block = {"type": "tool_use", "id": _new_id("toolu"), "name": reply.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
            stop_reason = "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": reply}
            stop_reason = "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": _new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [],
            "stop_reason": None,
            "usage": usage,
        }
        return _event_stream(
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAi(Protocol):
    def side_answer(self, request):
        schema = request.body.get("text", {}).get("format", {}).get("schema")
        return json.dumps(dict.fromkeys(schema["properties"], TITLE)) if schema else None

    def plan(self, tasks, latest):
        steps = [{"step": step, "status": status} for step, status in tasks.items()]
        yield Call("update_plan", {"plan": steps})
        result = latest().body["input"][-1]
        if not re.search("Plan updated|Script completed", json.dumps(result)):
            raise ScriptError(f"Codex offers no working update_plan tool: {result}")

    def shell(self, command, *, approval):
        escalation = {"sandbox_permissions": "require_escalated", "justification": "Scripted"}
        return Call("exec_command", {"cmd": command, **(escalation if approval else {})})

    def write(self, path, line):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch")

    def encode(self, reply, request):
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        response_id = _new_id("resp")
        return _event_stream(
            {"type": "response.created", "response": {"id": response_id}},
            {"type": "response.output_item.done", "item": self._item(reply, request)},
            {"type": "response.completed", "response": {"id": response_id, "usage": usage}},
        )

    def _item(self, reply: Call | str, request: Request) -> Json:
        if isinstance(reply, str):
            content = [{"type": "output_text", "text": reply}]
            return {"type": "message", "role": "assistant", "phase": "final_answer", "content": content}
        call_id, arguments = _new_id("call"), json.dumps(reply.arguments)
        if self._offers(reply.tool, request):
            return {"type": "function_call", "call_id": call_id, "name": reply.tool, "arguments": arguments}
        # Most models reach their tools only through JavaScript.
        source = f"text(await tools.{reply.tool}({arguments}))"
        return {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": source}

    @staticmethod
    def _offers(name: str, request: Request) -> bool:
        return any(tool.get("name") == name for tool in request.body.get("tools") or [])


class Google(Protocol):
    def side_answer(self, request):
        if ":streamGenerateContent" in request.path:
            return None
        if request.body.get("generationConfig", {}).get("responseMimeType") == "application/json":
            return json.dumps({"complexity_reasoning": "Scripted", "complexity_score": 80})
        return TITLE

    def plan(self, tasks, latest):
        offered = {
            function["name"] for tool in latest().body["tools"] for function in tool["functionDeclarations"]
        }
        if "tracker_create_task" in offered:
            yield from self._tracker_calls(tasks, latest)
        elif "write_todos" in offered:
            todos = [{"description": subject, "status": status} for subject, status in tasks.items()]
            yield Call("write_todos", {"todos": todos})
        else:
            raise ScriptError("Gemini offers no tracker and no write_todos")

    def _tracker_calls(self, tasks: dict[str, Status], latest: Callable[[], Request]) -> Iterator[Call]:
        created = r"Created task (\w+): "
        for subject, status in tasks.items():
            if not _task_id(created, subject, latest()):
                task = {"title": subject, "description": f"About: {subject}", "type": "task"}
                yield Call("tracker_create_task", task)
            if status != "pending":
                state = "closed" if status == "completed" else status
                task = {"id": _task_id(created, subject, latest()), "status": state}
                yield Call("tracker_update_task", task)

    def shell(self, command, *, approval):
        return Call("run_shell_command", {"command": command})

    def write(self, path, line):
        return Call("write_file", {"file_path": path, "content": f"{line}\n"})

    def encode(self, reply, request):
        if isinstance(reply, Call):
            part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
        else:
            part = {"text": reply}
        response = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
        }
        if ":streamGenerateContent" in request.path:
            return _event_stream(response)
        return "application/json", json.dumps(response)


def protocol_for(path: str) -> Protocol | None:
    endpoint = path.partition("?")[0]
    if endpoint == "/v1/messages":
        return Anthropic()
    if endpoint == "/v1/responses":
        return OpenAi()
    if endpoint.endswith((":generateContent", ":streamGenerateContent")):
        return Google()
    return None


def _task_id(created: str, subject: str, request: Request) -> str | None:
    """The id that the agent gave a task. It is in the history, so it outlives a resume or a fork."""
    match = re.search(created + re.escape(_escaped(subject)) + r'["\\]', request.text)
    return match[1] if match else None


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def _event_stream(*events: Json) -> tuple[str, str]:
    lines = []
    for event in events:
        if "type" in event:
            lines.append(f"event: {event['type']}\n")
        lines.append(f"data: {json.dumps(event)}\n\n")
    return "text/event-stream", "".join(lines)
