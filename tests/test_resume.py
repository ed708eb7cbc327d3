import shutil
import time
import uuid
from pathlib import Path

import pytest

from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.demo.process import Process
from loom.paths import Paths
from tests.support.stand_in import NOT_FOUND, choose, conversation, types_into

PLANS = ["-c", "tools.update_plan.enabled=true"]


@pytest.mark.parametrize(
    ("agent", "args"),
    [
        ("claude", "--resume {id}"),
        ("codex", "-c tools.update_plan.enabled=true resume {id} -C {cwd}"),
        ("gemini", "--resume {id}"),
    ],
)
def test_a_picked_session_resumes_in_its_own_directory_ready_for_typing(home, editor, cli, shop, agent, args):
    (shop / "api").mkdir()
    session = conversation(home, shop / "api", agent)
    nvim = editor(shop)
    nvim.command("LoomSessions")
    nvim.see("Add discount codes")
    nvim.keys("<CR>")

    run = cli.next(nvim)
    assert (run.agent, run.args) == (agent, args.format(id=session.id, cwd=session.cwd).split())
    assert run.cwd == Path(run.env["PWD"]) == shop / "api"
    types_into(nvim, run)


@pytest.mark.parametrize("spell", [lambda id: id[:8], str.upper], ids=["prefix", "upper case"])
def test_an_id_finds_its_session_from_anywhere(home, editor, cli, shop, spell):
    session = conversation(home, shop, "gemini")
    nvim = editor()
    nvim.command(f"LoomResume {spell(session.id)}")

    run = cli.next(nvim)
    assert (run.args, run.cwd) == (["--resume", session.id], shop)


def test_an_ambiguous_prefix_asks_which(home, editor, cli, shop):
    _, second = (conversation(home, shop, id=f"abc{str(uuid.uuid4())[3:]}") for _ in range(2))
    nvim = editor()
    nvim.command("LoomResume abc")
    choose(nvim, f"claude {second.id}")

    assert cli.next(nvim).args == ["--resume", second.id]


@pytest.mark.parametrize(
    "left", [None, b"", b'{"type":"mode","mode":"normal"}\n', b"not JSON\n"], ids=lambda left: repr(left)[:12]
)
def test_a_transcript_that_is_lost_after_it_was_listed_starts_fresh(home, editor, cli, shop, left):
    session = conversation(home, shop)
    nvim = editor(width=80, height=24)
    nvim.command("LoomSessions!")
    nvim.see("They are in.")
    session.path.unlink() if left is None else session.path.write_bytes(left)
    nvim.keys("<CR>")

    run = cli.next(nvim)
    assert (run.args, run.cwd) == ([], shop)
    types_into(nvim, run)
    nvim.see(NOT_FOUND)
    assert NOT_FOUND in Path(Paths(home.env).log).read_text()


def test_an_unknown_full_id_starts_the_default_agent_here_once(editor, cli, shop):
    nvim = editor(shop, config={"agent": "codex"})
    id = uuid.uuid4()
    nvim.command(f"LoomResume {id}")
    run = cli.next(nvim)
    nvim.see(NOT_FOUND)
    assert (run.agent, run.args, run.cwd) == ("codex", PLANS, shop)

    nvim.command("hide")
    nvim.command(f"LoomResume {id}")
    types_into(nvim, run)


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
@pytest.mark.parametrize("broken", ["file", "folder"])
def test_a_check_that_fails_is_not_absence(home, editor, cli, shop, agent, broken):
    session = conversation(home, shop, agent)
    path = session.path if broken == "file" else session.path.parent
    path.rename(home.tmp / "away")
    path.symlink_to(path)  # Unlike a mode, a loop stops root too.
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")

    run = cli.next(nvim)
    assert (run.agent, run.cwd) == (agent, shop)
    assert session.id in run.args
    assert {"resume", "--resume"} & set(run.args)
    nvim.see("Too many levels of symbolic links: resuming unchecked")


def test_a_transcript_that_has_moved_resumes_where_it_went(home, editor, cli, shop):
    session, blog = conversation(home, shop), home.repo("blog")
    nvim = editor(shop)
    nvim.command("LoomSessions")
    nvim.see("They are in.")
    session.append({"type": "relocated", "relocatedCwd": str(blog)})
    session.path.parent.rename(ClaudeSession(home.path, blog).path.parent)
    nvim.keys("<CR>")

    run = cli.next(nvim)
    assert (run.args, run.cwd) == (["--resume", session.id], blog)


def test_of_two_transcripts_the_one_that_went_on_is_named_by_its_path(home, editor, cli, shop):
    stale = conversation(home, shop, clock=Clock(time.time() - 60))
    current = conversation(home, home.repo("blog"), id=stale.id)
    stale.path.touch()
    nvim = editor(shop)
    nvim.command(f"LoomResume {stale.id}")

    assert cli.next(nvim).args == ["--resume", str(current.path)]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_session_that_runs_elsewhere_is_forked_not_split(home, editor, cli, shop, agent):
    session = conversation(home, shop, agent).start()
    before = session.path.read_bytes()
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")
    nvim.see(f"This session is running as pid {session.pid}")
    assert "anyway" not in nvim.text()
    choose(nvim, "Fork it")

    run = cli.next(nvim)
    if agent == "claude":
        assert run.args[1] != session.id
        assert "They are in." in session.path.with_stem(run.args[1]).read_text()
    else:
        assert run.args == [*PLANS, "fork", session.id, "-C", str(shop)]
    assert session.path.read_bytes() == before
    types_into(nvim, run)
    session.exit()


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_session_that_was_killed_resumes_without_a_question(home, editor, cli, shop, agent):
    session = conversation(home, shop, agent).start().prompt("Go on").crash()
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")

    assert session.id in cli.next(nvim).args


def test_a_gemini_session_that_may_be_running_can_be_resumed_anyway(home, editor, cli, shop):
    other = editor(shop)
    other.command("LoomNew gemini")
    session = conversation(home, shop, "gemini", id=cli.next(other).args[1])
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")
    nvim.see("This session may be running on /dev/")
    choose(nvim, "Resume it anyway")

    assert cli.next(nvim).args == ["--resume", session.id]


def test_a_thread_of_codexs_daemon_is_attached_to(home, editor, cli, shop, monkeypatch):
    session = conversation(home, shop, "codex")
    locks = home.path / ".codex/thread-writer-locks"
    locks.mkdir()
    monkeypatch.chdir(home.tmp)
    daemon = Process(locks / f"{session.id}.lock", Path("app-server"))
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")

    assert cli.next(nvim).args == ["resume", session.id, "-C", str(shop)]
    daemon.kill()


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_a_directory_that_is_gone_is_replaced_by_one_that_the_user_picks(home, editor, cli, shop, agent):
    session = conversation(home, shop / "old" / "api", agent)
    nvim = editor()
    nvim.command(f"LoomResume {session.id}")
    nvim.see("The directory ~/code/shop/old/api is gone")
    choose(nvim, "Resume in ~/code/shop")

    run = cli.next(nvim)
    assert run.cwd == shop
    # Gemini resumes a session only in its own project, and imports it anywhere else.
    assert run.args == (
        ["--resume", session.id] if agent == "claude" else ["--session-file", str(session.path)]
    )


def test_a_session_with_a_terminal_is_focused_also_after_clear(home, editor, cli, shop):
    session = conversation(home, shop)
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")
    run = cli.next(nvim)
    cleared = ClaudeSession(home.path, shop)
    for each in (session, cleared):
        each.start(run.pid)
        nvim.command("hide")
        nvim.command(f"LoomResume {each.id}")
        types_into(nvim, run)
    nvim.until(lambda: nvim.lua("return vim.api.nvim_buf_get_name(0)") == f"loom://claude/{cleared.id}")

    nvim.command(f"LoomResume {session.id}")
    assert cli.next(nvim).args == ["--resume", session.id]


def test_asking_twice_in_a_row_starts_one_agent(home, editor, cli, shop):
    session = conversation(home, shop)
    nvim = editor(shop)
    nvim.command(f"lua for _ = 1, 2 do require('loom').resume('{session.id}') end")
    cli.next(nvim)
    nvim.command("LoomNext")
    nvim.see("no agent is waiting")

    assert len(cli.runs()) == 1


def test_a_cli_that_exits_at_once_leaves_its_reason_on_screen(home, editor, cli, shop):
    session = conversation(home, shop)
    home.script("claude", "echo Please log in first >&2; exit 3")
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")
    nvim.see("claude exited with status 3")
    nvim.keys("kj")

    assert "Please log in first" in nvim.text()


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("LoomNew", "no agent found: install claude, codex or gemini"),
        ("LoomNew codex", "codex not found: install it, or set agents.codex.cmd"),
        ("LoomNew lmstudio", "cannot start 'lmstudio'; choose one of claude, codex, gemini"),
        ("LoomResume abc", "no session id starts with abc; try :LoomSessions!"),
        ("LoomResume --help", "not a session id: '--help'"),
        ("LoomResume ../x", "not a session id: '../x'"),
    ],
)
def test_what_cannot_start_gets_one_line(editor, command, line):
    nvim = editor(width=80)
    nvim.command(command)
    nvim.see(line)


@pytest.mark.parametrize("command", ["LoomNew", "LoomResume", "LoomWorktree try"])
def test_a_window_whose_directory_is_gone_gets_no_other_directorys_session(home, editor, cli, shop, command):
    session = conversation(home, shop)
    (gone := shop / "gone").mkdir()
    nvim = editor(shop)
    nvim.command("LoomNext")
    nvim.see("no agent is waiting")  # The host has started, in the repository.
    nvim.lua("vim.cmd.cd(...)", gone)
    gone.rmdir()
    nvim.command(command)

    nvim.see("this window's directory is gone; :cd to another")
    nvim.command(f"LoomResume {session.id}")
    assert cli.next(nvim).cwd == shop


def test_new_asks_which_of_the_installed_agents(home, editor, cli, shop):
    (home.bin / "claude").unlink()
    nvim = editor(shop)
    nvim.command("LoomSessions")
    nvim.see("No sessions found")
    nvim.keys("<CR>")
    nvim.see("1: Codex")
    choose(nvim, "Gemini")

    run = cli.next(nvim)
    assert (run.agent, run.cwd) == ("gemini", shop)
    types_into(nvim, run)


def test_an_agent_gets_the_users_command_but_no_sign_of_a_parent_agent(home, editor, cli, shop):
    shutil.move(home.bin / "claude", home.path / "claude")
    home.env.update(CLAUDECODE="1", CODEX_THREAD_ID="1", GEMINI_CLI="1", OWN="kept")
    session = conversation(home, shop)
    nvim = editor(shop, config={"agents": {"claude": {"cmd": ["~/claude", "--model", "a b"]}}})
    nvim.command(f"LoomResume {session.id}")

    run = cli.next(nvim)
    assert run.args == ["--model", "a b", "--resume", session.id]
    assert not {"CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI"} & run.env.keys()
    assert (run.env["OWN"], run.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"]) == ("kept", "1")
    assert nvim.lua("return vim.env.CLAUDECODE") == "1"


@pytest.mark.parametrize("by", ["option", "own settings"])
def test_task_lists_stay_off_if_the_user_says_so(home, editor, cli, shop, by):
    if by == "own settings":
        for path, text in {
            ".claude/settings.json": '{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"}}',
            ".codex/config.toml": "tools.update_plan.enabled = false",
        }.items():
            (home.path / path).parent.mkdir()
            (home.path / path).write_text(text)
    nvim = editor(shop, config={"task_tools": by != "option"})
    nvim.command("LoomNew claude")
    assert "CLAUDE_CODE_ENABLE_TODO_TOOLS" not in cli.next(nvim).env
    nvim.command("LoomNew codex")
    assert cli.next(nvim).args == []


def test_a_directory_with_shell_syntax_in_its_name_stays_text(home, editor, cli):
    odd = home.repo("a b; $(touch x) %{1} | #")
    session = conversation(home, odd, "codex")
    nvim = editor()
    nvim.command(f"LoomResume {session.id}")

    run = cli.next(nvim)
    assert (run.cwd, run.args[-1]) == (odd, str(odd))
    assert not list(home.path.rglob("x"))
