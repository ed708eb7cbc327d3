"""Sessions in snacks.picker, Telescope and fzf-lua."""

import re
import subprocess

import pytest

from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from tests.plugins.hosts import FZF_LUA, PICKERS, TELESCOPE, install_fzf
from tests.support.sessions import DAY, HOUR, ago
from tests.support.stand_in import QUIT, StandIns, types_into
from tests.test_hostile_text import HAZARDS


@pytest.fixture(params=PICKERS, ids=lambda picker: picker.name)
def picker(request):
    return request.param


def only(picker):
    return pytest.mark.parametrize("picker", [picker], ids=[picker.name])


@pytest.fixture
def shop(home):
    return home.repo()


@pytest.fixture(autouse=True)
def discounts(home, shop):
    """The older of this project's two sessions."""
    CodexSession(home.path, shop, branch="tax", clock=ago(3 * HOUR)).prompt("Fix tax").answer("Rounded.")
    ClaudeSession(home.path, home.repo("blog"), clock=ago(60)).prompt("New theme").answer("Done.")
    session = ClaudeSession(home.path, shop, clock=ago(2 * DAY))
    return session.prompt("Add discounts").answer("Use a quokka table.")


@pytest.fixture
def cli(home):
    return StandIns(home)


@pytest.fixture
def start(home, editor, shop, picker):
    """Opens the picker in a new editor, and waits until it shows `ready`."""
    install_fzf(home)

    def start(command="", *, ready="Rounded.", cwd=shop, init="", **options):
        nvim = editor(cwd, width=110, height=36, init=picker.init + init, **options)
        nvim.command(command or picker.command())
        nvim.see(ready)
        return nvim

    return start


def test_this_projects_sessions_are_listed_with_the_newest_previewed(start):
    nvim = start()
    nvim.see(re.compile(r"codex  Fix tax +tax +\w{8} +3h"))
    nvim.see(re.compile(r"claude Add discounts +main +\w{8} +2d"))
    nvim.see("Sessions · shop")
    nvim.see("~/code/shop · gpt")
    assert "New theme" not in nvim.text()
    assert nvim.highlight_at("claude Add").foreground != nvim.highlight_at("Add discounts").foreground


def test_typing_runs_looms_search(start):
    nvim = start()
    nvim.keys("agent:claude quok")
    nvim.see("Add discounts  Use a quokka table.")
    nvim.see_no("Fix tax")
    nvim.keys("zz qq")
    nvim.see_no("Add discounts")


def test_a_typo_that_no_fuzzy_matcher_accepts_still_finds_it(start, picker):
    start(picker.command("query = 'discuonts'"), ready="Use a quokka table.")


def test_the_order_and_the_highlighted_match_are_looms(home, shop, start):
    ClaudeSession(home.path, shop, clock=ago(9 * DAY)).prompt("A long title that ends in quokka").answer(
        "Titled."
    )
    nvim = start()
    nvim.keys("quok")
    nvim.see("Titled.")
    nvim.see("Add discounts  Use a quokka")
    match = nvim.lua("return ('#%06x'):format(vim.api.nvim_get_hl(0, { name = 'Search' }).bg)")
    assert nvim.highlight_at("quokka table").background == match != nvim.highlight_at("ka table").background


def test_the_preview_is_at_the_match_or_else_at_the_end(home, shop, start):
    session = ClaudeSession(home.path, shop)
    for turn in range(200):
        session.prompt(f"Question {turn}").answer("word " * 40 + ("wombat" if turn == 90 else f"end{turn}."))
    nvim = start(ready="end199.")
    nvim.keys("wombat")
    nvim.see(re.compile("│(word )*wombat"))


def test_the_preview_reaches_the_end_of_a_line_taller_than_its_window(home, shop, start):
    ClaudeSession(home.path, shop).prompt("Ramble").answer("word " * 400 + "Finally.")
    start(init="vim.o.scrolloff = 8", ready="Finally.")


def test_a_key_or_an_option_widens_the_scope(start, picker):
    nvim = start()
    nvim.keys("<C-a>")
    nvim.see(re.compile("New theme +blog"))
    nvim.see("Sessions · all projects")
    nvim.keys("<C-a>")
    nvim.see_no("New theme")
    start(picker.command("all = true"), ready="New theme")


def test_the_scope_is_the_windows_own_directory(start, picker):
    start(f"lcd ../blog | {picker.command()}", ready="New theme")


def test_enter_resumes_the_selected_session_ready_for_typing(start, picker, cli, discounts):
    nvim = start()
    nvim.keys(picker.next)
    nvim.see("Use a quokka table.")
    nvim.keys("<CR>")
    run = cli.next(nvim)
    assert run.args == ["--resume", discounts.id]
    types_into(nvim, run)
    nvim.see_no("Sessions")


def test_enter_typed_ahead_of_the_rows_resumes_the_match(start, cli, discounts):
    nvim = start()
    nvim.keys("quokka<CR>")
    run = cli.next(nvim)
    assert run.args == ["--resume", discounts.id]
    types_into(nvim, run)


def test_enter_does_nothing_without_a_match(start):
    nvim = start()
    nvim.keys("zzqq")
    nvim.see_no("Fix tax")
    nvim.keys("<CR><C-a>")
    nvim.see("Sessions · all projects")


def test_a_key_opens_the_conversation(start):
    nvim = start()
    nvim.keys("<C-o>")
    nvim.until(lambda: nvim.lua("return {vim.bo.filetype, vim.fn.mode()}") == ["markdown", "n"])
    nvim.see("Rounded.")
    nvim.see_no("Sessions")


def test_keeping_marks_the_row_and_leaves_the_cursor_on_it(start, picker):
    nvim = start()
    nvim.keys(picker.next)
    nvim.see("Use a quokka table.")
    nvim.keys("<C-s>")
    nvim.see("■  claude Add discounts")
    nvim.keys("<C-s>")
    nvim.see_no("■")


def test_keys_fork_into_a_worktree_and_remove_it(home, shop, start, picker, cli):
    nvim = start(init="vim.ui.select = function(choices, _, choose) choose(choices[1]) end")
    nvim.keys("quokka<C-t>")
    nvim.see("New branch:")
    nvim.keys("codes<CR>")
    run = cli.next(nvim)
    assert home.git(run.cwd, "branch", "--show-current") == "codes"
    types_into(nvim, run)
    nvim.keys(QUIT)
    nvim.see("[Process exited 0]")

    CodexSession(home.path, run.cwd).prompt("In the worktree").answer("Moved in.")
    nvim.command(picker.command())
    nvim.see("Moved in.")
    nvim.keys("<C-x>")
    nvim.until(lambda: not run.cwd.exists())


def test_the_keys_are_the_users(start):
    keys = {"scope": ["<M-w>", "a", "<C-S-Space>"], "keep": False}
    nvim = start(config={"keys": {"sessions": keys}})
    nvim.keys("<M-w>")
    nvim.see("New theme")
    nvim.keys("quokka")
    nvim.see("Add discounts  Use a quokka table.")
    assert "Sessions · all projects" in nvim.text()


def test_rows_follow_the_index_and_the_cursor_stays_on_its_session(home, shop, start, picker, cli, discounts):
    nvim = start()
    nvim.keys(picker.next)
    nvim.see("Use a quokka table.")
    CodexSession(home.path, shop).prompt("Brand new").answer("Fresh.")
    nvim.lua("require('loom').search({}, function() end):close()")  # Any new search brings it up to date.
    nvim.see("Brand new")
    nvim.keys("<CR>")
    assert cli.next(nvim).args == ["--resume", discounts.id]


def test_an_unmoved_cursor_stays_on_the_newest(home, shop, start, picker):
    nvim = start()
    nvim.keys(picker.close)
    nvim.see_no("Fix tax")
    CodexSession(home.path, shop).prompt("Brand new").answer("Fresh.")
    nvim.command(picker.command())
    nvim.see("Fresh.")


def test_moving_on_brings_more_rows(home, shop, start, picker):
    for number in range(70):
        ClaudeSession(home.path, shop, clock=ago(3 * DAY + number)).prompt(f"Chore {number}.").answer(
            f"Did {number}."
        )
    home.json("sessions")
    nvim = start()
    nvim.keys(picker.next * 49)
    nvim.see(re.compile(r"72 ?/ ?72"))
    nvim.see("claude Chore 47.")
    nvim.keys(picker.next * 10)
    nvim.see("Did 57.")


def test_rows_follow_a_resize(start):
    nvim = start()
    nvim.resize(170, 40)
    nvim.see(re.compile(r"Fix tax +tax +\w{8} +3h {0,3}│"))
    nvim.resize(80, 30)
    nvim.see(re.compile(r"Fix tax +tax +\w{8} +3h {0,3}│"))


def test_the_plugins_own_resume_brings_back_a_working_picker(start, picker):
    nvim = start()
    nvim.keys("quok")
    nvim.see("Add discounts  Use a quokka table.")
    nvim.keys(picker.close)
    nvim.see_no("Add discounts")
    nvim.command(picker.bring_back)
    nvim.see("Add discounts  Use a quokka table.")
    nvim.keys("<BS><BS><BS><BS>")
    nvim.see("Rounded.")


def test_an_agents_text_stays_text(home, start):
    cwd = home.path / "%{execute('let g:ran = 1')} $(touch ran) {q}"
    cwd.mkdir()
    text = " ".join(HAZARDS)
    ClaudeSession(home.path, cwd, branch=text, model=f"m {text}").prompt(f"{HAZARDS[2]} {text}").answer(text)
    nvim = start(cwd=cwd, init="vim.o.modeline = true", ready="claude $(touch ran) `touch ran`")
    nvim.see("vim: set foldmethod")
    nvim.keys("drop<C-s>")
    nvim.see("■")
    options = "vim.tbl_map(function(win) return vim.wo[win].foldmethod end, vim.api.nvim_list_wins())"
    assert "expr" not in nvim.lua(f"return {options}")
    assert nvim.lua("return vim.g.ran") is None
    assert not list(home.path.rglob("ran"))


@pytest.mark.parametrize("typed", [True, False], ids=["typed", "given"])
def test_shell_characters_in_a_query_stay_text(home, shop, start, picker, typed):
    query = """--touch '; touch ran; ' $(touch ran) `touch ran` "; touch ran; " \\ {} %s [( quokka"""
    ClaudeSession(home.path, shop, clock=ago(DAY)).prompt("Shell").answer(
        f"Said: {query} touch ran touch ran"
    )
    if typed:
        nvim = start()
        nvim.keys(query)
    else:
        nvim = start(picker.command(f"query = [==[{query}]==]"), ready="Sessions")
    nvim.see("Said: --touch")
    nvim.keys("<C-s>")
    nvim.see("■")
    assert not list(home.path.rglob("ran"))


@only(TELESCOPE)
def test_telescope_has_a_loom_command_that_takes_a_query_a_scope_and_a_theme(start):
    nvim = start("Telescope loom query=theme all=true theme=ivy", ready="New theme")
    assert "Fix tax" not in nvim.text()


@only(FZF_LUA)
def test_the_users_own_fzf_lua_hooks_still_run(start, picker):
    hooks = "on_create = function() vim.g.created = 1 end, on_close = function() vim.g.closed = 1 end"
    nvim = start(init=f"require('fzf-lua').setup({{ winopts = {{ {hooks} }} }})")
    nvim.keys(picker.close)
    nvim.until(lambda: nvim.lua("return {vim.g.created, vim.g.closed}") == [1, 1])


@only(FZF_LUA)
@pytest.mark.parametrize(
    "leave", ["FzfLua.hide()", "FzfLua.fzf_exec({ 'other' })"], ids=["hidden", "replaced"]
)
def test_no_rows_stay_on_disk_after_fzf(home, start, leave):
    def rows_on_disk():
        return subprocess.run(["grep", "-rqs", "Fix tax", home.tmp]).returncode == 0

    nvim = start()
    nvim.until(rows_on_disk)
    nvim.lua(leave)
    nvim.until(lambda: not rows_on_disk())
