"""A real Neovim, driven by real keys and observed through its screen.

This speaks msgpack-RPC itself, on one thread: pynvim's client has no timeouts, and would hang at a prompt.
"""

import contextlib
import itertools
import json
import os
import re
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgpack
import psutil

from tests.support.home import CHECKOUT, Home
from tests.support.screen import Highlight, Screen

T = TypeVar("T")

_REQUEST, _RESPONSE, _NOTIFICATION = range(3)
_TIMEOUT = 10.0
_POLL_INTERVAL = 0.01
_SHOWING_A_MESSAGE = {"mode": "r", "blocking": False}
_CRASH = re.compile(r"[Tt]raceback|E51\d\d:|Error executing|Error detected while|^Error in ", re.MULTILINE)


def until(predicate: Callable[[], T], timeout: float = _TIMEOUT) -> T:
    """Wait for a condition outside the editor, and return the predicate's first true value."""
    __tracebackhide__ = True
    deadline = time.perf_counter() + timeout
    while not (value := predicate()):
        assert time.perf_counter() < deadline, f"Still false after {timeout} s"
        time.sleep(_POLL_INTERVAL)
    return value


class Editor:
    """`nvim --embed` in a scratch home. Call `close` when done.

    `config` becomes `vim.g.loom` (None unsets an option), and the Lua in `init` runs after that.
    With `plugin=False`, Neovim knows nothing of loom.
    """

    def __init__(
        self,
        home: Home,
        cwd: Path | None = None,
        width: int = 100,
        height: int = 30,
        config: Mapping[str, Any] | None = None,
        args: Sequence[str | Path] = (),
        init: str = "",
        plugin: bool = True,
    ) -> None:
        self.painted_at = 0.0  # The perf_counter() at which the latest frame was read.
        self._screen = Screen()
        self._unpacker = msgpack.Unpacker(unicode_errors="replace")
        self._request_ids = itertools.count()
        self._responses: dict[int, tuple[Any, Any]] = {}
        self._disconnected = False
        self._descendants: set[psutil.Process] = set()

        if plugin:
            init = _load_plugin(config or {}) + init
        with tempfile.NamedTemporaryFile(suffix=".lua", dir=home.tmp, delete=False) as file:
            file.write(init.encode())
        self._process = subprocess.Popen(
            ["nvim", "--embed", "-n", "-i", "NONE", "-u", file.name, *args],
            cwd=cwd or home.path,
            env=home.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.pid = self._process.pid
        try:
            self._request("nvim_ui_attach", width, height, {"ext_linegrid": True})
            self.until(lambda: self.lua("return vim.v.vim_did_enter") and self.painted_at)
        except BaseException:
            self._release()
            raise

    # Acting

    def keys(self, text: str) -> None:
        """Type keys, in Vim's notation: `jj<CR>`."""
        untyped = text.encode()
        while untyped:  # Neovim takes only as much as fits its input buffer.
            untyped = untyped[self._request("nvim_input", untyped) :]

    def command(self, text: str) -> None:
        """Type `:text<CR>` from any mode."""
        self.keys(r"<C-\><C-n>:" + text.replace("<", "<lt>") + "<CR>")

    def lua(self, code: str, *args: Any) -> Any:
        """Run Lua, which gets `args` as `...`, and return its result."""
        return self._request("nvim_exec_lua", code, args)

    def click(self, row: int, column: int) -> None:
        for action in ("press", "release"):
            self._request("nvim_input_mouse", "left", action, "", 0, row, column)

    def click_on(self, text: str) -> None:
        self.click(*self.cell_of(text))

    def resize(self, width: int, height: int) -> None:
        self._request("nvim_ui_try_resize", width, height)

    # Looking

    def lines(self) -> list[str]:
        """The screen's rows without trailing spaces, once Neovim has handled the keys typed so far."""
        return self._settled().lines()

    def text(self) -> str:
        return self._settled().text()

    def cell_of(self, text: str) -> tuple[int, int]:
        """Wait for `text`, and return the row and column of its first cell, from 0."""
        self._settled()
        return self._wait(lambda: self._screen.find(text), f"{text!r} is not on the screen")

    def highlight_at(self, text: str) -> Highlight:
        return self._screen.highlight(*self.cell_of(text))

    def cursor_line(self) -> str:
        return self._request("nvim_get_current_line")

    def messages(self) -> str:
        return self.lua("return vim.fn.execute('messages')").strip()

    def screenshot(self, path: str | Path) -> None:
        from tests.support import picture  # Only the few callers pay for importing Pillow.

        picture.draw(self._settled()).save(path)

    # Waiting

    def see(self, wanted: str | re.Pattern[str], timeout: float = _TIMEOUT) -> None:
        """Wait until the screen shows a literal text, or matches a compiled pattern."""
        __tracebackhide__ = True
        self._wait(lambda: self._shows(wanted), f"{wanted!r} is not on the screen", timeout)

    def see_no(self, unwanted: str | re.Pattern[str], timeout: float = _TIMEOUT) -> None:
        __tracebackhide__ = True
        self._settled()  # Or it would pass on a frame from before the last keys.
        self._wait(lambda: not self._shows(unwanted), f"{unwanted!r} is still on the screen", timeout)

    def until(self, predicate: Callable[[], T], timeout: float = _TIMEOUT) -> T:
        """Wait for any condition, and return the predicate's first true value."""
        __tracebackhide__ = True
        return self._wait(predicate, "The condition is still false", timeout)

    # Ending

    def quit(self) -> None:
        """Run `:qa!` and wait for the exit. Fails if the user would have met a prompt or a traceback."""
        __tracebackhide__ = True
        if self._mode()["mode"] in ("r", "rm"):
            raise self._failure("Neovim is at a hit-enter prompt")
        if self._mode()["blocking"]:
            self.keys("<Esc>")
        if _CRASH.search(messages := self.messages()):
            raise self._failure(f"Something crashed:\n{messages}")
        self._note_descendants()
        with contextlib.suppress(ConnectionError):
            self._request("nvim_command", "qa!")
        self._process.wait(_TIMEOUT)

    def kill(self) -> None:
        """`kill -9` Neovim alone, so that a test can watch what becomes of its children."""
        self._note_descendants()
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """Quit, if Neovim still runs, and end every process that it left behind."""
        __tracebackhide__ = True
        try:
            if self._process.poll() is None:
                with contextlib.suppress(ConnectionError):  # It may be on its way out already.
                    self.quit()
        finally:
            self._release()

    def _release(self) -> None:
        self.kill()
        for process in self._descendants:
            with contextlib.suppress(psutil.NoSuchProcess):  # Also raised if the pid has been reused.
                process.kill()
        self._process.stdout.close()
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def _note_descendants(self) -> None:
        if self._process.poll() is None:
            self._descendants.update(psutil.Process(self.pid).children(recursive=True))

    # The connection

    def _shows(self, wanted: str | re.Pattern[str]) -> bool:
        text = self._screen.text()
        return wanted in text if isinstance(wanted, str) else bool(wanted.search(text))

    def _settled(self) -> Screen:
        self._mode()
        return self._screen

    def _mode(self) -> dict[str, Any]:
        """Neovim answers this when it next waits for a key: after drawing, and even at a prompt.

        It also answers while it shows a message for the time in 'messagesopt', and then is asked again.
        """

        def ask() -> dict[str, Any] | None:
            request_id = self._send("nvim_get_mode")
            _, mode = self._wait(lambda: self._responses.pop(request_id, None), "Neovim does not answer")
            return None if mode == _SHOWING_A_MESSAGE else mode

        return until(ask)

    def _request(self, method: str, *args: Any) -> Any:
        request_id = self._send(method, *args)
        suspicious_at = time.perf_counter() + 1

        def answered() -> bool:
            late = request_id not in self._responses and time.perf_counter() > suspicious_at
            if late and self._mode()["blocking"] and request_id not in self._responses:
                raise self._failure(f"Neovim waits for a key, and cannot answer {method}")
            return request_id in self._responses

        self._wait(answered, f"Neovim does not answer {method}")
        error, result = self._responses.pop(request_id)
        if error:
            raise self._failure(error[1])
        return result

    def _send(self, method: str, *args: Any) -> int:
        request_id = next(self._request_ids)
        self._process.stdin.write(msgpack.packb([_REQUEST, request_id, method, args], default=os.fspath))
        self._process.stdin.flush()
        return request_id

    def _wait(self, predicate: Callable[[], T], complaint: str, timeout: float = _TIMEOUT) -> T:
        __tracebackhide__ = True
        deadline = time.perf_counter() + timeout
        while self._receive(0) and time.perf_counter() < deadline:
            pass  # Catch up first, or the predicate would judge an old frame.
        while not (value := predicate()):
            if self._disconnected:
                raise ConnectionError(f"Neovim has exited. Its last screen:\n{self._screen.text()}")
            if time.perf_counter() > deadline:
                raise self._failure(f"{complaint} after {timeout} s")
            self._receive(_POLL_INTERVAL)
        return value

    def _receive(self, timeout: float) -> bool:
        """Handle what Neovim has sent, as soon as there is any. Returns whether there was."""
        if not select.select([self._process.stdout], [], [], timeout)[0]:
            return False
        data = os.read(self._process.stdout.fileno(), 1 << 20)
        received_at = time.perf_counter()
        self._disconnected = not data
        self._unpacker.feed(data)
        for kind, *body in self._unpacker:
            if kind == _RESPONSE:
                request_id, error, result = body
                self._responses[request_id] = (error, result)
            elif kind == _NOTIFICATION and body[0] == "redraw" and self._screen.redraw(body[1]):
                self.painted_at = received_at
        return bool(data)

    def _failure(self, complaint: str) -> AssertionError:
        return AssertionError("\n".join([complaint, *(f"|{line}" for line in self._screen.lines())]))


def _load_plugin(config: Mapping[str, Any]) -> str:
    options = json.dumps({"python": sys.executable, **config}, default=os.fspath)
    return (
        f"vim.opt.runtimepath:prepend([==[{CHECKOUT}]==])\n"
        f"vim.g.loom = vim.json.decode([==[{options}]==], {{ luanil = {{ object = true }} }})\n"
    )
