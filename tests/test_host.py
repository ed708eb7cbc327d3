"""The Python process behind the editor."""

import sys

import psutil
import pytest

from loom.demo.claude import ClaudeSession
from tests.support.editor import until
from tests.support.windows import windows


def hosts(nvim):
    children = psutil.Process(nvim.pid).children()
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


def test_nothing_is_loaded_or_started_before_first_use(editor):
    nvim = editor()
    assert (
        nvim.lua(
            "return vim.tbl_filter(function(n) return n:find('^loom') end, vim.tbl_keys(package.loaded))"
        )
        == []
    )
    assert hosts(nvim) == []


def test_a_killed_host_comes_back_with_the_open_window(home, editor):
    session = ClaudeSession(home.path, home.path).start().prompt("Go")
    nvim = editor()
    nvim.command("LoomTasks")
    nvim.see("1 working")
    hosts(nvim)[0].kill()
    session.plan(("After the crash", "pending"))
    nvim.see("After the crash")


def test_a_frozen_host_does_not_hold_up_the_editor(editor):
    nvim = editor()
    nvim.command("LoomTasks")
    nvim.see("No agents at work")
    (host,) = hosts(nvim)
    host.suspend()
    nvim.keys("sq:LoomSessions<CR>typing on")
    nvim.see("> typing on")
    host.resume()
    nvim.see("No sessions found")


@pytest.mark.parametrize("ending", ["quit", "kill"])
def test_the_host_ends_with_the_editor(editor, ending):
    nvim = editor()
    nvim.command("LoomTasks")
    nvim.see("No agents at work")
    (host,) = hosts(nvim)
    getattr(nvim, ending)()
    until(lambda: not host.is_running() or host.status() == psutil.STATUS_ZOMBIE)


def test_a_projects_own_modules_never_run_in_the_host(home, editor):
    for module in ("json", "msgspec", "loom", "sitecustomize"):
        (home.path / f"{module}.py").write_text("open('ran', 'w')")
    home.env["PYTHONPATH"] = str(home.path)
    nvim = editor()
    nvim.command("LoomSessions")
    nvim.see("No sessions found")
    assert not (home.path / "ran").exists()


@pytest.mark.parametrize("command", ["LoomTasks", "LoomSessions", "LoomNew"])
def test_a_python_without_the_packages_gives_one_line(home, editor, command):
    bare = home.script("bare", f'exec "{sys.executable}" -S "$@"')
    nvim = editor(config={"python": bare}, width=80)
    nvim.command(command)
    nvim.see("loom: Python lacks msgspec: install it, or unset the python option")
    assert windows(nvim) == [1]


def test_a_missing_python_gives_one_line(editor):
    nvim = editor(config={"python": "/no/python"})
    nvim.command("LoomTasks")
    nvim.see("loom: the python option is not a program: /no/python")


def test_a_bad_option_is_named_and_its_default_is_used(editor):
    nvim = editor(config={"stale": "2h"})
    nvim.command("LoomTasks")
    nvim.see("option stale must be one of 30m, 1h")
    nvim.see("stale after 1h")


def test_setup_takes_effect_in_a_running_host(editor):
    nvim = editor()
    nvim.command("LoomTasks")
    nvim.see("stale after 1h")
    nvim.lua("require('loom').setup({ stale = '12h' })")
    nvim.see("stale after 12h")
