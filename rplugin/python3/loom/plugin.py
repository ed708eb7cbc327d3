"""The pynvim host: requests in, replies and events out, and the timers. Nothing else imports pynvim."""

import json
import os
import threading
from collections.abc import Callable
from typing import Any

import msgspec
import pynvim

from loom.editor.service import Service
from loom.log import open_log
from loom.paths import PACKAGE, Paths


@pynvim.plugin
class Loom:
    """The service's `Host`. No call here waits for the editor, and the editor waits for none."""

    def __init__(self, nvim: pynvim.Nvim) -> None:
        self._nvim = nvim
        paths = Paths(os.environ)
        open_log(paths.log)
        self._service = Service(self, paths)

    @pynvim.rpc_export("loom")
    def request(self, ticket: int, method: str, params: dict[str, Any]) -> None:
        self._service.handle(ticket, method, params or {})

    def emit(self, event: str | int, payload: object) -> None:
        # As JSON, a text with a broken character can't make the send fail, and null needs no vim.NIL.
        data = json.dumps(msgspec.to_builtins(payload), ensure_ascii=False).encode(errors="replace")
        self._nvim.exec_lua("require('loom.host').receive(...)", event, data, async_=True)

    def later(self, seconds: float, work: Callable[[], None]) -> Callable[[], None]:
        return self._nvim.loop.call_later(seconds, work).cancel

    def soon(self, work: Callable[[], None]) -> None:
        self._nvim.loop.call_soon_threadsafe(work)

    def apart(self, work: Callable[[], None], *, must_finish: bool = False) -> None:
        threading.Thread(target=work, daemon=not must_finish).start()


def serve() -> None:
    try:
        # The host imports a plugin by the name of its file, less the extension.
        pynvim.Host(pynvim.attach("stdio")).start([f"{os.path.dirname(PACKAGE)}/loom.plugin.py"])
    finally:
        # The editor has gone, and does not wait for this.
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()
        os._exit(0)
