"""Forking a real CLI's conversation into a worktree."""

import subprocess
from pathlib import Path

from tests.agents.clis import Claude, only
from tests.agents.script import Answer, Plan, ReportCwd, Shell
from tests.agents.terminal import PATIENCE


def test_a_fork_has_the_earlier_conversation_and_runs_its_tools_in_the_worktree(user, api, cli, repo):
    user.converse(user.new(), "Fix the tax rounding", "The tax is rounded.")
    source = user.session("The tax is rounded.")["id"]

    terminal = user.launch("LoomWorktree tax", history="The tax is rounded.")
    request = user.converse(terminal, "Try another way", "That works too.", ReportCwd())

    assert "Fix the tax rounding" in request
    assert "The tax is rounded." in request
    fork = user.session("That works too.")
    assert api.cwd == fork["cwd"] == str(repo.with_name("shop-tax"))

    user.ask(terminal, "Go on with that", Shell("touch approved"))
    with user.board():
        user.see_state(fork["id"], cli.waiting_reason)
        user.see_state(source, "idle")


@only(Claude)
def test_a_fork_gets_the_tasks_and_changes_only_its_own(user, home):
    user.converse(user.new(), "Fix the tax rounding", "The tax is rounded.", Plan({"Write tests": "pending"}))

    terminal = user.launch("LoomWorktree tax", history="The tax is rounded.")
    user.converse(terminal, "Try another way", "That works too.", Plan({"Write tests": "in_progress"}))

    with user.board():
        user.see("▶ Write tests")
    statuses = {
        Path(each["cwd"]).name: [task["status"] for task in each["tasks"]] for each in home.json("tasks")
    }
    assert statuses == {"shop": ["pending"], "shop-tax": ["in_progress"]}


@only(Claude)
def test_after_a_fork_the_source_still_resumes_from_any_directory(user, api, home, repo):
    user.converse(user.new(), "Fix the tax rounding", "The tax is rounded.")
    source = user.session("The tax is rounded.")["id"]
    user.converse(user.launch("LoomWorktree tax"), "Try another way", "That works too.")
    user.restart_editor(home.path)

    # The CLI's own lookup is what a second copy under the same id would break.
    for cwd in (repo.with_name("shop-tax"), home.path):
        api.script(Answer("At the tax."))
        argv = ["claude", "--resume", source, "-p", "Where were we"]
        subprocess.run(argv, cwd=cwd, env=home.env, stdin=subprocess.DEVNULL, check=True, timeout=PATIENCE)
        assert "The tax is rounded." in api.requests[-1]
        assert "That works too." not in api.requests[-1]

    request = user.converse(user.launch(f"LoomResume {source}"), "And now", "Still here.", ReportCwd())
    assert "The tax is rounded." in request
    assert api.cwd == str(repo)
