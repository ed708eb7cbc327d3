"""Loom as a lazy.nvim plugin."""

import sys

import pytest

from loom.demo.claude import ClaudeSession
from tests.plugins.hosts import PICKERS, folder, install_fzf
from tests.support.home import CHECKOUT

COMMANDS = 'cmd = { "LoomTasks", "LoomSessions" }'
either_way = pytest.mark.parametrize("loading", ["lazy = false", COMMANDS], ids=["eager", "on a command"])


def spec(name, more=""):
    return f"{{ dir = [==[{folder(name)}]==], {more} }},"


@pytest.fixture
def lazy(home, editor):
    checkout = home.tmp / "loom.nvim"  # lazy.nvim tells whose module it is by the folder's name.
    checkout.symlink_to(CHECKOUT)
    shop = home.repo()
    ClaudeSession(home.path, shop).start().prompt("Add discounts").plan(("Add table", "in_progress"))

    def start(loading, others="", *, opts=True):
        python = f"{{ python = [==[{sys.executable}]==] }}"
        init = f"""
            vim.g.loom = {"nil" if opts else python}
            vim.opt.runtimepath:prepend([==[{folder("lazy.nvim")}]==])
            require("lazy").setup({{
              {{ dir = [==[{checkout}]==], {loading}, opts = {python if opts else "{}"} }},
              {others}
            }})
        """
        return editor(shop, width=110, height=36, init=init, plugin=False)

    return start


@either_way
@pytest.mark.parametrize("opts", [True, False], ids=["opts", "empty opts and vim.g.loom"])
def test_the_commands_work_with_the_options_given(lazy, loading, opts):
    nvim = lazy(loading, opts=opts)
    assert nvim.lua("return vim.g.loaded_loom == true") is (loading != COMMANDS)
    nvim.command("LoomSessions! discounts")
    nvim.see("claude Add discounts")
    nvim.see("Sessions · all projects")
    nvim.command("LoomTasks")
    nvim.see("▶ Add table")


@either_way
def test_the_lualine_component_works_before_any_command(lazy, loading):
    nvim = lazy(loading, spec("lualine.nvim", 'opts = { sections = { lualine_x = { "loom" } } }'))
    nvim.see("● 1  ✓ 0/1")


@pytest.mark.parametrize("picker", PICKERS, ids=lambda picker: picker.name)
def test_a_picker_loads_loom_and_its_own_plugin_on_demand(home, lazy, picker):
    install_fzf(home)
    nvim = lazy(COMMANDS, "".join(spec(name, "lazy = true") for name in picker.plugins))
    nvim.command(picker.command())
    nvim.see("claude Add discounts")


def test_telescopes_command_finds_a_loom_that_is_not_loaded_yet(lazy):
    nvim = lazy(COMMANDS, spec("plenary.nvim", "lazy = true") + spec("telescope.nvim", 'cmd = "Telescope"'))
    nvim.command("Telescope loom")
    nvim.see("claude Add discounts")
