"""The `loom-nvim` command."""

import os
import re
import subprocess
import sys

import pytest

from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.demo.codex import CodexSession
from loom.paths import MAIN
from tests.support.sessions import found

LOOM = f"{sys.executable} -I {MAIN}"


def test_json_has_the_documented_fields(home):
    session = ClaudeSession(home.path, home.path, clock=Clock(1798872657)).start().prompt("Go")
    session.plan(("Step", "pending", "Details"))
    common = {
        "agent": "claude",
        "id": session.id,
        "title": "Go",
        "cwd": str(home.path),
        "model": "claude-opus-5-6",
        "updated_at": "2027-01-02T06:50:57Z",
    }
    tasks = [{"subject": "Step", "description": "Details", "status": "pending"}]
    assert home.json("tasks") == [common | {"state": "working", "reason": None, "tasks": tasks}]
    assert home.json("sessions") == [common | {"path": str(session.path), "branch": "main"}]
    assert home.loom("status").stdout == "● 1  ✓ 0/1\n"


def test_an_empty_home_is_normal(home):
    assert home.json("tasks") == home.json("sessions") == []
    assert home.loom("sessions", "-x").stdout == "No sessions found\n"
    assert home.loom("status").stdout == "\n"


@pytest.mark.parametrize(
    ("name", "listed"), [("no\u00a0break", True), (os.fsdecode(b"caf\xe9"), False)], ids=ascii
)
def test_an_oddly_named_home_is_no_error(home, name, listed):
    odd = home.path / name
    session = ClaudeSession(odd, home.path).prompt("Go")
    CodexSession(home.path, home.path).prompt("Go").name("Named")
    (home.path / ".codex").rename(odd / ".codex")
    home.env["HOME"] = str(odd)
    assert (session.id in found(home)) == listed


def test_a_project_whose_name_is_not_utf8_has_its_sessions(home):
    project = home.repo().rename(home.path / os.fsdecode(b"caf\xe9"))
    session = ClaudeSession(home.path, home.path / "caf\ufffd").prompt("Go")
    assert found(home, cwd=project) == [session.id]


def test_a_deleted_directory_lists_every_project(home):
    ClaudeSession(home.path, home.repo()).prompt("Go")
    command = f"mkdir gone; cd gone; rm -r ../gone; {LOOM} sessions"
    assert re.search("Go +shop", subprocess.check_output(["sh", "-c", command], cwd=home.path, text=True))


def test_a_directory_filter_shows_the_directories(home):
    ClaudeSession(home.path, home.repo()).prompt("Go")
    assert re.search("Go +shop", home.loom("sessions", "dir:code").stdout)


def test_the_table_is_limited_and_says_so_but_json_is_whole(home):
    for _ in range(35):
        ClaudeSession(home.path, home.path).prompt("Go")
    table = home.loom("sessions")
    assert (table.stdout.count("\n"), table.stderr) == (30, "There are more; --limit 0 lists them all.\n")
    assert home.loom("sessions", "--limit", "0").stdout.count("\n") == len(found(home)) == 35
    assert len(found(home, "", "--limit", "2")) == 2


@pytest.mark.parametrize(
    "arguments", ["nonsense", "tasks --stale 2h", "sessions --limit -1", "sessions --jsno"]
)
def test_a_usage_error_exits_with_2(home, arguments):
    result = home.loom(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert "error:" in result.stderr


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_no_color_is_set(home, editor, no_color):
    ClaudeSession(home.path, home.path).prompt("日本語 " * 40)
    nvim = editor(plugin=False, width=70)
    nvim.command(f"terminal NO_COLOR={no_color} {LOOM} sessions")
    nvim.see(re.compile(r"claude 日本語.*… +main  \w{8} +\ds$", re.MULTILINE))
    assert (nvim.highlight_at("claude") == nvim.highlight_at("日本語")) == bool(no_color)


def test_without_a_command_it_opens_the_board(home, editor):
    session = ClaudeSession(home.path, home.path).start().prompt("Go")
    nvim = editor(plugin=False)
    nvim.command(f"terminal {LOOM}")
    nvim.see(f"Claude Code · {session.id[:8]}")


def test_without_a_terminal_the_demo_prints_once_and_leaves_nothing(home):
    result = home.loom("demo")
    assert result.returncode == 0, result.stderr
    assert "1 waiting" in result.stdout
    assert re.search(r"gemini +Explain the checkout flow", result.stdout)
    assert os.listdir(home.tmp) == os.listdir(home.path) == []


def test_the_demo_resumes_into_a_stand_in(home, editor):
    home.script("gemini", "touch ~/real")
    nvim = editor(plugin=False, width=140)
    nvim.command(f"terminal {LOOM} demo")
    nvim.see("1 waiting")
    nvim.keys("i:LoomSessions agent:gemini checkout<CR>")
    nvim.see("Explain the checkout flow")
    nvim.keys("<CR>")
    nvim.see("not a real agent")
