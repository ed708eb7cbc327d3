"""A model API on loopback that follows a script, whichever agent calls it."""

import json
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.agents.protocols import Call, Protocol, Request, ScriptError, protocol_for
from tests.agents.script import Answer, Hold, Plan, ReportCwd, Shell, Step, Write


class FakeApi(ThreadingHTTPServer):
    """Each request of the conversation gets the script's next reply, and is kept in `requests`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Request] = []
        self.errors: list[str] = []
        self.cwd: str | None = None
        self._steps: deque[Step] = deque()
        self._replies: Iterator[Call | str | Hold] = iter(())
        self._lock = threading.Lock()

    def script(self, *steps: Step) -> None:
        """Replace what is left of the script, as after an agent was killed in the middle of it."""
        with self._lock:
            self._steps = deque(steps)
            self._replies = iter(())

    def reply(self, protocol: Protocol, request: Request) -> Call | str:
        if (answer := protocol.side_answer(request)) is not None:
            return answer
        self.requests.append(request)
        try:
            while isinstance(reply := self._next_reply(protocol), Hold):
                reply.reached.set()
                reply.released.wait()
        except ScriptError as error:
            # An HTTP error would only make the agent retry.
            self.errors.append(str(error))
            return f"Script error: {error}"
        return reply

    def _next_reply(self, protocol: Protocol) -> Call | str | Hold:
        with self._lock:
            while (reply := next(self._replies, None)) is None:
                if not self._steps:
                    raise ScriptError("a request came after the script's end")
                self._replies = self._perform(self._steps.popleft(), protocol)
            return reply

    def _perform(self, step: Step, protocol: Protocol) -> Iterator[Call | str | Hold]:
        match step:
            case Plan(tasks):
                yield from protocol.plan(tasks, lambda: self.requests[-1])
            case Shell(command):
                yield protocol.shell(command, approval=True)
            case Write(path, line):
                yield protocol.write(str(path), line)
            case ReportCwd():
                # The prompt names the directory too, so the shell's answer needs a mark of its own.
                mark = f"cwd-{len(self.requests)}"
                yield protocol.shell(f"echo {mark} && pwd", approval=False)
                printed = re.search(rf'{mark}(?:\\+r)?\\+n(/[^"\\]*)', self.requests[-1].text)
                if not printed:
                    raise ScriptError("the shell did not print its directory")
                self.cwd = printed[1]
            case Answer(text):
                yield text
            case Hold():
                yield step


class _Handler(BaseHTTPRequestHandler):
    server: FakeApi

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        protocol = protocol_for(self.path)
        if protocol is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        request = Request(self.path, json.loads(body))
        content_type, response = protocol.encode(self.server.reply(protocol, request), request)
        with suppress(ConnectionError):  # Tests kill agents in the middle of a request.
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(response.encode())

    def log_message(self, *args: object) -> None:
        pass
