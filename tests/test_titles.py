"""What the titles of this editor's terminals say of an agent, and which session they speak for."""

import re
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from loom.demo.codex import CodexSession
from loom.demo.gemini import GeminiSession
from tests.support.sessions import ago

READY, WORKING, ASKING = "◇  Ready (shop)", "✦  Working… (shop)", "✋  Action Required (shop)"

# It holds the locks that it is given, and makes each line that it reads its title.
STAND_IN = f"""\
#!{sys.executable} -I
import fcntl, os, sys
for lock in (word for word in sys.argv if word.endswith(".lock")):
    os.makedirs(os.path.dirname(lock), exist_ok=True)
    fcntl.flock(os.open(lock, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
print("started", flush=True)
for line in sys.stdin:
    print(f"\\033]0;{{line.strip()}}\\007", end="", flush=True)
"""


class Agent:
    """A stand-in that the user has started from a shell, in a new tab."""

    def __init__(self, nvim, command):
        self._nvim = nvim
        nvim.command("tab terminal")
        nvim.keys(f"i{command}<CR>")
        nvim.see("started")
        self._buffer = nvim.lua("return vim.fn.bufnr()")

    def entitle(self, *titles):
        lines = "".join(f"{title}\n" for title in titles)
        self._nvim.lua(
            "local buf, text = ...; vim.fn.chansend(vim.bo[buf].channel, text)", self._buffer, lines
        )
        self._nvim.until(lambda: self._variable("term_title") == titles[-1])

    def kill(self):
        """Its shell lives on, and so does its last title."""
        [process] = psutil.Process(self._variable("terminal_job_pid")).children()
        process.kill()

    def _variable(self, name):
        return self._nvim.lua("local buf, name = ...; return vim.b[buf][name]", self._buffer, name)


@pytest.fixture
def repo(home):
    for name in ("codex", "gemini"):
        home.script(name, STAND_IN)
    return home.repo()


@pytest.fixture
def nvim(editor, repo):
    """An editor in which loom is already watching."""
    nvim = editor(cwd=repo, width=140)
    nvim.command("LoomTasks")
    nvim.see("No agents at work")
    nvim.keys("q")
    return nvim


@pytest.fixture
def outside(repo):
    """Start a stand-in in the same directory, outside the editor."""
    with ExitStack() as processes:

        def start(*argv):
            process = subprocess.Popen(argv, cwd=repo, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            processes.enter_context(process).stdout.readline()

        yield start


def see_states(nvim, *expected):
    """Open the board, wait for each session to have its state, and close it."""
    __tracebackhide__ = True
    nvim.command("LoomTasks")
    for session, state in expected:
        nvim.see(re.compile(rf"{session.id[:8]}.* {state} \d+[sm]"))
    nvim.keys("q")


def lock_of(session):
    return session.home / ".codex" / "thread-writer-locks" / f"{session.id}.lock"


def gemini_at_work(nvim, home, repo, prompt="Fix the tax"):
    agent = Agent(nvim, "gemini")
    agent.entitle(READY, WORKING)
    return agent, GeminiSession(home.path, repo).prompt(prompt).call("make")


def test_geminis_title_tells_working_from_waiting_and_idle(nvim, home, repo):
    agent, session = gemini_at_work(nvim, home, repo)
    see_states(nvim, (session, "working"))

    agent.entitle(ASKING)
    see_states(nvim, (session, "needs approval"))

    session.result().answer("Done")
    agent.entitle(READY)
    see_states(nvim, (session, "idle"))


def test_codexs_title_tells_when_it_waits_and_its_transcript_the_rest(nvim, home, repo):
    session = CodexSession(home.path, repo)
    agent = Agent(nvim, f"codex {lock_of(session)}")
    session.prompt("Fix the tax").call("make")
    agent.entitle("[ ! ] Action Required | shop")
    see_states(nvim, (session, "needs approval"))

    agent.entitle("⠋ shop")
    see_states(nvim, (session, "working"))

    session.result().answer("Done")
    see_states(nvim, (session, "idle"))


def test_a_killed_gemini_is_stopped_whatever_title_it_left(nvim, home, repo):
    agent, session = gemini_at_work(nvim, home, repo)
    see_states(nvim, (session, "working"))

    agent.kill()

    see_states(nvim, (session, "stopped"))


def test_a_turn_that_a_crash_cut_off_is_not_work_once_the_session_is_resumed(nvim, home, repo):
    session = CodexSession(home.path, repo, clock=ago(60)).prompt("Fix the tax")

    CodexSession(home.path, repo, id=session.id).start()

    see_states(nvim, (session, "idle"))


def test_an_agent_that_was_waiting_before_loom_was_used_is_found(editor, home, repo):
    nvim = editor(cwd=repo, width=140)
    crashed = GeminiSession(home.path, repo, clock=ago(600)).prompt("An earlier try")
    agent, session = gemini_at_work(nvim, home, repo)
    agent.entitle(ASKING)
    nvim.command("tabfirst")

    see_states(nvim, (session, "needs approval"), (crashed, "unknown"))


def test_a_prompt_belongs_to_the_terminal_that_took_it_not_to_the_one_visited_next(nvim, home, repo):
    Agent(nvim, "gemini").entitle(READY)
    agent = Agent(nvim, "gemini")
    agent.entitle(READY, WORKING)
    nvim.command("tabprevious")
    session = GeminiSession(home.path, repo).prompt("Fix the tax").call("make")
    agent.entitle(ASKING)

    see_states(nvim, (session, "needs approval"))


def test_an_agent_outside_the_editor_is_never_taken_for_the_one_inside(nvim, home, repo, outside):
    outside("gemini")
    Agent(nvim, "gemini").entitle(ASKING)

    theirs = GeminiSession(home.path, repo).prompt("Elsewhere").call("make")

    see_states(nvim, (theirs, "unknown"))


@pytest.mark.parametrize("mid_turn", [True, False], ids=["busy", "idle"])
def test_an_outside_agent_that_is_gone_before_the_tick_takes_no_terminal(nvim, home, repo, mid_turn):
    agent, ours = gemini_at_work(nvim, home, repo)
    see_states(nvim, (ours, "working"))
    if not mid_turn:
        ours.result().answer("Done")
        agent.entitle(READY)

    theirs = GeminiSession(home.path, repo).prompt("Elsewhere")

    see_states(nvim, (theirs, "unknown"), (ours, "working" if mid_turn else "idle"))


def test_a_wait_is_announced_only_if_the_user_is_not_looking_at_its_terminal(nvim, home, repo):
    agent, _ = gemini_at_work(nvim, home, repo)

    def become(title, status):
        agent.entitle(title)
        nvim.until(lambda: nvim.lua("return require('loom').statusline()") == status)

    become(ASKING, "! 1")
    become(WORKING, "● 1")
    assert "needs approval" not in nvim.messages()

    nvim.command("tabfirst")
    become(ASKING, "! 1")
    nvim.see("Gemini needs approval: Fix the tax")


def test_a_flood_of_titles_does_not_bring_neovim_down(nvim):
    Agent(nvim, "codex").entitle(*(f"step {number}" for number in range(3000)))
