"""The `loom-nvim` command. Each subcommand imports its own code, as start-up is most of its time."""

import argparse
import gc
import os
import sys
from functools import partial
from importlib import import_module
from typing import Any

from loom.errors import LoomError, cause
from loom.live.windows import STALE_WINDOWS
from loom.paths import Paths

VERSION = "0.1.0"

_COMMANDS = {
    None: ("launcher", "open_editor"),
    "demo": ("launcher", "demo"),
    "tasks": ("tasks", "tasks"),
    "status": ("tasks", "status"),
    "sessions": ("sessions", "sessions"),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Left to ask for the terminal's width, argparse imports shutil on every run.
        super().__init__(formatter_class=partial(argparse.HelpFormatter, width=80), **options)


def main() -> None:
    gc.set_threshold(50_000)  # Importing makes many objects, and no garbage.
    arguments = _parse(sys.argv[1:])
    module, function = _COMMANDS[arguments.command]
    try:
        status = getattr(import_module(f"loom.cli.{module}"), function)(arguments, Paths(os.environ))
        sys.stdout.flush()
    except BrokenPipeError:
        status = 141
    except KeyboardInterrupt:
        status = 130
    except (LoomError, OSError) as error:
        print(f"loom-nvim: {cause(error)}", file=sys.stderr, flush=True)
        status = 1
    os._exit(status or 0)  # Tearing the interpreter down would add a tenth to a search.


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="loom-nvim",
        description="See what every coding agent is doing, and find any past conversation.",
        epilog="Without a command, it opens Neovim on :LoomTasks.",
    )
    parser.add_argument("--version", action="version", version=f"loom-nvim {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="loom-nvim")
    commands.add_parser("demo", help="try loom on a throw-away home, with simulated agents at work")
    tasks = commands.add_parser("tasks", help="print every agent's state and checklist")
    tasks.add_argument(
        "--stale", choices=STALE_WINDOWS, default="1h", help="hide what is older (default: 1h)"
    )
    sessions = commands.add_parser("sessions", help="search past conversations")
    sessions.add_argument(
        "query",
        nargs="*",
        metavar="QUERY",
        help='words, "phrases" and filters: agent: branch: dir: file: is: since:',
    )
    sessions.add_argument("--all", action="store_true", help="every project, not only this one")
    sessions.add_argument(
        "--limit", type=_count, metavar="N", help="0 for no limit (default: 30, and none with --json)"
    )
    for command in (tasks, sessions):
        command.add_argument("--json", action="store_true", help="print a JSON array")
    commands.add_parser("status", help="print one line of counts, for tmux")

    arguments, rest = parser.parse_known_args(argv)
    if rest and (
        arguments.command != "sessions" or any(word.startswith("--") and word != "--" for word in rest)
    ):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.query += rest
    return arguments


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"not a whole number: {text}")
    return min(int(text), sys.maxsize - 1)
