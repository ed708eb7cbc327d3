"""What the agents write that the captures don't show."""

import json
import shutil

import pytest

from loom.agents.codex.calls import Call
from loom.demo import lmstudio
from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from loom.demo.gemini import GeminiSession
from loom.launch.locate import locate
from tests.support.sessions import adapters, board, every_agent, found, read, steps


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def reply(*blocks):
    return {"type": "assistant", "message": {"model": "claude-x", "content": list(blocks)}}


DONE = reply({"type": "text", "text": "Done."})


@pytest.mark.parametrize(
    ("records", "title"),
    [
        ([user("<bash-input>ls</bash-input>"), user("[Request interrupted by user]"), user("Real")], "Real"),
        (
            [user("<command-name>/model</command-name>"), user("<local-command-stdout>x"), user("Real")],
            "Real",
        ),
        ([user("<command-args>7</command-args><command-name>/fix</command-name>")], "/fix 7"),
        (
            [user([{"type": "text", "text": t} for t in ("<ide_opened_file>a</ide_opened_file>", "Real")])],
            "Real",
        ),
        ([user("<system-reminder>Be good</system-reminder>\nReal")], "Real"),
        ([user("Side", isSidechain=True), user("Meta", isMeta=True), user("Real")], "Real"),
        ([user("Implement the following plan:\n\n# Add a cache\n\nSteps")], "Add a cache"),
        ([user("<div> is\n  broken")], "<div> is broken"),
        ([{"type": "summary", "summary": "Old"}, user("Real")], "Old"),
        ([{"type": "ai-title", "aiTitle": "AI"}, {"type": "summary", "summary": "Old"}, user("Real")], "AI"),
        ([{"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "AI"}], "Mine"),
    ],
)
def test_a_claude_title_is_never_injected_text(home, records, title):
    session = ClaudeSession(home.path, home.path)
    for record in [*records, DONE]:
        session.append(record)
    assert [item["title"] for item in home.json("sessions", "--all")] == [title]


def test_a_claude_name_beside_the_transcript_beats_the_first_prompt(home):
    session = ClaudeSession(home.path, home.path).prompt("First").answer("Done")
    session.path.with_suffix("").mkdir()
    (session.path.with_suffix("") / "custom-title.json").write_text('{"customTitle": "Mine"}')
    assert home.json("sessions", "--all")[0]["title"] == "Mine"


def test_what_was_typed_during_a_claude_turn_is_found(home):
    queued = {"type": "queued_command", "prompt": "also the zebra", "commandMode": "prompt"}
    session = (
        ClaudeSession(home.path, home.path).prompt("Go").append({"type": "attachment", "attachment": queued})
    )
    assert found(home, "zebra") == [session.id]


def test_old_subagent_files_and_second_session_ids_are_not_sessions(home):
    session = ClaudeSession(home.path, home.path).prompt("Go").append(user("More", sessionId="other"))
    shutil.copy(session.path, session.path.with_name("agent-a1b2.jsonl"))
    assert found(home) == [session.id]


def test_a_headless_session_is_listed_once_it_was_resumed_in_a_terminal(home):
    session = ClaudeSession(home.path, home.path, headless=True).prompt("Go").answer("Done")
    assert found(home) == []
    session.append(user("More", entrypoint="cli"))
    assert found(home) == [session.id]


def test_a_refused_todo_write_leaves_the_list_as_it_was(home):
    session = ClaudeSession(home.path, home.path).start().prompt("Go")
    for name, refused in (("Accepted", False), ("Refused", True)):
        todos = {"todos": [{"content": name, "status": "pending"}]}
        session.append(reply({"type": "tool_use", "id": name, "name": "TodoWrite", "input": todos}))
        session.append(user([{"type": "tool_result", "tool_use_id": name, "is_error": refused}]))
    assert steps(board(home)[session.id]) == [("Accepted", "pending")]


def test_task_files_are_read_in_number_order_with_their_other_spellings(home):
    session = ClaudeSession(home.path, home.path).start().prompt("Go").plan()
    for name, task in {
        "10.json": {"id": "10", "subject": "Ten", "status": "someday"},
        "2.json": {"id": 2, "title": "Two", "status": "complete"},
        "3.json": {"id": "3", "subject": "Internal", "metadata": {"_internal": True}},
        "4.json": {"id": "4", "subject": "Gone", "status": "deleted"},
        "5.json.tmp.1.a": {"id": "5", "subject": "Draft"},
    }.items():
        (home.path / ".claude/tasks" / session.id / name).write_text(json.dumps(task))
    assert steps(board(home)[session.id]) == [("Two", "completed"), ("Ten", "pending")]


@pytest.mark.parametrize(
    ("script", "plan"),
    [
        (
            "await tools.update_plan({plan:[{step:'It\\'s \\u{1F680}\\ud83d\\ude80',status:`pending`},]})",
            ["It's 🚀🚀"],
        ),
        ("const plan = [{step:'A',status:'pending'}]; await tools['update_plan']({plan})", ["A"]),
        (
            "tools.update_plan({plan:[]}); tools.update_plan({plan:[{step:'B',status:'x'}]})",
            ["B"],
        ),
        ("// tools.update_plan({plan:[{step:'A',status:'pending'}]})\ntext('tools.update_plan({})')", None),
        ("tools.update_plan({plan: names.map(step => ({step, status:'pending'}))})", []),
        ("tools.update_plan({plan:[{step:`Fix ${name}`,status:'pending'}]})", []),
        ("const plan = [{step:'A',status:'pending'}]; plan.pop(); tools.update_plan({plan})", []),
        ("tools.update_plan(" + "[" * 5000, None),
    ],
    ids=range(8),
)
def test_a_codex_script_gives_only_the_plan_that_is_written_in_it(script, plan):
    tasks = Call("exec", script, 0).plan()
    assert (tasks if tasks is None else [task.subject for task in tasks]) == plan


@pytest.mark.parametrize("model", ["gpt-5.5", None])
def test_a_codex_plan_counts_once_it_is_accepted(home, model):
    session = CodexSession(home.path, home.path, model=model).start().prompt("Go").plan(("Old", "pending"))
    before = session.path.read_text()
    session.plan(("New", "pending"))
    added = session.path.read_text().removeprefix(before)
    session.path.write_text(
        before + added.replace("Script completed", "Script failed").replace("Plan updated", "no")
    )
    assert steps(board(home)[session.id]) == [("Old", "pending")]


def test_a_codex_thread_has_its_latest_model_and_name(home):
    session = CodexSession(home.path, home.path).prompt("Go").answer("Done").name("First")
    assert home.json("sessions", "--all")[0]["title"] == "First"
    session.model = "gpt-7"
    session.prompt("More").answer("Done")
    assert home.json("sessions", "--all")[0]["model"] == "gpt-7"
    session.name("Second")
    assert (found(home, "second"), found(home, "first")) == ([session.id], [])


def test_a_gemini_rewind_and_a_replaced_list_take_the_todos_with_them(home):
    session = GeminiSession(home.path, home.path).prompt("Go").plan(("Old", "pending")).answer("Done")
    session.append({"id": "second", "type": "user", "content": "Again"}).plan(("New", "pending"))
    assert steps(board(home)[session.id]) == [("New", "pending")]
    session.append({"$rewindTo": "second"})
    assert steps(board(home)[session.id]) == [("Old", "pending")]
    session.append({"$set": {"messages": [{"id": "only", "type": "gemini", "content": "Hello"}]}})
    assert board(home) == {}


def test_a_long_gemini_session_keeps_its_list_in_bounded_memory(home):
    session = GeminiSession(home.path, home.path).prompt("Go").plan(("Early", "pending"))
    for number in range(5000):
        session.append({"id": str(number), "type": "info", "content": "x"})
    gemini = adapters(home)["gemini"]
    transcript, _ = read(gemini, session.path)
    assert [task.subject for task in gemini.checklist(transcript).tasks] == ["Early"]
    assert len(transcript.steps) <= 2001


def test_lm_studio_lists_are_shown_and_other_tools_files_are_not(home):
    lmstudio.write_tasks(home.path, "0a1b2c3d", ("One", "cancelled"), ("Two", "in_progress"))
    lmstudio.write_tasks(home.path, "ffffffff", ("Done", "completed"))
    (home.path / ".loom/tasks/tasks.db").write_bytes(b"\0")
    (item,) = board(home).values()
    assert (item["agent"], item["id"], item["state"], item["model"]) == (
        "lmstudio",
        "0a1b2c3d",
        "unknown",
        None,
    )
    assert steps(item) == [("One", "cancelled"), ("Two", "in_progress")]


@every_agent
def test_each_agents_variable_moves_its_folder(home, tmp_path, kind):
    other = tmp_path / "other"
    session = kind(other, home.path).start().prompt("Go").plan(("Step", "pending"))
    assert found(home) == []
    home.env |= {
        "CLAUDE_CONFIG_DIR": f"{other}/.claude",
        "CODEX_HOME": f"{other}/.codex",
        "GEMINI_CLI_HOME": str(other),
    }
    assert found(home) == list(board(home)) == [session.id]


def test_tracker_tasks_keep_their_titles_when_gemini_has_deleted_their_files(home):
    home.load_captures()
    shutil.rmtree(home.path / ".gemini/tmp/api" / (id := "37e77bd9-d171-4d51-93f1-cd74ff50ff7e"))
    assert ("Add the middleware", "in_progress") in steps(board(home, "--stale", "never")[id])


def test_a_later_gemini_file_without_a_header_does_not_stand_for_its_session(home):
    session = GeminiSession(home.path, home.path).prompt("Go").answer("Done")
    stray = session.path.with_name(f"session-2099-01-01T00-00-1-{session.id[:8]}.jsonl")
    stray.write_text('{"id":"a","type":"user","timestamp":"2099-01-01T00:00:00Z","content":"Early"}')
    assert locate(adapters(home)["gemini"], session.id).transcript.path == str(session.path)


@pytest.mark.parametrize(
    ("kind", "record"),
    [
        (
            ClaudeSession,
            {"type": "assistant", "message": {"content": "Hi", "usage": {"input_tokens": 10**30}}},
        ),
        (
            CodexSession,
            {
                "type": "event_msg",
                "payload": {"type": "token_count", "info": {"last_token_usage": {"total_tokens": 10**30}}},
            },
        ),
        (GeminiSession, {"id": "a", "type": "gemini", "content": "Hi", "tokens": {"total": -(10**30)}}),
        (GeminiSession, {"id": "a", "type": "gemini", "content": "Hi", "tokens": {"total": "many"}}),
    ],
)
def test_an_impossible_token_count_is_unknown(home, kind, record):
    session = kind(home.path, home.path).prompt("Go").append(record)
    assert found(home) == [session.id]
    (agent,) = (agent for agent in adapters(home).values() if session.path.is_relative_to(agent.root))
    transcript, _ = read(agent, session.path)
    assert (transcript.context_tokens, transcript.cursor.skipped) == (0, 0)


def test_a_directory_with_a_nul_is_unknown(home):
    ClaudeSession(home.path, home.path).start().prompt("Go").append(
        {"type": "relocated", "relocatedCwd": "/a\0"}
    )
    CodexSession(home.path, home.path).prompt("Go").append({"type": "turn_context", "payload": {"cwd": "\0"}})
    gemini = GeminiSession(home.path, home.path).prompt("Go")
    (gemini.path.parents[1] / ".project_root").write_bytes(bytes(20))  # As a power cut leaves it.
    assert [item["cwd"] for item in board(home).values()] == [str(home.path)] * 3


def test_an_odd_message_in_an_old_gemini_file_costs_only_itself(home):
    session = GeminiSession(home.path, home.path).prompt("Go")
    messages = [{"id": "a", "type": "user", "content": 7}, {"id": "b", "type": "user", "content": "Zebra"}]
    session.path.unlink()
    session.path.with_suffix(".json").write_text(json.dumps({"sessionId": session.id, "messages": messages}))
    assert found(home, "zebra") == [session.id]
    assert read(adapters(home)["gemini"], session.path.with_suffix(".json"))[0].cursor.skipped == 1


def test_an_old_codex_starts_a_turn_with_the_prompt_that_was_just_aborted(home):
    session = CodexSession(home.path, home.path)
    prompt = {"type": "user_message", "message": "Go"}
    for event in (prompt, {"type": "turn_aborted"}, prompt):
        session.append({"type": "event_msg", "payload": event})
    assert read(adapters(home)["codex"], session.path)[0].turn_open


def test_claude_calls_that_get_no_answer_do_not_pile_up(home):
    session = ClaudeSession(home.path, home.path).prompt("Go")
    for number in range(500):
        session.append(reply({"type": "tool_use", "id": str(number), "name": "Bash"}))
    assert list(read(adapters(home)["claude"], session.path)[0].calls) == list(map(str, range(436, 500)))
