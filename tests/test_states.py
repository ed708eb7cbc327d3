"""Which sessions have a block, and in what state."""

import json
import os
import shutil
import time

import pytest

from loom.agents.adapter import GLIMPSE_BYTES
from loom.demo import lmstudio
from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.demo.codex import CodexSession
from loom.demo.gemini import GeminiSession
from loom.live.poller import Poller
from loom.processes import Processes
from tests.support.sessions import DAY, HOUR, adapters, ago, board, steps

PLAN = ("Read", "completed"), ("Write", "in_progress")


def states(home, *options):
    return [(item["state"], len(item["tasks"])) for item in board(home, *options).values()]


@pytest.mark.parametrize(
    ("kind", "story", "expected"),
    [
        (ClaudeSession, lambda s: s, [("working", 2)]),
        (ClaudeSession, lambda s: s.call("rm").wait(), [("waiting", 2)]),
        (ClaudeSession, lambda s: s.answer("Later"), [("idle", 2)]),
        (ClaudeSession, lambda s: s.plan(("Read", "completed"), ("Write", "completed")), [("working", 0)]),
        (ClaudeSession, lambda s: s.crash(), [("stopped", 2)]),
        (ClaudeSession, lambda s: s.answer("Later").exit(), []),
        (CodexSession, lambda s: s.call("rm"), [("working", 2)]),
        (CodexSession, lambda s: s.answer("Done"), [("idle", 0)]),
        (CodexSession, lambda s: s.interrupt(), [("idle", 0)]),
        (CodexSession, lambda s: s.fail(), [("idle", 0)]),
        (CodexSession, lambda s: s.answer("Done").prompt("More"), [("working", 0)]),
        (CodexSession, lambda s: s.answer("Done").prompt("More").plan(*PLAN), [("working", 2)]),
        (CodexSession, lambda s: s.crash(), [("stopped", 2)]),
        (CodexSession, lambda s: s.answer("Done").crash(), []),
        (GeminiSession, lambda s: s.call("rm"), [("unknown", 2)]),
        (GeminiSession, lambda s: s.answer("Later"), [("unknown", 2)]),
        (GeminiSession, lambda s: s.interrupt(), []),
        (GeminiSession, lambda s: s.plan(("Read", "completed"), ("Write", "cancelled")).answer("Done"), []),
    ],
)
def test_a_session_has_the_state_that_its_files_prove(home, kind, story, expected):
    session = kind(home.path, home.path).start().prompt("Go").plan(*PLAN)
    story(session)
    assert states(home) == expected


@pytest.mark.parametrize(
    ("change", "state"),
    [({"procStart": "1"}, "stopped"), ({"procStart": "1", "pidDomain": "linux:0:pid:[1]"}, "unknown")],
    ids=["reused pid", "other namespace"],
)
def test_a_registry_entry_counts_only_for_the_process_that_wrote_it(home, change, state):
    session = ClaudeSession(home.path, home.path).start().prompt("Go").plan(*PLAN).wait()
    entry = home.path / f".claude/sessions/{session.pid}.json"
    entry.write_text(json.dumps(json.loads(entry.read_text()) | change))
    assert states(home) == [(state, 2)]


@pytest.mark.parametrize("missing", ["sessions", "projects"])
def test_a_list_is_unknown_without_a_registry_or_a_transcript(home, missing):
    ClaudeSession(home.path, home.path).start().prompt("Go").plan(*PLAN).answer("Later").exit()
    shutil.rmtree(home.path / ".claude" / missing)
    assert states(home) == [("unknown", 2)]


def test_a_list_clears_when_the_id_rotates(home):
    old = ClaudeSession(home.path, home.path).start().prompt("Go").plan(*PLAN).answer("Later")
    new = ClaudeSession(home.path, home.path).start(old.pid)
    assert list(board(home)) == [new.id]


def test_each_stale_window_shows_what_is_within_it(home):
    for hours in (0.4, 0.9, 3, 11, 23, 900):
        session = ClaudeSession(home.path, home.path, clock=ago(hours * HOUR))
        session.start().prompt("Go").plan(*PLAN).crash()
    windows = ("30m", "1h", "4h", "12h", "24h", "never")
    assert [len(board(home, "--stale", window)) for window in windows] == [1, 2, 3, 4, 5, 6]
    assert len(board(home)) == 2


@pytest.mark.parametrize("kind", [ClaudeSession, CodexSession])
def test_the_stale_window_never_hides_a_working_agent(home, kind):
    session = kind(home.path, home.path, clock=ago(9 * DAY)).start().prompt("Go").plan(*PLAN)
    assert states(home) == [("working", 2)]
    session.answer("Done")
    assert states(home) == []


class Watcher:
    """A poller whose clock moves one tick with each look."""

    def __init__(self, home, processes=None):
        self.clock = Clock(time.time())
        self.poller = Poller(adapters(home).values(), processes or Processes(), self.clock)
        self.look()

    def look(self, complete=True):
        self.clock.now += 2
        self.poller.poll(HOUR, complete=complete)
        return {block.id: block for block in self.poller.blocks}

    def subjects(self, session):
        return [task.subject for task in self.look()[session.id].checklist.tasks]


def test_an_old_session_that_is_resumed_shows_at_once_or_within_the_sweep(home):
    kinds = [ClaudeSession, CodexSession, GeminiSession] * 20
    sessions = [kind(home.path, home.path, clock=ago((99 - n) * DAY)) for n, kind in enumerate(kinds)]
    for session in sessions:
        session.prompt("Go").answer("Done")
    watcher = Watcher(home)
    for session in sessions[:3]:
        session.clock = time.time
        session.start().prompt("Again")
    assert watcher.look().keys() >= {sessions[0].id, sessions[1].id}
    assert any(sessions[2].id in watcher.look() for _ in range(14))


def test_a_transcript_that_shrank_or_moved_is_read_anew(home):
    session = CodexSession(home.path, home.path).start().prompt("Go").plan(("Old", "pending"))
    early = session.path.read_bytes()
    session.plan(("New", "pending"))
    watcher = Watcher(home)
    assert watcher.subjects(session) == ["New"]
    session.path.write_bytes(early)
    assert watcher.subjects(session) == ["Old"]
    moved = home.path / ".codex/sessions/2020/01/01" / session.path.name
    os.renames(session.path, moved)
    session.path = moved
    assert watcher.subjects(session.plan(("Moved", "pending"))) == ["Moved"]


def test_a_tick_reads_only_what_was_appended(home):
    session = CodexSession(home.path, home.path).start().prompt("Go").plan(("Old", "pending"))
    session.call("cat").result("x" * 5000)
    watcher = Watcher(home)
    with open(session.path, "r+b") as file:
        file.write(session.path.read_bytes().replace(b"Old", b"Odd"))
    assert watcher.subjects(session.say("More")) == ["Old"]


def test_half_written_files_change_nothing_until_they_are_whole(home):
    session = ClaudeSession(home.path, home.path).start().prompt("Go").plan(*PLAN).wait()
    watcher = Watcher(home)
    before = watcher.look()
    task = home.path / ".claude/tasks" / session.id / "2.json"
    whole = task.read_text()
    for path in (task, task.with_name("3.json"), home.path / f".claude/sessions/{session.pid}.json"):
        path.write_text(whole[:20])
    assert watcher.look() == before
    task.write_text(whole.replace("Write", "Rewrite"))
    assert watcher.subjects(session) == ["Read", "Rewrite"]


def test_a_large_transcript_has_its_block_before_it_is_read_through(home):
    session = CodexSession(home.path, home.path).start().prompt("Big job")
    for part in range(2):
        session.plan((f"Plan {part}", "pending"))
        for _ in range(12):
            session.call("cat").result("x" * (GLIMPSE_BYTES // 10))
    codex = adapters(home)["codex"]
    glimpse = codex.glimpse(str(session.path))
    assert (glimpse.title, glimpse.turn_open, codex.checklist(glimpse).tasks) == ("Big job", True, ())
    assert steps(board(home)[session.id]) == [("Plan 1", "pending")]


def test_an_unreadable_file_hides_nothing_else(home):
    session = CodexSession(home.path, home.path).start().prompt("Go")
    os.mkfifo(session.path.with_name("rollout-2027-01-01T00-00-00-aaaaaaaa-1.jsonl"))
    loop = session.path.with_name("rollout-2027-01-01T00-00-00-bbbbbbbb-2.jsonl")
    loop.symlink_to(loop)
    assert list(board(home)) == [item["id"] for item in home.json("sessions")] == [session.id]


def test_without_a_lock_table_codex_is_unknown_rather_than_stopped(home, tmp_path):
    session = CodexSession(home.path, home.path).start().prompt("Go")
    assert Watcher(home, Processes(proc=str(tmp_path))).look()[session.id].state == "unknown"


def test_a_list_that_was_empty_for_a_while_shows_as_soon_as_it_fills(home):
    for number in range(300):
        lmstudio.write_tasks(home.path, f"{number:08x}")
        os.utime(home.path / f".loom/tasks/{number:08x}", (time.time() - DAY + number,) * 2)
    watcher = Watcher(home)
    lmstudio.write_tasks(home.path, f"{299:08x}", ("Late", "pending"))
    assert list(watcher.look()) == [f"{299:08x}"]
