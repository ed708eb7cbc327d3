""":LoomSessions."""

import os
import re

import pytest

from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from tests.support.sessions import DAY, HOUR, ago


@pytest.fixture
def shop(home):
    shop = home.repo()
    CodexSession(home.path, shop, branch="tax", clock=ago(3 * HOUR)).prompt("Fix tax").edit("tax.py").answer(
        "Rounded."
    )
    old = (
        ClaudeSession(home.path, shop, clock=ago(2 * DAY))
        .prompt("Add discounts")
        .answer("Use a quokka table.")
    )
    os.utime(old.path)  # Opening a session does this.
    ClaudeSession(home.path, home.repo("blog"), clock=ago(60)).prompt("New theme").answer("Done.")
    return shop


@pytest.fixture
def picker(editor, shop):
    def open_picker(command="LoomSessions", **options):
        nvim = editor(cwd=shop, **options)
        nvim.command(command)
        return nvim

    return open_picker


def selected(nvim):
    return nvim.lua("""
        for _, win in ipairs(vim.api.nvim_list_wins()) do
          if vim.bo[vim.api.nvim_win_get_buf(win)].filetype == "loom-sessions" then
            return vim.api.nvim_win_call(win, vim.api.nvim_get_current_line)
          end
        end""")


def test_rows_are_newest_first_with_the_cursor_and_the_preview_on_the_newest(picker):
    nvim = picker(width=80, height=24)
    nvim.see(
        re.compile(r"\+ New.*\n.*codex  Fix tax +tax +\w{8} +3h │\n.*claude Add discounts +main +\w{8} +2d │")
    )
    nvim.see(re.compile(r"~/code/shop · gpt-6.3-astra · \d+k tokens"))
    nvim.see("Edited tax.py")
    nvim.see("Rounded.")
    assert "Fix tax" in selected(nvim)
    assert nvim.lua("return vim.bo.filetype") == "loom-prompt"
    nvim.keys("<C-n>")
    nvim.see("Use a quokka table.")
    nvim.keys("<Up><Up><Up>")
    nvim.see("Start a new session")
    nvim.keys("<Esc>")
    nvim.see_no("+ New")
    assert nvim.lua("return {#vim.api.nvim_list_wins(), vim.fn.mode()}") == [1, "n"]


def test_a_key_or_a_bang_widens_the_scope(picker):
    nvim = picker()
    nvim.see("Add discounts")
    assert "New theme" not in nvim.text()
    nvim.keys("<C-a>")
    nvim.see(re.compile("New theme +blog"))
    nvim.see("Sessions · all projects")
    picker("LoomSessions! theme").see(re.compile(r"> theme(.*\n){4}.*New theme.*\n[│~ ]*\n"))


def test_typing_filters_with_a_highlighted_snippet(picker):
    nvim = picker()
    nvim.keys("quok")
    nvim.see("Add discounts  Use a quokka table.")
    nvim.see_no("Fix tax")
    assert nvim.highlight_at("quokka table") != nvim.highlight_at("ka table")
    nvim.keys("zz qq")
    nvim.see("No sessions found")
    nvim.keys("<C-u>")
    nvim.see("Fix tax")


def test_the_preview_is_at_the_match_or_else_at_the_end_and_a_key_opens_it_all(home, shop, picker):
    session = ClaudeSession(home.path, shop)
    for turn in range(400):
        session.prompt(f"Question {turn}").answer("word " * 90 + ("wombat" if turn == 150 else f"end{turn}."))
    nvim = picker(width=80, height=24)
    nvim.see("end399.")
    nvim.keys("wombat")
    nvim.see(re.compile("│[word ]*wombat"))
    nvim.keys("<C-b><C-b>")
    nvim.see("Question 150")
    nvim.keys("<C-o>")
    nvim.until(lambda: nvim.lua("return vim.bo.filetype") == "markdown")
    lines = nvim.lua("return vim.fn.getline(1, '$')")
    assert [line for line in lines if line.startswith("Question")] == [
        f"Question {turn}" for turn in range(400)
    ]
    assert nvim.lua("return vim.bo.modifiable") is False
    nvim.keys("q")
    nvim.see_no("## You")


def test_moving_down_brings_more_rows(home, shop, picker):
    for number in range(150):
        ClaudeSession(home.path, shop, clock=ago(3 * DAY + number)).prompt(f"Chore {number}.")
    home.json("sessions")
    nvim = picker()
    nvim.keys("<Down>" * 141)
    nvim.until(lambda: "Chore 139." in selected(nvim))


def test_the_picker_follows_a_resize(picker):
    nvim = picker(width=150, height=45)
    nvim.see("Add discounts")
    for size in ((80, 24), (20, 6), (120, 30)):
        nvim.resize(*size)
    nvim.see(re.compile(r"^~ {2}│   codex  Fix tax .* 3h │$", re.MULTILINE))


def test_opening_it_again_shows_what_was_said_since(home, shop, picker):
    nvim = picker()
    nvim.see("Fix tax")
    nvim.keys("<Esc>")
    running = CodexSession(home.path, shop).start().prompt("Brand new")
    nvim.command("LoomSessions")
    nvim.see("●  codex  Brand new")
    running.exit()
    nvim.see("│   codex  Brand new")


def test_the_scope_is_the_windows_own_directory(home, picker):
    nvim = picker("lcd ../blog | LoomSessions")
    nvim.see("Sessions · blog")
    nvim.see("New theme")


def test_a_damaged_index_is_rebuilt_under_an_open_editor(home, picker):
    nvim = picker()
    nvim.see("Add discounts")
    nvim.keys("<Esc>")
    for path in (home.path / ".cache/loom-nvim").glob("*.sqlite*"):
        path.write_bytes(b"\xff" * path.stat().st_size)
    nvim.command("LoomSessions quokka")
    nvim.see("Use a quokka table.")


def test_help_returns_to_the_filter_line(picker):
    nvim = picker()
    nvim.keys("qu<C-g>")
    nvim.see("Open the whole conversation")
    nvim.keys("qok")
    nvim.see("> quok")


def test_commands_complete_their_arguments(home, shop, editor):
    nvim = editor(cwd=shop)
    newest = home.json("sessions", cwd=shop)[0]["id"]
    for typed, completed in {
        "LoomNew cod": "LoomNew codex",
        "LoomSessions tax is:he": "LoomSessions tax is:headless",
        f"LoomResume {newest[:5]}": f"LoomResume {newest}",
        "LoomWorktree ma": "LoomWorktree main-2",
    }.items():
        nvim.keys(f":{typed}<Tab>")
        nvim.see(completed)
        nvim.keys("<C-u><Esc>")


def test_a_rare_phrase_of_common_words_is_found_behind_many_near_misses(home, shop, picker):
    for number in range(300):
        ClaudeSession(home.path, shop).prompt(f"Near miss {number}").answer("file the if then " * 3000)
    ClaudeSession(home.path, shop, clock=ago(9 * DAY)).prompt("The one").answer("So if the file is there")
    home.json("sessions")
    nvim = picker()
    nvim.keys('"if the file"')
    nvim.see("The one  So if the file is there")
    assert "Near miss" not in nvim.text()
