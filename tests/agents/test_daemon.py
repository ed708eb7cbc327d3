"""Codex as most people run it: on its background daemon, which names no terminal and outlives them all."""

import shutil
from collections.abc import Iterator
from contextlib import suppress

import psutil
import pytest

from tests.agents.clis import Codex, only
from tests.agents.script import Answer, Hold, Shell


@pytest.fixture(autouse=True)
def _daemon(cli, home, repo) -> Iterator[None]:
    """The daemon detaches itself and is installed in the home, which is how its processes are told."""
    cli.prepare(repo, daemon=True)
    yield
    packages = home.path / ".codex" / "packages"
    ours = [
        each for each in psutil.process_iter(["exe"]) if (each.info["exe"] or "").startswith(f"{packages}/")
    ]
    for process in ours:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    shutil.rmtree(packages)


@only(Codex)
def test_a_turn_on_the_daemon_is_attached_to_without_the_flag_that_would_bypass_it(user, cli):
    by_hand, thinking = user.start_by_hand(), Hold()
    user.ask(
        by_hand, "Fix the tax rounding", Shell("touch approved"), thinking, Answer("The tax is rounded.")
    )
    id = user.session("Fix the tax rounding")["id"]
    with user.board():
        user.see_state(id, cli.waiting_reason)
    user.approve(by_hand)
    by_hand.until(thinking.reached.is_set, "the command's result")
    user.editor.command("bwipeout!")

    attached = user.launch(f"LoomResume {id}")

    assert "-c" not in attached.process.cmdline()
    with user.board():
        user.see_state(id, "working")
    thinking.release()
    attached.see("The tax is rounded.")
