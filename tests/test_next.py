import os
import shutil
import subprocess
import time

import psutil
import pytest

from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from tests.support.editor import until
from tests.support.stand_in import SESSIONS, conversation, types_into

TMUX = shutil.which("tmux")  # On import, before a test's PATH hides it.


@pytest.fixture
def tmux(home):
    """Talks to a server of this test's own, whose socket is in the scratch TMPDIR."""
    if not TMUX:
        pytest.skip("tmux is not installed")
    (home.bin / "tmux").symlink_to(TMUX)
    home.env["TMUX_TMPDIR"] = str(home.tmp)
    socket = home.tmp / f"tmux-{os.getuid()}" / "default"
    if len(bytes(socket)) > 100:
        pytest.skip("the scratch folder's path is too long for a socket")
    socket.parent.mkdir(mode=0o700)

    def run(*args):
        argv = [TMUX, "-S", socket, "-f", os.devnull, *args]
        return subprocess.check_output(argv, env=home.env, stdin=subprocess.DEVNULL, text=True).strip()

    run("new-session", "-d", "-s", "work", "cat")
    yield run
    run("kill-server")


def waiting_in(home, shop, pid=None, **options):
    return ClaudeSession(home.path, shop, **options).start(pid).prompt("Deploy it").call("make deploy").wait()


def test_next_goes_to_the_longest_waiting_agent_and_then_round_the_others(home, editor, cli, shop):
    nvim = editor(shop)
    runs = []
    for _ in range(3):
        nvim.command("LoomNew")
        runs.append(cli.next(nvim))
        nvim.command("hide")
    runs = [runs[1], runs[0], runs[2]]
    for place, run in enumerate(runs):
        waiting_in(home, shop, run.pid, clock=Clock(time.time() + place))

    for run in [*runs, runs[0]]:
        nvim.command("LoomNext")
        types_into(nvim, run)


def test_next_finds_an_agent_in_a_terminal_that_the_user_opened(home, editor, cli, shop):
    nvim = editor(shop)
    nvim.command("terminal claude")
    run = cli.next(nvim)
    nvim.command("enew")
    waiting_in(home, shop, run.pid)
    nvim.command("LoomNext")

    types_into(nvim, run)


def test_an_agent_that_starts_waiting_is_announced_while_the_user_types_at_another(home, editor, cli, shop):
    nvim = editor(shop)
    nvim.command("LoomNew")
    run = cli.next(nvim)
    types_into(nvim, run)
    session = waiting_in(home, shop)
    nvim.see("needs permission")
    nvim.lua("vim.api.nvim_chan_send(vim.bo.channel, 'x')")
    nvim.until(lambda: run.keys.read_bytes().endswith(b"x"))

    assert "needs permission" in nvim.lines()[-1]
    session.exit()


@pytest.mark.parametrize(("agent", "product"), [("claude", "Claude Code"), ("codex", "Codex")])
def test_a_turn_between_two_ticks_is_announced_once_and_an_old_one_never(home, editor, shop, agent, product):
    session = SESSIONS[agent](home.path, shop).start().prompt("Quick").answer("Done")
    nvim = editor(init="said = {} vim.notify = function(text) table.insert(said, text) end")
    nvim.command("LoomTasks")
    nvim.see("Quick")
    [host] = psutil.Process(nvim.pid).children()
    host.suspend()
    session.prompt("Again").answer("Done")
    host.resume()
    nvim.until(lambda: nvim.lua("return #said"))
    session.prompt("More")
    nvim.see("1 working")

    assert nvim.lua("return said") == [f"loom: {product} finished: Quick"]
    session.exit()


def test_next_says_where_an_agent_outside_the_editor_runs(home, editor, shop):
    session = waiting_in(home, shop)
    nvim = editor()
    nvim.command("LoomNext")

    nvim.see(f"Claude Code runs as pid {session.pid}, in ~/code/shop")
    session.exit()


@pytest.mark.parametrize("inside", [True, False], ids=["editor in tmux", "editor outside"])
def test_next_switches_to_an_agents_tmux_pane_or_names_it(home, editor, shop, tmux, inside):
    pane, pid = tmux("new-window", "-d", "-P", "-F", "#{pane_id} #{pane_pid}", "cat").split()
    tmux("split-window", "-t", pane, "cat")
    if inside:
        home.env["TMUX"], home.env["TMUX_PANE"] = tmux("display", "-p", "#{socket_path},#{pid},0|#D").split(
            "|"
        )
    waiting_in(home, shop, int(pid))
    nvim = editor()
    nvim.command("LoomNext")

    if inside:
        until(lambda: tmux("display", "-p", "-t", "work:", "#D") == pane)
    else:
        nvim.see("Claude Code runs in tmux pane work:1.0, in ~/code/shop")


def test_o_on_the_board_resumes_a_session_that_died(home, editor, cli, shop):
    session = conversation(home, shop).start().prompt("Go on").crash()
    nvim = editor()
    nvim.command("LoomTasks")
    nvim.see("stopped")
    nvim.keys("o")

    run = cli.next(nvim)
    assert (run.args, run.cwd) == (["--resume", session.id], shop)
    types_into(nvim, run)
