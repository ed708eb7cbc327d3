"""The files that the real CLIs wrote."""

import json
import os
import random
from pathlib import Path

import msgspec
import pytest

from loom.live.poller import Poller
from loom.processes import Processes
from tests.support.home import CAPTURES
from tests.support.sessions import adapters, found, read

CLAUDE = json.loads((CAPTURES / "expected-claude.json").read_text())["sessions"]
OTHERS = json.loads((CAPTURES / "expected-codex-gemini.json").read_text())["sessions"]
EXPECTED = [{"agent": "claude", **session} for session in CLAUDE] + OTHERS
CAPTURED_AT = 1798872657
# Only ever run by `codex exec`. Gemini's files don't tell, and 01a2d521 was later resumed in a terminal.
HEADLESS = ("01a2d523-f587", "01a2d529", "01a2d522")


@pytest.fixture(autouse=True)
def captures(home):
    home.load_captures()


def label(session):
    return f"{session['agent']}-{session['id'][:13]}"


def transcripts(home):
    return [
        (agent, Path(path))
        for agent in adapters(home).values()
        for path, _ in sorted(agent.layout.transcripts())
    ]


def summary(agent, path):
    transcript, said = read(agent, path)
    return msgspec.structs.replace(transcript, cursor=None), said, agent.checklist(transcript).tasks


def comparable(agent, path):
    transcript, said, tasks = summary(agent, path)
    names = ("id", "title", "cwd", "branch", "model", "kind", "updated_at", "turn_open", "edited")
    return [getattr(transcript, name) for name in names], said, tasks, agent.activity(transcript)


class AllAlive(Processes):
    """The process table as it was at the capture."""

    def lives(self, pid, **_):
        return pid != 789

    def lock_holders(self, paths):
        return {path: 900 for path in paths if "70eb" in path or "6c1c" in path}

    def arguments(self, pid):
        return ["codex"]

    namespace = "pid:[4026532569]"


def poll(home, processes):
    for lock in (home.path / ".codex/thread-writer-locks").iterdir():
        os.utime(lock, (0, 0))  # They were taken before the turns began.
    poller = Poller(adapters(home).values(), processes, lambda: CAPTURED_AT)
    poller.poll(float("inf"), complete=True)
    assert not poller.failures
    return poller


def test_the_listed_sessions_have_their_titles_directories_and_models(home):
    listed = [each for each in EXPECTED if each["listed"] and not each["id"].startswith(HEADLESS)]
    fields = ("agent", "title", "cwd", "model")
    assert {item["id"]: [item[field] for field in fields] for item in home.json("sessions", "--all")} == {
        each["id"]: [each[field] for field in fields] for each in listed
    }


def test_hidden_sessions_show_when_asked_for(home):
    assert sorted(id[:8] for id in found(home, "is:headless")) == [
        "01a2d522",
        "01a2d523",
        "01a2d529",
        "794fb92a",
    ]
    assert found(home, "is:archived") == ["01a2d523-f762-7bf0-bb87-7da015d0b9d0"]
    assert [id[:8] for id in found(home, "is:unresumable")] == ["478039ec", "37281b7d"]


@pytest.mark.parametrize("expected", [each for each in OTHERS if "parent" not in each], ids=label)
def test_codex_and_gemini_files_give_what_the_run_did(home, expected):
    agent = adapters(home)[expected["agent"]]
    transcript, _ = read(agent, home.path / expected["files"][-1])
    assert expected["id"].startswith(transcript.id)
    assert (transcript.cwd, transcript.model or None) == (expected["cwd"], expected["model"])
    assert (agent.names().get(transcript.id) or transcript.title or None) == expected["title"]
    assert transcript.turn_open == (expected["turn"] == "open")
    if expected["agent"] == "codex":
        assert agent.checklist(transcript).unfinished == expected["plan_live"]
        transcript.turn_open, transcript.plan_hidden = (
            True,
            False,
        )  # To see the plan that an ended turn hides.
    tasks = [{"text": task.subject, "status": task.status} for task in agent.checklist(transcript).tasks]
    assert tasks == expected["tasks"]


def test_claude_sessions_get_their_own_team_and_shared_lists(home):
    for entry in (home.path / ".claude/sessions").iterdir():
        entry.unlink()
    (home.path / ".claude/sessions").rmdir()  # With no registry, every unfinished list is shown.
    shown = {
        block.id: [(task.subject, task.status) for task in block.checklist.tasks]
        for block in poll(home, AllAlive()).blocks
        if block.agent == "claude"
    }
    expected = {
        "release-1-2" if each["task_dir"] == "release-1-2" else each["id"]: [
            (task.get("subject") or task["content"], task["status"]) for task in tasks
        ]
        for each in CLAUDE
        if (tasks := each["tasks"] or each.get("todos")) and not each["id"].startswith("64a66658")  # /clear
    }
    assert shown == expected


def test_states_are_those_at_the_capture(home):
    blocks = [block for block in poll(home, AllAlive()).blocks if block.state != "unknown"]
    assert {block.id[:13]: (block.state, block.reason) for block in blocks} == {
        "0a3edc88-36a7": ("waiting", "needs permission"),
        "c250d418-8913": ("stopped", ""),
        "01a2d51d-70eb": ("working", ""),
        "01a2d51f-6c1c": ("working", ""),
        "01a2d51e-73a7": ("stopped", ""),
    }


def test_history_in_another_file_or_erased_from_the_replay_is_found(home):
    assert "01a2d51f-57a2-7113-b728-81fa2e6442e3" in found(home, '"discount codes to the cart" agent:codex')
    assert found(home, "coupons") == ["01a2d51c-c87d-7ee2-b6f0-88e5c01f8217"]  # Rewound; its fork lacks it.
    assert found(home, "payment agent:gemini") == ["bc99706a-995f-4aba-82ef-f1edb16ab15d"]  # Cancelled.
    assert found(home, '"text removed"') == found(home, "teammate") == []


def shuffled(value, chance):
    if isinstance(value, dict):
        return {key: shuffled(value[key], chance) for key in chance.sample(list(value), len(value))}
    return [shuffled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda record: json.dumps(record) + "\r\n",
        lambda record: (
            json.dumps(record, sort_keys=True, separators=(" ,\t", " : ")).replace("/", "\\/") + " \n\n"
        ),
        lambda record: (
            json.dumps(shuffled(record, random.Random(1))).replace('"user"', '"\\u0075ser"') + "\n"
        ),
        lambda record: json.dumps(record, ensure_ascii=False),
        lambda record: json.dumps({"noise": "\ud83d", **record}) + "\n\0\0",
        lambda record: json.dumps(record)[:40] + json.dumps(record) + "\n",
    ],
    ids=["crlf", "spacing", "order and escapes", "glued", "surrogates", "torn"],
)
def test_other_spellings_of_the_same_records_read_the_same(home, rewrite):
    files = [(agent, path) for agent, path in transcripts(home) if path.suffix == ".jsonl"]
    before = [comparable(*file) for file in files]
    for _, path in files:
        path.write_text("".join(rewrite(json.loads(line)) for line in path.read_bytes().splitlines()))
    assert [comparable(*file) for file in files] == before


@pytest.mark.parametrize("seed", range(3))
def test_reading_in_any_chunks_and_from_a_stored_state_is_reading_whole(home, seed):
    chance = random.Random(seed)
    for agent, path in transcripts(home):
        if path.suffix != ".jsonl":
            continue
        data, whole = path.read_bytes(), summary(agent, path)
        transcript, said, at = agent.blank(str(path)), [], 0
        while at < len(data):
            at += chance.choice([1, 40, 700, 5000])
            path.write_bytes(data[:at])
            said += [message for batch in agent.read(transcript) for message in batch]
            transcript = msgspec.json.decode(msgspec.json.encode(transcript), type=type(transcript))
        assert (msgspec.structs.replace(transcript, cursor=None), said) == whole[:2], path


def with_odd_value(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.8:
        key = chance.choice(list(value)) if isinstance(value, dict) else chance.randrange(len(value))
        value[key] = with_odd_value(value[key], chance)
        return value
    return chance.choice(
        [None, True, -(10**30), 1e308, "", "\0\n%{", "0001-01-01T00:00:00Z", [], [None], {}, {"": 1}]
    )


@pytest.mark.parametrize("seed", range(8))
def test_no_bytes_make_a_reader_raise(home, seed):
    chance = random.Random(seed)
    for path in sorted(home.path.rglob("*.json*")):
        data = bytearray(path.read_bytes())
        if seed % 2 and path.suffix != ".zst":
            lines = data.splitlines() if path.suffix == ".jsonl" else [data]
            data = "\n".join(json.dumps(with_odd_value(json.loads(line), chance)) for line in lines).encode()
        else:
            for _ in range(len(data) // 500 + 1):
                at = chance.randrange(len(data))
                data[at : at + chance.choice([0, 1, 200])] = chance.randbytes(chance.randrange(3))
        path.write_bytes(data)
    for command in (["sessions", "--all"], ["sessions", "--all", "--json"], ["tasks", "--stale", "never"]):
        result = home.loom(*command)
        assert result.returncode == 0, result.stderr
        assert "gemini" in result.stdout.lower()
    poll(home, Processes())
