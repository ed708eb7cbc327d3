"""`loom-nvim` and `loom-nvim demo`: Neovim with the plugin loaded."""

import os
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Mapping

from loom.errors import LoomError
from loom.paths import MAIN, PACKAGE, Paths

# As a `-c` command it runs after the user's configuration, where lazy.nvim resets 'runtimepath'.
_LOAD = """lua
vim.g.loom_launcher = { python = vim.env.LOOM_PYTHON, main = vim.env.LOOM_MAIN }
vim.opt.runtimepath:prepend(vim.env.LOOM_RUNTIME)
dofile(vim.env.LOOM_RUNTIME .. '/plugin/loom.lua')
if vim.fn.exists(':LoomTasks') == 2 then vim.schedule(vim.cmd.LoomTasks) end
""".replace("\n", " ")
_DEMO = """lua
vim.o.laststatus = 3
vim.opt.shortmess:append('I')
vim.o.statusline = ' loom demo  :LoomTasks  :LoomSessions  :qa!%=%{v:lua.require("loom").statusline()} '
""".replace("\n", " ")


def open_editor(arguments: Namespace, paths: Paths) -> None:
    os.execve(_nvim(), ["nvim", "-c", _LOAD], _environment(paths.env))


def demo(arguments: Namespace, paths: Paths) -> int:
    from loom.demo.stage import staged

    for ending in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)  # So that the stage is cleared away.
    if sys.stdin.isatty() and sys.stdout.isatty():
        commands = [[_nvim(), "-i", "NONE", "-c", _LOAD, "-c", _DEMO]]
    else:
        commands = [[sys.executable, "-I", MAIN, *words] for words in (["tasks"], ["sessions", "--all"])]
    with staged() as stage:
        for place, command in enumerate(commands):
            print(end="\n" * place, flush=True)
            if status := subprocess.call(command, env=_environment(stage.env), cwd=stage.cwd):
                return status
    return 0


def _nvim() -> str:
    if nvim := shutil.which("nvim"):
        return nvim
    raise LoomError("nvim not found: install Neovim 0.11 or later")


def _environment(base: Mapping[str, str]) -> dict[str, str]:
    packaged = f"{PACKAGE}/runtime"  # A wheel has the Lua inside; a checkout has it three folders up.
    runtime = packaged if os.path.isdir(packaged) else os.path.normpath(f"{PACKAGE}/../../..")
    return {**base, "LOOM_PYTHON": sys.executable, "LOOM_MAIN": MAIN, "LOOM_RUNTIME": runtime}
