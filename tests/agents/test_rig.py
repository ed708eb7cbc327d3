"""The rig itself, without loom. If these fail too, a CLI has changed its screen or its protocol."""

from tests.agents.script import Answer, Hold, Plan, ReportCwd, Shell
from tests.agents.terminal import Terminal


def test_a_cli_follows_the_script_in_a_worktree(cli, api, repo, home, editor):
    worktree = repo.with_name("shop-tax")
    home.git(repo, "worktree", "add", worktree)
    cli.prepare(repo, task_lists=True)
    thinking = Hold()
    api.script(
        Plan({"Round the tax": "in_progress", "Write tests": "pending"}),
        thinking,
        Shell("touch approved"),
        ReportCwd(),
        Plan({"Round the tax": "completed", "Write tests": "in_progress"}),
        Answer("The tax is rounded."),
    )
    terminal = Terminal.open(editor(plugin=False, width=120, height=40), [cli.name], worktree)

    cli.prompt(terminal, "Fix the tax rounding")
    terminal.until(thinking.reached.is_set, "the first plan")
    assert "Fix the tax rounding" in api.requests[0]

    thinking.release()
    terminal.see(cli.approval_text)
    assert not (worktree / "approved").exists()

    cli.approve(terminal)
    terminal.see("The tax is rounded.")
    assert (worktree / "approved").exists()
    assert api.cwd == str(worktree)


def test_a_cli_keeps_no_task_list_by_default(cli, api, repo, editor):
    api.script(Plan({"Round the tax": "pending"}))
    terminal = Terminal.open(editor(plugin=False), [cli.name], repo)

    cli.prompt(terminal, "Fix the tax rounding")

    terminal.see("Script error")
    assert "offers no" in api.errors.pop()
