"""What loom tells the user can be read in full, whatever the editor is doing."""

import pytest

from tests.support.stand_in import types_into

LONG = "a notice that is much longer than the command line " * 3 + "and its end"


def notify(nvim, text):
    nvim.lua("require('loom.notify')(..., 'WARN')", text)
    nvim.until(lambda: text in "".join(line.ljust(80) for line in nvim.lines()))


@pytest.mark.parametrize("text", ["short", LONG], ids=["short", "long"])
@pytest.mark.parametrize("cmdheight", [0, 1])
def test_a_notice_stays_whole_while_the_user_types_to_an_agent(editor, cli, shop, cmdheight, text):
    nvim = editor(shop, width=80, height=24, init=f"vim.o.cmdheight = {cmdheight}")
    nvim.command("LoomNew")
    run = cli.next(nvim)
    notify(nvim, text)
    types_into(nvim, run)
    nvim.lua("vim.cmd('redraw!')")

    assert nvim.lines()[-1].endswith(text[-5:])
    assert nvim.messages() == f"loom: {text}"
    assert nvim.lua("return vim.o.showmode")


def test_a_notice_outlasts_a_change_of_mode(editor):
    nvim = editor(width=80)
    notify(nvim, "read me")
    nvim.lua("vim.cmd.startinsert()")
    nvim.keys("typing")

    nvim.see("typing")
    assert nvim.lines()[-1] == "loom: read me"


@pytest.mark.parametrize(
    ("before", "after"), [("", "l"), ("i", "<Cmd>call input('Name: ')<CR>")], ids=["a command", "a question"]
)
def test_a_notice_gives_way(editor, before, after):
    nvim = editor(width=80)
    nvim.keys(before)
    notify(nvim, LONG)
    nvim.keys(after)

    nvim.see_no("its end", timeout=2)


def test_a_notice_longer_than_the_screen_brings_no_prompt(editor):
    nvim = editor(width=40, height=10)
    nvim.lua("require('loom.notify')(...)", LONG * 5)

    nvim.see("loom: a notice")
    nvim.keys("ityping<Esc>")
    assert nvim.cursor_line() == "typing"


def test_a_notification_plugin_gets_the_notice_with_its_level(editor):
    nvim = editor(init="vim.notify = function(...) vim.g.told = { ... } end")
    nvim.lua("require('loom.notify')(..., 'ERROR')", LONG)

    assert nvim.until(lambda: nvim.lua("return vim.g.told")) == [f"loom: {LONG}", 4]
    assert "loom" not in nvim.text()
