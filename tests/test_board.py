""":LoomTasks, the statusline and notifications."""

import json
import re
import time

import pytest

from loom.demo import lmstudio
from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from tests.support.sessions import HOUR, ago, board

PLAN = (
    ("Add table", "completed"),
    ("Validate codes", "in_progress", "Reject expired.\nIgnore case."),
    ("Test", "pending"),
)
STATUSLINE = """vim.o.statusline = '[%{v:lua.require("loom").statusline()}]'"""
RECORD_NOTICES = "said = {} vim.notify = function(text) table.insert(said, text) end"


@pytest.fixture
def claude(home):
    return ClaudeSession(home.path, home.repo()).start().prompt("Add discount codes").plan(*PLAN)


@pytest.fixture
def tasks(editor):
    def open_board(**options):
        nvim = editor(**options)
        nvim.command("LoomTasks")
        nvim.see("Agents ·")
        nvim.see_no("Reading…")
        return nvim

    return open_board


def go_to(nvim, text):
    nvim.see(text)
    nvim.keys(f"gg/{text}<CR>")
    nvim.command("nohlsearch | echo")


def test_checklists_move_as_the_agents_work(home, claude, tasks):
    codex = CodexSession(home.path, home.repo("api"), branch="tax").start().prompt("Fix tax")
    nvim = tasks()
    nvim.see("Agents · 2 working · stale after 1h")
    nvim.see(f"● Claude Code · claude-opus-5-6 · {claude.id[:8]}")
    nvim.see(
        re.compile(
            r"Add discount codes · shop \(main\) +1/3 │.*\n.*✓ Add table.*\n.*▶ Validate codes.*\n.*• Test"
        )
    )
    codex.call("pytest -k tax")
    nvim.see(re.compile(r"Running pytest -k tax +running or awaiting approval \ds"))
    codex.result().plan(("Round once", "in_progress"))
    nvim.see("▶ Round once")
    codex.answer("Done")
    nvim.see(re.compile(r"○ Codex .* Fix tax +idle \ds"))
    nvim.see_no("Round once")
    claude.plan(*((subject, "completed") for subject, *_ in PLAN))
    nvim.see_no("Validate codes")


def test_a_description_expands_by_key_and_by_click(claude, tasks):
    nvim = tasks()
    go_to(nvim, "Validate")
    nvim.keys("<CR>")
    nvim.see(re.compile(r"Reject expired\. *│.*\n.*Ignore case\."))
    nvim.keys("<CR>")
    nvim.see_no("Reject expired")
    nvim.keys("gg")
    nvim.click_on("Validate codes")
    nvim.see("Reject expired")


def test_waiting_agents_come_first_and_the_cursor_stays_on_its_task(home, claude, tasks):
    other = ClaudeSession(home.path, home.path, clock=ago(60)).start().prompt("Migrate").call("alembic")
    nvim = tasks()
    go_to(nvim, "Validate")
    assert nvim.cell_of("Add discount") < nvim.cell_of("Migrate")
    other.clock = time.time
    other.say("News doesn't move a block").result()
    nvim.see("Ran alembic")
    assert nvim.cell_of("Add discount") < nvim.cell_of("Migrate")
    other.wait()
    nvim.see("1 waiting")
    assert nvim.cell_of("needs permission") < nvim.cell_of("Add discount")
    assert "Validate codes" in nvim.cursor_line()
    nvim.keys("[[[[")
    assert "needs permission" in nvim.cursor_line()


def test_blockers_owners_and_the_active_form_are_shown(home, claude, tasks):
    folder = home.path / ".claude/tasks" / claude.id
    for name, change in {
        "2": {"activeForm": "Validating", "owner": "tester"},
        "3": {"blockedBy": ["1", "2"]},
    }.items():
        path = folder / f"{name}.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    tasks().see(re.compile(r"▶ Validating +@tester │.*\n.*• Test +blocked by #2 │"))


@pytest.mark.parametrize("prompted", [True, False])
def test_ids_that_start_alike_are_told_apart(home, tasks, prompted):
    sessions = [
        CodexSession(home.path, home.path, id=f"01a2d523-{n}000-7000-8000-000000000000") for n in "ab"
    ]
    for session in sessions:
        session.start()
        if prompted:
            session.prompt("Go")
    nvim = tasks()
    nvim.see("· 01a2d523-a ")
    nvim.see("· 01a2d523-b ")


def test_a_cleared_block_stays_hidden_everywhere_until_a_newer_update(home, claude, tasks):
    first, second = tasks(), tasks()
    files = {path: path.read_bytes() for path in (home.path / ".claude").rglob("*") if path.is_file()}
    first.keys("x")
    for nvim in (first, second, tasks()):
        nvim.see("1 cleared session is hidden")
    assert files == {path: path.read_bytes() for path in files}
    claude.say("Talk is no task update").answer("Done").prompt("Nor is a turn")
    assert board(home) == {}
    claude.plan(*PLAN, ("Ship", "pending"))
    first.see("• Ship")


def test_a_cleared_block_without_a_list_returns_with_a_turn_or_with_waiting(home, tasks):
    session = ClaudeSession(home.path, home.path).start().prompt("Look around")
    nvim = tasks()
    for news in (lambda: session.answer("Done").prompt("More"), session.wait):
        nvim.keys("x")
        nvim.see("No agents at work")
        news()
        nvim.see("Claude Code ·")
    session.answer("Done")
    nvim.see("idle")


def test_a_cleared_block_that_has_returned_stays_when_its_plan_ends(home, tasks):
    session = CodexSession(home.path, home.path).start().prompt("Go")
    nvim = tasks()
    nvim.keys("x")
    nvim.see("1 cleared")
    session.plan(("Step", "pending"))
    nvim.see("• Step")
    session.answer("Done")
    nvim.see("idle")


def test_completing_the_last_task_brings_a_cleared_block_back(claude, tasks):
    nvim = tasks()
    nvim.keys("x")
    nvim.see("1 cleared")
    claude.plan(PLAN[0], (PLAN[1][0], "completed"), (PLAN[2][0], "completed"))
    nvim.see("Claude Code ·")
    nvim.see_no("Test")
    nvim.keys("x")
    nvim.see("1 cleared")


def test_a_prompt_dated_in_the_future_does_not_clear_a_block_for_good(home, tasks):
    session = CodexSession(home.path, home.path, clock=ago(-9000 * HOUR)).start().prompt("Go")
    nvim = tasks()
    nvim.keys("x")
    nvim.see("1 cleared")
    session.clock = time.time
    session.answer("Done").prompt("More")
    nvim.see("Codex ·")


def test_clearing_all_can_be_undone(home, claude, tasks):
    lmstudio.write_tasks(home.path, "0a1b2c3d", ("Local", "pending"))
    nvim = tasks()
    nvim.see("? LM Studio · 0a1b2c3d")
    nvim.keys("X")
    nvim.see("2 cleared sessions")
    nvim.keys("u")
    nvim.see("• Local")
    nvim.see("• Test")
    nvim.keys("u")
    nvim.see("loom: nothing to undo")


def test_the_dismiss_map_takes_the_block_under_the_cursor_or_asks(home, claude, tasks):
    nvim = tasks(init="vim.keymap.set('n', '<F2>', '<Plug>(loom-dismiss)')")
    nvim.keys("<F2>")
    nvim.see("1 cleared")
    nvim.keys("u")
    nvim.see("• Test")
    nvim.keys("q<F2>")
    nvim.see("Clear which session?")
    nvim.keys("1<CR>")
    nvim.until(lambda: board(home) == {})


def test_the_stale_window_is_set_and_cycled(home, tasks):
    ClaudeSession(home.path, home.path, clock=ago(30 * HOUR)).start().prompt("Old").plan(*PLAN).crash()
    nvim = tasks(config={"stale": "4h"})
    for window in ("4h", "12h", "24h"):
        nvim.see(f"quiet for over {window}")
        nvim.keys("s")
    nvim.see("never stale")
    nvim.see("stopped 1d")
    nvim.keys("s")
    nvim.see("quiet for over 30m")


def test_help_and_the_footer_follow_the_users_keys(claude, tasks):
    nvim = tasks(config={"keys": {"tasks": {"dismiss": "dd", "dismiss_all": False}}})
    nvim.see("dd clear  s stale")
    nvim.keys("g?")
    nvim.see(re.compile("dd +Clear the block"))
    assert "Clear every block" not in nvim.text()
    nvim.keys("qdd")
    nvim.see("Start one with :LoomNew")
    assert nvim.lua("return vim.bo.filetype") == "loom-tasks"


def test_columns_align_with_wide_characters_at_any_size(home, tasks):
    wide = "日本語のとても長い題名 🚀 👨‍👩‍👧 ❤️ e\u0301 " * 8
    session = ClaudeSession(home.path, home.path).start().prompt(wide).plan((wide, "pending"))
    nvim = tasks(width=80, height=24)
    for size in ((80, 24), (140, 40), (50, 12), (80, 24)):
        nvim.resize(*size)
        nvim.until(lambda size=size: nvim.cell_of("0/1")[1] + 5 == (size[0] + min(size[0], 98)) // 2)
        assert nvim.cell_of("0/1 │")[1] + 4 == nvim.cell_of("╮")[1]
    nvim.resize(12, 4)
    nvim.resize(80, 24)
    nvim.see(session.id[:8])


def test_ascii_marks_and_winborder_are_followed(claude, editor, tasks):
    nvim = editor(config={"marks": "ascii"})
    nvim.command("LoomTasks")
    nvim.see("> Validate codes")
    assert nvim.text().isascii()
    tasks(init="vim.o.winborder = 'double'").see("╔ Agents")


def test_highlights_outlast_a_change_of_colour_scheme(claude, tasks):
    nvim = tasks(init="vim.o.termguicolors = true")
    dark = nvim.highlight_at("✓")
    nvim.command("set background=light | colorscheme morning")
    nvim.until(lambda: nvim.highlight_at("✓") not in (dark, nvim.highlight_at("Add discount")))


def test_the_statusline_starts_the_poller_and_each_change_fires_an_event(claude, editor):
    watch = """vim.api.nvim_create_autocmd("User", {
        pattern = "LoomUpdate", callback = function(event) seen = event.data end })"""
    nvim = editor(init=f"{STATUSLINE}\n{watch}")
    nvim.see("[● 1  ✓ 1/3]")
    claude.wait()
    nvim.see("[! 1  ✓ 1/3]")
    assert nvim.lua("return seen") == {"waiting": 1, "working": 0, "done": 1, "tasks": 3}
    claude.exit()
    nvim.see("[]")


@pytest.mark.parametrize("notify", [True, False])
def test_each_change_is_announced_once(claude, tasks, notify):
    nvim = tasks(init=RECORD_NOTICES, config={"notify": notify})
    claude.wait()
    nvim.see(re.compile("needs permission [1-9]s"))  # Many ticks later.
    claude.answer("Done")
    nvim.see("idle")
    claude.prompt("More")
    nvim.see("1 working")
    expected = [
        "loom: Claude Code needs permission: Add discount codes",
        "loom: Claude Code finished: Add discount codes",
    ]
    assert nvim.lua("return said") == (expected if notify else [])


def test_the_end_of_a_turn_is_announced_although_its_list_is_stale(home, tasks):
    session = ClaudeSession(home.path, home.path, clock=ago(2 * HOUR)).start().prompt("Long job").plan(*PLAN)
    nvim = tasks(init=RECORD_NOTICES)
    session.clock = time.time
    session.wait("dialog open")
    nvim.see("dialog open")
    session.answer("Done")
    nvim.see("No agents at work")
    expected = [
        "loom: Claude Code is waiting (dialog open): Long job",
        "loom: Claude Code finished: Long job",
    ]
    nvim.until(lambda: nvim.lua("return said") == expected)


def test_the_statusline_leaves_out_the_tasks_of_a_dead_agent(home, claude):
    claude.crash()
    assert home.loom("status").stdout.strip() == ""
