"""`loom-nvim` and `loom-nvim demo`: Neovim with the plugin loaded."""

import os
import shutil
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from loom.errors import LoomError
from loom.paths import MAIN, PACKAGE, Paths

# Before the user's configuration, so that what it requires is this loom even if it has another.
_BEFORE = """lua
local runtime = vim.env.LOOM_RUNTIME
vim.g.loom_launcher = { python = vim.env.LOOM_PYTHON, main = vim.env.LOOM_MAIN, runtime = runtime }
for _, name in ipairs(vim.split(vim.env.LOOM_MODULES, ' ')) do
  package.preload[name:gsub('/init$', ''):gsub('/', '.')] = function()
    return dofile(runtime .. '/lua/' .. name .. '.lua')
  end
end
vim.opt.runtimepath:prepend(runtime)
vim.env.LOOM_PYTHON, vim.env.LOOM_MAIN, vim.env.LOOM_RUNTIME, vim.env.LOOM_MODULES = nil
""".replace("\n", " ")
# After it, because lazy.nvim resets 'runtimepath'.
_AFTER = """lua
local runtime = vim.g.loom_launcher.runtime
vim.opt.runtimepath:prepend(runtime)
if vim.fn.exists(':LoomTasks') ~= 2 then dofile(runtime .. '/plugin/loom.lua') end
if vim.fn.exists(':LoomTasks') == 2 then vim.schedule(vim.cmd.LoomTasks) end
""".replace("\n", " ")
_LOAD = ("--cmd", _BEFORE, "-c", _AFTER)
_DEMO = """lua
vim.o.laststatus = 3
vim.opt.shortmess:append('I')
vim.o.statusline = ' loom demo  :LoomTasks  :LoomSessions  :qa!%=%{v:lua.require("loom").statusline()} '
""".replace("\n", " ")


def open_editor(arguments: Namespace, paths: Paths) -> None:
    os.execve(_nvim(), ["nvim", *_LOAD], _environment(paths.env))


def demo(arguments: Namespace, paths: Paths) -> int:
    from loom.demo.stage import staged

    for ending in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)  # So that the stage is cleared away.
    if sys.stdin.isatty() and sys.stdout.isatty():
        commands = [[_nvim(), "-i", "NONE", *_LOAD, "-c", _DEMO]]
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
    lua = Path(runtime, "lua")
    modules = " ".join(str(path.relative_to(lua).with_suffix("")) for path in lua.glob("loom/**/*.lua"))
    ours = {
        "LOOM_PYTHON": sys.executable,
        "LOOM_MAIN": MAIN,
        "LOOM_RUNTIME": runtime,
        "LOOM_MODULES": modules,
    }
    return {**base, **ours}
