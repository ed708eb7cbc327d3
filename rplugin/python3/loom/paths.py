"""Where loom keeps its own files, and how paths relate to each other."""

import os
from collections.abc import Mapping

PACKAGE = os.path.dirname(os.path.abspath(__file__))
MAIN = os.path.join(PACKAGE, "__main__.py")


class Paths:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.home = env.get("HOME") or os.path.expanduser("~")
        self.cache = self._xdg("XDG_CACHE_HOME", ".cache")
        self.state = self._xdg("XDG_STATE_HOME", ".local/state")
        self.data = self._xdg("XDG_DATA_HOME", ".local/share")
        self.store = f"{self.state}/state.sqlite"
        self.log = f"{self.state}/log"
        self.kept = f"{self.data}/kept/v1"

    def shorten(self, path: str) -> str:
        return "~" + path[len(self.home) :] if within(path, self.home) and self.home != "/" else path

    def _xdg(self, variable: str, default: str) -> str:
        base = self.env.get(variable, "")
        return os.path.join(base if os.path.isabs(base) else os.path.join(self.home, default), "loom-nvim")


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def rebase(path: str, old: str, new: str) -> str:
    """The place under `new` that `path` has under `old`; `new` itself if it has none."""
    return new + path[len(old) :] if within(path, old) else new
