"""Draws the README's pictures from the demo's real screen: `make screenshots`."""

import contextlib
import os
import tempfile
from pathlib import Path

from loom.demo.stage import staged
from tests.support.editor import Editor
from tests.support.home import CHECKOUT, Home

INIT = """
vim.o.termguicolors, vim.o.ruler, vim.o.showmode, vim.o.laststatus = true, false, false, 3
vim.opt.shortmess:append("I")
vim.o.fillchars = "eob: "
vim.o.statusline = '%=%{v:lua.require("loom").statusline()} '
"""


def main():
    with tempfile.TemporaryDirectory() as root, staged() as stage:
        home = Home(Path(root))
        home.env |= stage.env | {"PATH": f"{stage.env['PATH'].split(os.pathsep)[0]}{os.pathsep}{home.bin}"}
        with contextlib.closing(Editor(home, Path(stage.cwd), width=102, height=31, init=INIT)) as nvim:
            nvim.command("LoomTasks")
            nvim.see("needs permission 3s")
            nvim.command("echo")
            nvim.screenshot(CHECKOUT / "doc/tasks.png")
            nvim.keys("q:LoomSessions!<CR>")
            nvim.see("Speed up the product page")
            nvim.keys("order")
            nvim.see_no("Find broken links")
            nvim.see("Index orders by customer")
            nvim.lua("vim.cmd.echo()")
            nvim.screenshot(CHECKOUT / "doc/sessions.png")


if __name__ == "__main__":
    main()
