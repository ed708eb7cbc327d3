"""Other people's plugins: where they are, and how each picker is set up and opened."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.home import CHECKOUT, Home

REPOSITORIES = {
    "fzf-lua": "ibhagwan",
    "lazy.nvim": "folke",
    "lualine.nvim": "nvim-lualine",
    "plenary.nvim": "nvim-lua",
    "snacks.nvim": "folke",
    "telescope.nvim": "nvim-telescope",
}

# fzf-lua closes its window when Neovim is about to exit, and that cancels a `:qa!` given there.
LEAVE_FZF = "if FzfLua then FzfLua.hide() end"

# Read on import, before a test replaces the environment.
_GIVEN = os.environ.get("PLUGINS")
_CLONES = CHECKOUT / ".tools" / "plugins"
_FZF = shutil.which("fzf", path=os.pathsep.join([*os.get_exec_path(), str(CHECKOUT / ".tools" / "bin")]))


def folder(name: str) -> Path:
    """In $PLUGINS if it is there, else where `clone_missing` puts it."""
    return Path(_GIVEN, name).resolve() if _GIVEN and Path(_GIVEN, name).is_dir() else _CLONES / name


def clone_missing() -> None:
    for name, owner in REPOSITORIES.items():
        if not folder(name).is_dir():
            url = f"https://github.com/{owner}/{name}"
            subprocess.run(["git", "clone", "--depth=1", url, folder(name)], check=True)


def on_runtimepath(*names: str) -> str:
    return "".join(f"vim.opt.runtimepath:append([==[{folder(name)}]==])\n" for name in names)


def install_fzf(home: Home) -> None:
    assert _FZF, "fzf is not on PATH; run the tests with `make test-plugins`"
    (home.bin / "fzf").symlink_to(_FZF)


@dataclass(frozen=True)
class Picker:
    name: str
    plugins: tuple[str, ...]
    setup: str
    next: str
    """The key for the next row in loom's order."""
    close: str
    bring_back: str
    """The plugin's own command for the last picker."""

    @property
    def init(self) -> str:
        return on_runtimepath(*self.plugins) + self.setup + "\n"

    def command(self, options: str = "") -> str:
        return f"lua require('loom.pickers.{self.name}').open({{ {options} }})"


SNACKS = Picker(
    "snacks",
    ("snacks.nvim",),
    "require('snacks').setup({ picker = { ui_select = false } })",
    next="<Down>",
    close="<Esc><Esc>",
    bring_back="lua Snacks.picker.resume()",
)
TELESCOPE = Picker(
    "telescope",
    ("plenary.nvim", "telescope.nvim"),
    "require('telescope').setup()",
    next="<Up>",
    close="<Esc><Esc>",
    bring_back="Telescope resume",
)
FZF_LUA = Picker(
    "fzf_lua",
    ("fzf-lua",),
    "require('fzf-lua').setup()",
    next="<Down>",
    close="<Esc>",
    bring_back="FzfLua resume",
)
PICKERS = [SNACKS, TELESCOPE, FZF_LUA]

if __name__ == "__main__":
    clone_missing()
