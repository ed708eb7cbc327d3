"""Finding, pinning, keeping and resuming the sessions of a real CLI."""

import shutil
from pathlib import Path

from loom.paths import Paths
from loom.store import Store
from tests.agents.clis import Claude, Gemini, only
from tests.agents.script import Hold, Plan, Write
from tests.agents.terminal import PATIENCE


def test_a_file_search_finds_the_session_that_edited_the_file(user, repo):
    user.converse(
        user.new(), "Fix the tax rounding", "The tax is rounded.", Write(repo / "tax.py", "CENTS = 2")
    )

    assert (repo / "tax.py").read_text() == "CENTS = 2\n"
    user.find("file:tax.py", user.session("The tax is rounded.")["id"])
    user.editor.keys("c")
    user.see("No sessions found")


def test_the_pin_goes_to_a_session_only_after_a_successful_turn(user, home, repo):
    user.converse(user.new(), "Fix the tax rounding", "The tax is rounded.")
    user.editor.until(Store(Paths(home.env).store).pins, PATIENCE)
    user.ask(user.new(), "Now the discounts", Hold())
    with user.board():
        user.see_state(user.session("Now the discounts")["id"], "working")
    user.restart_editor(repo)

    pinned = user.launch("LoomResume", history="The tax is rounded.")
    request = user.converse(pinned, "Where were we", "At the tax.")

    assert "The tax is rounded." in request
    assert "Now the discounts" not in request


def test_a_pruned_transcript_starts_fresh(user):
    terminal = user.new()
    user.converse(terminal, "Fix the tax rounding", "The tax is rounded.")
    session = user.session("The tax is rounded.")
    user.quit(terminal)
    Path(session["path"]).unlink()

    fresh = user.launch(f"LoomResume {session['id']}")

    user.see_message("session transcript not found; starting a fresh session")
    assert "The tax is rounded." not in user.converse(fresh, "Where were we", "Nowhere yet.")


def keep_prune_and_resume(user, repo, *pruned):
    terminal = user.new()
    user.converse(terminal, "Fix the tax rounding", "The tax is rounded.", Plan({"Write tests": "pending"}))
    id = user.session("The tax is rounded.")["id"]
    user.find("rounding", id)
    user.editor.keys("<C-s>")
    user.see_message("keeping a copy")
    user.editor.keys("<Esc>")
    user.quit(terminal)
    for folder in pruned:
        shutil.rmtree(folder)
    user.restart_editor(repo)
    return user.resume_from_picker("rounding", id)


@only(Claude)
def test_a_kept_claude_session_resumes_with_its_history_and_tasks_after_pruning(user, home, repo):
    resumed = keep_prune_and_resume(user, repo, home.path / ".claude/projects", home.path / ".claude/tasks")

    request = user.converse(resumed, "Where were we", "At the tests.", Plan({"Write tests": "in_progress"}))

    assert "The tax is rounded." in request
    with user.board():
        user.see("▶ Write tests")


@only(Gemini)
def test_a_kept_gemini_session_resumes_with_its_history_after_pruning(user, home, repo):
    """Not with its tracker: Gemini itself deletes that on every resume."""
    resumed = keep_prune_and_resume(user, repo, home.path / ".gemini/tmp")

    assert "The tax is rounded." in user.converse(resumed, "Where were we", "At the tests.")


@only(Claude)
def test_of_a_transcript_that_exists_twice_the_newer_copy_is_resumed(user, repo):
    terminal = user.new()
    user.converse(terminal, "Fix the tax rounding", "The tax is rounded.")
    session = user.session("The tax is rounded.")
    path = Path(session["path"])
    outdated = path.read_bytes()
    user.converse(terminal, "Now the discounts", "The discounts are in.")
    user.quit(terminal)
    # The CLI would take the copy in the directory's own folder, which also has the later mtime.
    shutil.move(path.parent, path.parent.with_name("-elsewhere"))
    path.parent.mkdir()
    path.write_bytes(outdated)

    resumed = user.launch(f"LoomResume {session['id']}", history="The discounts are in.")

    assert "The discounts are in." in user.converse(resumed, "Where were we", "At the discounts.")
