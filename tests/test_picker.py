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


@pytest.mark.parametrize("words", [30, 100, 170, 400])
@pytest.mark.parametrize("last", ["The end.", "tail " * 40 + "The end.", "tail " * 400 + "The end."], ids=len)
def test_the_previews_last_line_shows_when_its_top_line_wraps(home, shop, picker, words, last):
    ClaudeSession(home.path, shop).prompt("Go").answer("word " * words + f"\none\ntwo\n{last}")
    picker(width=80, height=24).see("end.")


@pytest.mark.parametrize("lead", ["some rather longish words ", "とても長い前置き"], ids=["spaced", "wide"])
def test_a_snippets_match_is_on_a_narrow_row(home, shop, picker, lead):
    ClaudeSession(home.path, shop, branch="feature/long").prompt("A title that is long enough").answer(
        lead * 9 + "wombat"
    )
    picker("LoomSessions! wombat", width=80, height=24).see(re.compile("claude A title.*….*wombat"))


def test_the_middle_of_a_word_is_neither_a_snippet_nor_highlighted(home, shop, picker):
    ClaudeSession(home.path, shop).prompt("Educate").answer("concatenate " * 40 + "the bigCat")
    nvim = picker("LoomSessions cat")
    nvim.see(re.compile("Educate .*the bigCat"))
    assert nvim.highlight_at("cate  ") == nvim.highlight_at("Educate") != nvim.highlight_at("Cat")


def test_sessions_of_two_agents_with_one_id_each_have_their_preview(home, shop, picker):
    id = CodexSession(home.path, shop, clock=ago(9)).prompt("Twin").answer("Otters").id
    ClaudeSession(home.path, shop, id=id).prompt("Twin").answer("Badgers")
    home.json("sessions")
    nvim = picker()
    nvim.see("Badgers")
    nvim.keys("<C-n>")
    nvim.see("Otters")


@pytest.mark.parametrize("typed", ["quokka<C-o>", "quokka<C-o>tax", "zz<C-p><C-u>quokka<C-o>"])
def test_a_key_typed_ahead_acts_on_the_query_before_it(home, picker, typed):
    home.json("sessions")
    nvim = picker()
    nvim.see("Fix tax")
    nvim.keys(typed)
    nvim.see("# Add discounts")


def test_closing_leaves_the_cursor_where_it_was_and_reopening_keeps_typing(shop, editor):
    nvim = editor(cwd=shop, init="vim.keymap.set({ 'n', 'i' }, '<F2>', '<Cmd>LoomSessions<CR>')")
    nvim.keys("ihello world<Esc>b<F2>")
    nvim.see("Fix tax")
    nvim.keys("<F2>quok")
    nvim.see("> quok")
    nvim.keys("<Esc>rW")
    nvim.see("hello World")


def test_closing_a_conversation_returns_to_its_tab_and_never_quits(picker):
    nvim = picker("tabnew | tabfirst | LoomSessions")
    for before_q in ("", ":tabonly<CR>"):
        nvim.see("Rounded.")
        nvim.keys("<C-o>")
        nvim.see("# Fix tax")
        nvim.keys(f"{before_q}q")
        nvim.see_no("# Fix tax")
        assert nvim.lua("return vim.fn.tabpagenr()") == 1
        nvim.command("LoomSessions")


def test_a_click_selects_a_row_and_typing_goes_on(picker):
    nvim = picker()
    nvim.click_on("Add discounts")
    nvim.see("Use a quokka table.")
    nvim.click_on("quokka")
    nvim.keys("tax")
    nvim.see("Rounded.")


def test_a_double_click_resumes(cli, picker):
    nvim = picker()
    cell = nvim.cell_of("Add discounts")
    nvim.click(*cell)
    nvim.click(*cell)
    nvim.until(lambda: nvim.lua("return vim.api.nvim_buf_get_name(0)").startswith("loom://claude/"))


def test_the_users_settings_leave_the_windows_alone(picker):
    settings = "textwidth=5 scrollbind cursorbind cmdheight=0 splitkeep=screen signcolumn=yes winborder=none"
    nvim = picker(init=f"vim.cmd('set {settings} | silent! set autocomplete')", args=["README.md"])
    nvim.keys("quokka table s")
    nvim.see("> quokka table s")
    nvim.see("Add discounts")
    assert nvim.lua("return { vim.fn.mode(true), vim.wo.scrollbind, vim.wo.cursorbind }") == [
        "i",
        False,
        False,
    ]


def test_a_tiny_screen_shows_the_selected_row(picker):
    picker(width=40, height=10).see(re.compile("codex  Fix tax .* 3h │"))


def test_a_deleted_directory_lists_every_project(home, shop, editor):
    (gone := home.path / "gone").mkdir()
    nvim = editor(cwd=gone)
    gone.rmdir()
    nvim.command("LoomSessions")
    nvim.see("Sessions · all projects")
    nvim.see("New theme")


def test_only_a_directory_filter_replaces_the_scope(picker):
    nvim = picker("LoomSessions mkdir:x")
    nvim.see("No sessions found")
    assert "Sessions · shop" in nvim.text()
