import time

import pytest

from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from tests.support.stand_in import NOT_FOUND, QUIT, conversation, store, types_into


def polled(nvim):
    """Every action starts with a tick, so after this one loom has seen what was written before."""
    nvim.command("messages clear | LoomNext")
    nvim.until(lambda: "no agent is waiting" in nvim.messages())


def test_without_a_pin_the_directorys_newest_session_resumes(home, editor, cli, shop):
    conversation(home, shop, clock=Clock(time.time() - 120))
    newest = conversation(home, shop, "gemini", clock=Clock(time.time() - 60))
    conversation(home, home.repo("blog"))
    nvim = editor(shop)
    nvim.command("LoomResume")

    assert cli.next(nvim).args == ["--resume", newest.id]


@pytest.mark.parametrize("cd", ["lcd", "tcd"])
def test_each_directory_has_its_own_pin(home, editor, cli, shop, cd):
    nvim = editor(args=["-o2"])
    for directory in (shop, home.repo("blog")):
        pinned = conversation(home, directory, clock=Clock(time.time() - 60))
        conversation(home, directory)
        store(home).pin(str(directory), ("claude", pinned.id))
        nvim.command(f"1wincmd w | silent {cd} {directory} | LoomResume")

        run = cli.next(nvim)
        assert (run.args, run.cwd) == (["--resume", pinned.id], directory)


def test_a_pin_is_replaced_only_by_a_successful_turn(home, editor, cli, shop):
    old = {str(shop): ("codex", conversation(home, shop, "codex").id)}
    store(home).pin(str(shop), old[str(shop)])
    nvim = editor(shop)
    nvim.command("LoomNew claude")
    new = ClaudeSession(home.path, shop).start(cli.next(nvim).pid)
    for unsuccessful in (new.fail, new.interrupt, lambda: new.say("Looking")):
        new.prompt("Try again")
        unsuccessful()
        polled(nvim)
        assert store(home).pins() == old

    new.answer("Done")
    nvim.until(lambda: store(home).pins() == {str(shop): ("claude", new.id)})


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_resumed_session_earns_the_pin_by_a_new_turn_not_an_old_one(home, editor, cli, shop, agent):
    session = conversation(home, shop, agent)
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")
    cli.next(nvim)
    polled(nvim)
    assert store(home).pins() == {}

    session.prompt("Go on").answer("Done")
    polled(nvim)
    assert store(home).pins() == {str(shop): (agent, session.id)}


def test_a_pruned_pin_heals_itself_and_a_failed_start_loses_nothing(home, editor, cli, shop):
    pruned = conversation(home, shop)
    pruned.path.unlink()
    store(home).pin(str(shop), ("claude", pruned.id))
    nvim = editor(shop, config={"agent": "codex"})
    nvim.command("LoomResume")
    cli.next(nvim)
    nvim.see(NOT_FOUND)
    nvim.keys(QUIT)
    nvim.see("claude exited")
    assert store(home).pins() == {str(shop): ("claude", pruned.id)}

    nvim.keys("q")
    nvim.command("LoomResume")
    run = cli.next(nvim)
    assert (run.agent, run.args) == ("claude", [])
    fresh = conversation(home, shop).start(run.pid)
    polled(nvim)
    assert store(home).pins() == {str(shop): ("claude", fresh.id)}


def test_a_pruned_pin_asked_for_by_id_starts_its_agent_in_its_directory(home, editor, cli, shop):
    pruned = conversation(home, shop, "codex")
    pruned.path.unlink()
    store(home).pin(str(shop), ("codex", pruned.id))
    nvim = editor()
    nvim.command(f"LoomResume {pruned.id}")

    run = cli.next(nvim)
    assert (run.agent, run.cwd) == ("codex", shop)
    nvim.see(NOT_FOUND)


def test_the_pins_terminal_is_still_toggled_after_clear(home, editor, cli, shop):
    pinned = conversation(home, shop)
    store(home).pin(str(shop), ("claude", pinned.id))
    nvim = editor(shop)
    nvim.command("LoomResume")
    run = cli.next(nvim)
    ClaudeSession(home.path, shop).start(run.pid)
    polled(nvim)
    nvim.command("wincmd p | LoomResume")
    nvim.see_no(run.banner)
    nvim.command("LoomResume")

    types_into(nvim, run)


def test_a_session_whose_directory_is_gone_resumes_where_it_is_pinned(home, editor, cli, shop):
    session = conversation(home, home.path / "gone")
    store(home).pin(str(shop), ("claude", session.id))
    nvim = editor(shop)
    nvim.command("LoomResume")

    run = cli.next(nvim)
    assert (run.args, run.cwd) == (["--resume", session.id], shop)
