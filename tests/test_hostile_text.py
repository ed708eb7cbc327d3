"""Whatever an agent writes stays text."""

import pytest

from loom.demo.claude import ClaudeSession
from tests.support.sessions import every_agent

HAZARDS = [
    "%{execute('let g:ran = 1')} %!execute('let g:ran = 1') %{%execute('let g:ran = 1')%}",
    "]]) vim.g.ran = 1 --[[ \") '); DROP TABLE files; --",
    "$(touch ran) `touch ran` | let g:ran = 1",
    "x\nvim: set foldmethod=expr tabstop=13 :",
    "nul\0 cr\r lone\ud83d \x1b]0;title\x07 \x1b[31mred \x9b \u202eright \x1e\x1f",
]


@every_agent
def test_hazards_stay_text_in_every_window(home, editor, kind):
    cwd = home.path / "%{execute('let g:ran = 1')} $(touch ran)"
    cwd.mkdir()
    text = " ".join(HAZARDS)
    session = kind(home.path, cwd, branch=text, model=f"m {text}").start().prompt(f"Hazards {text}")
    session.plan(*((hazard, "pending", hazard) for hazard in HAZARDS)).edit(HAZARDS[0]).say(text).call(
        text
    ).wait(text)
    nvim = editor(
        cwd=cwd, init="""vim.o.modeline = true vim.o.statusline = '%{%v:lua.require("loom").statusline()%}'"""
    )
    nvim.command("LoomTasks")
    nvim.see("• %{execute('let g:ran = 1')}")
    nvim.see("• nul cr lone\ufffd red right")
    nvim.keys("<CR>G")
    nvim.command("LoomSessions drop")
    nvim.see("DROP TABLE")
    nvim.keys("<C-o>")
    nvim.until(lambda: nvim.lua("return vim.bo.filetype") == "markdown")
    nvim.see("vim: set foldmethod")
    assert nvim.lua("return {vim.g.ran == nil, vim.wo.foldmethod}") == [True, "manual"]
    assert not list(home.path.rglob("ran"))


@pytest.mark.parametrize("command", ["tasks", "sessions"])
def test_no_escape_reaches_a_terminal(home, command):
    session = ClaudeSession(home.path, home.path, branch=HAZARDS[-1]).start().prompt(HAZARDS[-1])
    session.plan((HAZARDS[-1], "pending"))
    output = home.loom(command).stdout
    assert "red right" in output
    assert output.replace("\n", "").isprintable()
