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
from loom.live.attention import Attention
from loom.live.follower import Follower
from loom.live.poller import Poller
from loom.model import Block
from loom.processes import Processes
from tests.support.sessions import DAY, HOUR, adapters, ago, board, steps

PLAN = ("Read", "completed"), ("Write", "in_progress")


def states(home, *options):
    return [(item["state"], len(item["tasks"])) for item in board(home, *options).values()]


def change_entry(session, **fields):
    entry = session.home / f".claude/sessions/{session.pid}.json"
    entry.write_text(json.dumps(json.loads(entry.read_text()) | fields))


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
    change_entry(session, **change)
    assert states(home) == [(state, 2)]


@pytest.mark.parametrize("odd", [1e300, -1e300, "soon", {}, "/a\0"])
@pytest.mark.parametrize("field", ["startedAt", "statusUpdatedAt", "waitingFor", "cwd", "pidDomain"])
def test_an_odd_detail_in_the_registry_does_not_hide_a_waiting_agent(home, field, odd):
    change_entry(ClaudeSession(home.path, home.path).start().wait(), **{field: odd})
    (item,) = board(home).values()
    assert (item["state"], item["updated_at"][:2]) == ("waiting", "20")
    assert item["cwd"] in (None, "soon", str(home.path))


def test_a_crash_is_over_once_the_session_has_gone_on_elsewhere(home):
    crashed = ClaudeSession(home.path, home.path, clock=ago(60)).start().prompt("Go").plan(*PLAN).crash()
    ClaudeSession(home.path, home.path, id=crashed.id).start().prompt("Again").answer("Later").exit()
    assert states(home) == []


@pytest.mark.parametrize("mid_turn", [True, False])
def test_an_older_registry_entry_leaves_the_turn_to_the_transcript(home, mid_turn):
    session = ClaudeSession(home.path, home.path).start()
    if mid_turn:
        session.prompt("Go")
    change_entry(session, status=None, statusUpdatedAt=None, updatedAt=None, procStart=None)
    assert states(home) == [("working" if mid_turn else "idle", 0)]
    session.crash()
    assert states(home) == ([("stopped", 0)] if mid_turn else [])


def test_an_open_session_has_its_teams_list_however_old(home):
    old = ClaudeSession(home.path, home.path, clock=ago(DAY)).prompt("Go").plan(*PLAN)
    new = ClaudeSession(home.path, home.path).start().prompt("After /clear").plan()
    tasks = home.path / ".claude/tasks"
    (tasks / old.id).rename(tasks / "session-team")
    (tasks / new.id / ".session-list").write_text("session-team")
    assert states(home) == [("working", 2)]


def test_a_list_dated_in_the_future_counts_from_when_it_was_written(home):
    folder = lmstudio.write_tasks(home.path, "0a1b2c3d", ("Step", "pending"))
    os.utime(folder / "0.json", (time.time() + 900 * DAY,) * 2)
    assert Watcher(home).look()["0a1b2c3d"].updated_at == pytest.approx(time.time(), abs=60)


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

    def look(self, window=HOUR):
        self.clock.now += 2
        self.poller.poll(window, complete=True)
        assert not self.poller.failures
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


def test_the_first_prompt_of_a_new_gemini_shows_at_once(home):
    for _ in range(200):
        GeminiSession(home.path, home.path, clock=ago(DAY)).prompt("Go").answer("Done")
    session = GeminiSession(home.path, home.path)
    session.append({"sessionId": session.id})
    watcher = Watcher(home)
    assert session.prompt("Go").id in watcher.look()


def test_an_old_gemini_file_keeps_its_block_while_it_is_rewritten(home):
    path = GeminiSession(home.path, home.path, id="0a1b2c3d-1").path.with_suffix(".json")
    whole = json.dumps(
        {"sessionId": "0a1b2c3d-1", "messages": [{"id": "a", "type": "user", "content": "Go"}]}
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(whole)
    watcher = Watcher(home)
    for part in ("", whole[:30]):
        path.write_text(part)
        assert list(watcher.look()) == ["0a1b2c3d-1"]


def test_a_tick_does_not_carry_the_sessions_that_have_nothing_to_show(home):
    ClaudeSession(home.path, home.path).start().exit()
    for _ in range(100):
        ClaudeSession(home.path, home.path).prompt("Go")
        ClaudeSession(home.path, home.path, clock=ago(DAY)).prompt("Go").plan(*PLAN)
        GeminiSession(home.path, home.path, clock=ago(DAY)).prompt("Go")
    watcher = Watcher(home)
    for _ in range(2):
        assert len(watcher.look(float("inf"))) == 100
        watcher.look(HOUR)
        assert len(watcher.poller.sightings) <= 64


def test_a_glimpse_of_a_large_file_has_its_first_prompt_however_long(home):
    session = ClaudeSession(home.path, "/srv/shop").prompt("Look " + "x" * 1_000_000)
    session.cwd = "/srv/shop/later"
    session.call("cat").result("x" * 9_000_000)
    glimpse = adapters(home)["claude"].glimpse(str(session.prompt("Later").path))
    assert (glimpse.cwd, glimpse.title[:6]) == ("/srv/shop", "Look x")


def test_a_fork_that_is_being_written_reads_its_history_once(home):
    parent = CodexSession(home.path, home.path).prompt("Go").plan(*PLAN)
    for _ in range(4):
        parent.call("cat").result("x" * 300_000)
    base = {"thread_id": parent.id, "end_ordinal_exclusive": 999}
    fork = CodexSession(home.path, home.path)
    fork.append({"type": "session_meta", "payload": {"history_base": base}})
    follower = Follower(adapters(home)["codex"], str(fork.path))
    for _ in range(20):
        follower.due = True
        follower.advance(deadline=0)  # One batch.
    follower.advance(deadline=0)
    assert follower.reading.transcript.title == "Go"


@pytest.mark.parametrize(("method", "survivors"), [("presences", 1), ("checklist", 2)])
def test_a_failure_costs_only_its_own_agent_or_file(home, method, survivors):
    for kind in (CodexSession, CodexSession, GeminiSession):
        kind(home.path, home.path).prompt("Go")
    agents, errors = adapters(home), [error := RuntimeError()]
    working = getattr(agents["codex"], method)

    def fail_once(*args, **options):
        if errors:
            raise errors.pop()
        return working(*args, **options)

    setattr(agents["codex"], method, fail_once)
    poller = Poller(agents.values(), Processes(), time.time)
    poller.poll(HOUR, complete=True)
    assert (len(poller.blocks), poller.failures, poller.behind) == (survivors, [error], False)


def test_a_long_first_reading_holds_back_no_news_of_the_sessions_already_read():
    def block(id, state):
        return Block(agent="claude", product="Claude Code", id=id, state=state, since=1)

    attention, waiting = Attention(), block("a", "waiting")
    assert attention.changes([block("a", "working")], set(), 1, reading=True) == []
    assert attention.changes([waiting, block("read late", "waiting")], set(), 2, reading=True) == [waiting]


@pytest.mark.parametrize(
    ("ticks", "announced"),
    [
        pytest.param([("idle", 0), ("idle", 15), ("idle", 15), ("idle", 35)], [20, 40], id="two turns"),
        pytest.param([None, ("idle", 15), ("idle", 15)], [20], id="a new session"),
        pytest.param([("idle", 0), ("stopped", 15), ("stopped", 15)], [20], id="a crash"),
        pytest.param([("idle", 0), ("open", 15), ("idle", 15)], [30], id="the state lags"),
        pytest.param(
            [("idle", 0), ("working", 0), ("idle", 0), ("idle", 15)], [30], id="the transcript lags"
        ),
        pytest.param([("idle", 0), ("idle", 5)], [], id="an old turn is read late"),
        pytest.param([None, None, ("idle", 15)], [], id="resumed or forked"),
        pytest.param([("idle", 99), ("idle", 99)], [], id="a clock that is ahead"),
    ],
)
def test_a_turn_that_no_tick_saw_is_news_once(ticks, announced):
    """A tick every ten seconds, each with the session's state and the time of its last prompt."""
    attention, news = Attention(), []
    for number, tick in enumerate(ticks, 1):
        blocks, mid_turn = [], set()
        if tick:
            state = tick[0].replace("open", "idle")
            blocks = [Block(agent="claude", product="", id="a", state=state, since=1, prompted_at=tick[1])]
            mid_turn = set() if tick[0] == "idle" else {blocks[0].key}
        news += [number * 10 for _ in attention.changes(blocks, mid_turn, number * 10, reading=False)]
    assert news == announced
