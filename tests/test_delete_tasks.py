import uuid

import pytest

from loom.demo import lmstudio
from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from tests.support.stand_in import choose, fingerprint

STEPS = ("Add the table", "completed"), ("Write tests", "pending")
MAY_RUN = "it may be running and need its tasks; x clears it"
NOT_ITS_OWN = "it has no task files of its own; x clears it"


def working(home, kind=ClaudeSession):
    return kind(home.path, home.path).start().prompt("Add discount codes").plan(*STEPS)


def press_d(editor):
    nvim = editor(width=80, height=24)
    nvim.command("LoomTasks")
    nvim.see("Write tests")
    nvim.keys("D")
    return nvim


def test_d_deletes_a_dead_sessions_task_files_once_confirmed_and_nothing_else(home, editor):
    session = working(home).crash()
    before = fingerprint(home.path / ".claude")
    nvim = press_d(editor)
    nvim.see(f"Delete the 2 task files of Claude Code {session.id[:8]}?")
    choose(nvim, "Cancel")
    nvim.see_no("Type number")
    assert fingerprint(home.path / ".claude") == before

    nvim.keys("D")
    choose(nvim, "Delete")
    nvim.see("deleted 2 task files")
    nvim.see_no("Write tests")
    del before[f"tasks/{session.id}/1.json"], before[f"tasks/{session.id}/2.json"]
    assert fingerprint(home.path / ".claude") == before


def test_d_deletes_an_lm_studio_list(home, editor):
    folder = lmstudio.write_tasks(home.path, "abc", *STEPS)
    nvim = press_d(editor)
    choose(nvim, "Delete")

    nvim.see_no("Write tests")
    assert not list(folder.iterdir())


def test_a_session_that_is_resumed_during_the_question_keeps_its_tasks(home, editor):
    session = working(home).crash()
    nvim = press_d(editor)
    nvim.see("Delete the 2 task files")
    session.start()
    choose(nvim, "Delete")

    nvim.see(MAY_RUN)
    assert len(list(home.path.glob(".claude/tasks/*/*.json"))) == 2
    session.exit()


@pytest.mark.parametrize(
    ("case", "line"),
    [
        ("running", MAY_RUN),
        ("no registry", MAY_RUN),
        ("shared, named like a session", MAY_RUN),
        ("shared", NOT_ITS_OWN),
        ("a plan in a rollout", NOT_ITS_OWN),
    ],
)
def test_d_refuses_unless_the_list_is_a_provably_dead_sessions_own(home, editor, case, line):
    session = working(home, CodexSession if "rollout" in case else ClaudeSession)
    tasks = home.path / ".claude/tasks"
    if case.startswith("shared"):
        session.exit()
        (tasks / session.id).rename(tasks / ("release" if case == "shared" else str(uuid.uuid4())))
    elif case == "no registry":
        session.exit()
        (home.path / ".claude/sessions").rmdir()
    before = fingerprint(tasks)
    nvim = press_d(editor)

    nvim.see(line)
    assert fingerprint(tasks) == before
    session.exit()
