"""A throw-away home in which simulated agents have worked and are working."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from .past import write_past
from .present import Part, cast
from .projects import create_projects

BEAT_SECONDS = 1.5

_STAND_IN = """#!/bin/sh
printf "This is loom's demo stand-in for %s, not a real agent.\\n\\n" "${0##*/}"
printf 'Arguments: %s\\nDirectory: %s\\n\\nPress Enter to close it.\\n' "$*" "$PWD"
read -r _
exit 0
"""


class Stage(NamedTuple):
    env: dict[str, str]
    """The whole environment for a program that should see the demo and nothing else."""
    cwd: str


@contextmanager
def staged() -> Iterator[Stage]:
    """Put the opening scene on disk, keep the agents working, and remove everything afterwards."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="loom-demo-"))).resolve()
        code = home / "code"
        env = _environment(home)
        create_projects(code, env)
        write_past(home, code)

        parts = []
        for session, part in cast(home, code):
            stack.callback(session.start().exit)
            next(part)
            parts.append(part)

        over = threading.Event()
        player = threading.Thread(target=_play, args=(parts, over), name="loom-demo", daemon=True)
        player.start()
        stack.callback(player.join)
        stack.callback(over.set)
        yield Stage(env, str(code / "shop"))


def _play(parts: list[Part], over: threading.Event) -> None:
    while not over.wait(BEAT_SECONDS):
        for part in parts:
            next(part)


def _environment(home: Path) -> dict[str, str]:
    """Built from nothing, so that no variable can lead to the user's own agents."""
    return {
        **{name: os.environ[name] for name in ("TERM", "COLORTERM", "LANG") if name in os.environ},
        "PATH": f"{_install_stand_ins(home / 'bin')}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
    }


def _install_stand_ins(folder: Path) -> Path:
    folder.mkdir()
    for name in ("claude", "codex", "gemini"):
        (folder / name).write_text(_STAND_IN)
        (folder / name).chmod(0o755)
    return folder
