"""The lualine component."""

from loom.demo.claude import ClaudeSession
from tests.plugins.hosts import on_runtimepath
from tests.test_hostile_text import HAZARDS

# Without its timer and its events, lualine redraws only when the component asks.
INIT = (
    on_runtimepath("lualine.nvim")
    + """
require("lualine").setup({
  options = { refresh = { statusline = 1e7, tabline = 1e7, winbar = 1e7 } },
  sections = { lualine_x = { "loom" } },
})
"""
)


def waiting_colour(nvim):
    return nvim.lua(
        "return ('#%06x'):format(vim.api.nvim_get_hl(0, { name = 'LoomWaiting', link = false }).fg)"
    )


def test_it_follows_the_agents_and_is_coloured_while_one_waits(home, editor):
    session = ClaudeSession(home.path, home.repo()).start().prompt("Add discounts")
    session.plan(("Add table", "completed"), ("Validate", "in_progress"))
    nvim = editor(init=INIT, config={"notify": False})
    working = nvim.highlight_at("● 1  ✓ 1/2")
    assert working.foreground != waiting_colour(nvim)

    session.call("make").wait()
    waiting = nvim.highlight_at("! 1  ✓ 1/2")
    assert (waiting.foreground, waiting.background) == (waiting_colour(nvim), working.background)

    session.exit()
    nvim.see_no("1/2")


def test_the_colour_follows_the_colour_scheme(home, editor):
    ClaudeSession(home.path, home.repo()).start().prompt("Add discounts").call("make").wait()
    nvim = editor(init=INIT, config={"notify": False})
    before = nvim.highlight_at("! 1").foreground
    nvim.command("autocmd ColorScheme * highlight DiagnosticWarn guifg=#ff8800")
    nvim.command("doautocmd ColorScheme | colorscheme desert")
    nvim.until(lambda: nvim.highlight_at("! 1").foreground == waiting_colour(nvim) != before)


def test_an_agents_text_never_reaches_the_statusline(home, editor):
    text = " ".join(HAZARDS)
    session = ClaudeSession(home.path, home.repo(), branch=text, model=text).start().prompt(text)
    session.plan((text, "in_progress")).call(text).wait(text)
    nvim = editor(init=INIT, config={"notify": False})
    nvim.see("! 1  ✓ 0/1")
    assert nvim.lua("return vim.g.ran") is None
