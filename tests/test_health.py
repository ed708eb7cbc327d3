"""`:checkhealth loom`, and the log."""

import fcntl
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from loom.cli import VERSION
from loom.demo.claude import ClaudeSession
from loom.history.history import History
from loom.paths import PACKAGE, Paths
from tests.support.installing import PYTHON
from tests.support.sessions import found


def report(nvim):
    nvim.command("checkhealth loom")
    nvim.until(lambda: nvim.lua("return vim.bo.filetype == 'checkhealth'"))
    text = "\n".join(nvim.lua("return vim.fn.getline(1, '$')"))
    assert "Failed to run" not in text, text
    return text


def section(text, title):
    return re.search(rf"^{title} ~\n(.*?)(\n\n|\Z)", text, re.MULTILINE | re.DOTALL)[1]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def index_path(home):
    return Path(History(Paths(home.env)).index.path)


def test_a_new_user_gets_no_warning_and_no_file(home, editor):
    text = report(editor())
    assert not re.search("WARNING|ERROR", text), text
    for wanted in (
        f"loom {VERSION}",
        "Neovim 0.",
        "Python 3.",
        "pynvim 0.",
        "log: ~/.local/state/loom-nvim/log",
    ):
        assert wanted in text
    assert "the host is not running" in text
    assert "not built yet" in section(text, "Index")
    assert list(home.path.rglob("loom-nvim")) == []


def test_each_agent_has_its_command_folder_task_lists_and_retention(home, editor):
    home.load_captures()
    home.script("my-claude", "touch ~/ran")
    write(home.path / ".claude/settings.json", json.dumps({"cleanupPeriodDays": 90}))
    write(home.path / ".codex/config.toml", "tools.update_plan.enabled = true")
    write(home.path / ".gemini/settings.json", json.dumps({"experimental": {"taskTracker": False}}))
    text = report(editor(config={"agents": {"claude": {"cmd": "my-claude"}}}))

    claude, codex, gemini = (section(text, title) for title in ("Claude Code", "Codex", "Gemini"))
    assert f"command: {home.bin}/my-claude" in claude
    assert re.search(r"~/.claude: \d\d transcripts, \d+ task lists", claude)
    assert "on only when loom starts it" in claude
    assert "CLAUDE_CODE_ENABLE_TODO_TOOLS" in claude
    assert "after 90 days" in claude
    assert "WARNING command not found: codex" in codex
    assert "task lists are on\n" in codex
    assert "never deletes" in codex
    assert "switched off in your settings" in gemini
    assert "LM Studio ~" in text
    assert not (home.path / "ran").exists()


def test_gemini_is_not_said_to_get_task_lists_from_loom(home, editor):
    home.script("gemini", "")
    assert "task lists are off; to have them always on,\n  add " in section(report(editor()), "Gemini")


def test_unknown_and_invalid_options_are_named(editor):
    text = report(editor(config={"stael": "1h", "terminal": {"layout": "left"}}))
    assert "WARNING unknown option: stael" in text
    assert "ERROR option terminal.layout must be one of" in text


def test_the_host_is_asked_whether_it_answers(editor):
    nvim = editor()
    nvim.command("LoomTasks")
    nvim.see("No agents at work")
    nvim.keys("q")
    (host,) = psutil.Process(nvim.pid).children()
    assert f"the host answers (pid {host.pid})" in report(nvim)
    host.suspend()
    assert f"ERROR the host does not answer (pid {host.pid})" in report(nvim)
    host.resume()


@pytest.mark.parametrize(
    ("python", "wanted"),
    [
        ("/no/python", "not a program: /no/python"),
        ("bare", "Python cannot run loom: ModuleNotFoundError: No module named 'msgspec'"),
        (None, "no Python 3.10 or later"),
    ],
)
def test_it_works_when_python_does_not(home, editor, python, wanted):
    home.script("bare", f'exec "{sys.executable}" -S "$@"')
    text = report(editor(config={"python": python}))
    assert f"ERROR {wanted}" in text
    assert "log: " in text


def test_it_installs_nothing(home, editor):
    (home.bin / "python3").symlink_to(PYTHON)
    text = report(editor(config={"python": None}))
    assert ":LoomTasks installs them" in text
    assert "Python to install with" in text
    assert list(home.path.rglob("loom-nvim")) == []


def test_every_skipped_file_is_named_with_the_reason(home, editor):
    session = ClaudeSession(home.path, home.path).prompt("Go")
    with open(session.path, "a") as transcript:
        transcript.write("stray bytes\n")
    projects = home.path / ".claude/projects"
    os.mkfifo(session.path.with_name("pipe.jsonl"))
    (projects / "loop").symlink_to("loop")  # No mode would stop root.
    write(projects / "two\nlines/a.jsonl", "")
    write(home.path / ".claude/tasks/list/1.json", '{"subject": ')
    (home.path / ".loom/tasks/list/2.json").mkdir(parents=True)
    found(home)

    text = report(editor())
    assert "1 transcript indexed" in section(text, "Index")
    skipped = section(text, "Skipped files")
    for wanted in (
        f"{session.id}.jsonl: 1 record damaged or too large",
        "pipe.jsonl: Not a regular file",
        "~/.claude/projects/loop: Too many levels of symbolic links",
        "two?lines/a.jsonl: its path is not printable",
        "~/.claude/tasks/list/1.json: damaged",
        "~/.loom/tasks/list/2.json: Not a regular file",
    ):
        assert wanted in skipped
    assert skipped.count("WARNING") == 6


def test_a_damaged_index_and_store_are_named_and_left_alone(home, editor):
    damaged = (index_path(home), Path(Paths(home.env).store))
    for path in damaged:
        write(path, "not a database, " * 99)
    text = report(editor())
    assert "WARNING the index is damaged" in section(text, "Index")
    assert re.search(r"ERROR .*state\.sqlite", section(text, "Your data"))
    assert all(path.read_text().startswith("not a database") for path in damaged)


def test_it_does_not_wait_for_whoever_is_indexing(home, editor):
    found(home)
    ClaudeSession(home.path, home.path).prompt("Go")
    with open(f"{index_path(home)}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "1 new or changed since" in report(editor())


def log_failures(home, count):
    """Has a process of its own log failures that quote a conversation, and returns the log's files."""
    program = f"""if True:
        import os, sys
        sys.path.insert(0, {os.path.dirname(PACKAGE)!r})
        from loom import log, paths
        log.open_log(paths.Paths(os.environ).log)
        for _ in range({count}):
            try:
                int(sys.argv[1])
            except ValueError as error:
                log.explain(error)
    """
    subprocess.run([sys.executable, "-c", program, "the merger is secret"], env=home.env, check=True)
    return list(home.path.glob(".local/state/loom-nvim/log*"))


def test_the_log_is_bounded_and_private(home):
    logs = log_failures(home, 12_000)
    assert 256 << 10 < sum(log.stat().st_size for log in logs) <= 512 << 10
    assert {log.stat().st_mode & 0o777 for log in logs} == {0o600}


def test_the_log_holds_no_conversation_text(home, editor):
    home.script("claude", "cat")
    session = ClaudeSession(home.path, home.path).prompt("The merger is secret").answer("A secret merger.")
    nvim = editor()
    nvim.command("LoomSessions merger")
    nvim.see("A secret merger.")
    session.path.unlink()
    nvim.keys("<CR>")
    nvim.until(lambda: "transcript not found" in nvim.messages())

    (log,) = log_failures(home, 1)
    assert "session transcript not found" in log.read_text()
    assert "ValueError" in log.read_text()
    assert "merger" not in log.read_text()
