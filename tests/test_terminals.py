import os
import re
import uuid
from pathlib import Path

import psutil
import pytest

from loom.paths import Paths
from tests.support.stand_in import NOT_FOUND, QUIT, choose, conversation, types_into
from tests.support.windows import windows

TOGGLE = "vim.keymap.set({ 'n', 't' }, '<F2>', '<Plug>(loom-resume)')"


def buffers(nvim):
    return nvim.lua("return vim.tbl_map(function(buf) return buf.name end, vim.fn.getbufinfo())")


@pytest.mark.parametrize(
    ("layout", "shown", "column"),
    [(None, [2], 55), ("float", [2], 5), ("tab", [1, 1], 0), ("current", [1], 0)],
)
def test_one_key_shows_and_hides_an_agent_that_runs_on(editor, cli, shop, layout, shown, column):
    nvim = editor(shop, config={"terminal": {"layout": layout}}, args=["README.md"], init=TOGGLE)
    nvim.keys("Aunsaved<Esc><F2>")
    run = cli.next(nvim)
    for _ in range(2):
        types_into(nvim, run)
        assert (windows(nvim), nvim.cell_of(run.banner)[1]) == (shown, column)
        nvim.keys("<F2>")
        nvim.see_no(run.banner)
        nvim.until(lambda: nvim.lua("return vim.fn.mode()") == "n")
        assert (windows(nvim), nvim.cursor_line()) == ([1], "# shopunsaved")
        nvim.keys("<F2>")

    types_into(nvim, run)
    assert len(cli.runs()) == 1


def test_the_last_window_hides_its_agent_too(editor, cli, shop):
    nvim = editor(shop, args=["README.md"], init=TOGGLE)
    nvim.keys("<F2>")
    run = cli.next(nvim)
    nvim.command("only")
    nvim.keys("<F2>")

    nvim.see_no(run.banner)
    assert psutil.pid_exists(run.pid)


def test_a_float_names_its_agent_and_follows_a_resize(editor, cli, shop):
    nvim = editor(shop, config={"terminal": {"layout": "float"}})
    nvim.command("LoomNew")
    cli.next(nvim)
    nvim.resize(60, 20)

    nvim.see("╭" + " claude in shop ".ljust(54, "─") + "╮")


def test_agents_share_a_column_until_it_is_full_and_all_run_on(editor, cli, shop):
    nvim = editor(shop, height=40)
    runs = []
    for agent in ("claude", "codex", "claude"):
        nvim.command(f"LoomNew {agent}")
        runs.append(cli.next(nvim))
        types_into(nvim, runs[-1])

    assert windows(nvim) == [3]
    assert nvim.cell_of(runs[0].banner)[1] == nvim.cell_of(runs[2].banner)[1]
    assert psutil.pid_exists(runs[1].pid)


def test_an_agent_keeps_its_windows_width_beside_a_hidden_buffer(editor, cli, shop):
    nvim = editor(shop, config={"terminal": {"layout": "float"}}, args=["README.md"])
    for agent in ("claude", "codex"):
        nvim.command(f"LoomNew {agent}")
        run = cli.next(nvim)
    (shop / "README.md").write_text("123\n")
    nvim.see(re.compile("^123"))  # The reloader has been through every buffer.
    types_into(nvim, run)

    terminal = os.open(psutil.Process(run.pid).terminal(), os.O_RDONLY | os.O_NOCTTY)
    columns = os.get_terminal_size(terminal).columns
    os.close(terminal)
    assert columns == 90


def test_leaving_terminal_mode_works_after_a_launch_from_another_terminal(editor, cli, shop):
    nvim = editor(shop, init="vim.keymap.set('t', '<F3>', '<Cmd>LoomNew codex<CR>')")
    nvim.command("LoomNew")
    cli.next(nvim)
    nvim.keys("<F3>")
    types_into(nvim, cli.next(nvim))
    nvim.keys(r"<C-\><C-n><C-w>hrx")

    assert nvim.lua("return { vim.fn.mode(), vim.bo.buftype }") == ["n", ""]


def test_a_launch_waits_for_the_command_line_window_to_close(home, editor, cli, shop):
    nvim = editor(shop)
    nvim.keys(f"q::LoomResume {uuid.uuid4()}<CR>")
    nvim.until(Path(Paths(home.env).log).exists)  # Python has decided, and logged that it starts fresh.
    nvim.keys(":quit<CR>")

    types_into(nvim, cli.next(nvim))
    nvim.see(NOT_FOUND)


def test_a_question_stays_on_screen_until_it_is_answered_and_the_next_one_waits(home, editor, cli, shop):
    session = conversation(home, shop / "gone")
    nvim = editor(shop)
    nvim.command(f"LoomResume {session.id}")
    nvim.see("is gone")
    nvim.lua("require('loom').worktree() require('loom').resume('abc')")
    nvim.until(Path(Paths(home.env).log).exists)
    choose(nvim, "Cancel")

    nvim.see("New branch:")
    nvim.keys("<Esc>")
    nvim.until(lambda: "no session id starts with abc" in nvim.messages())


def test_every_key_reaches_the_agent(editor, cli, shop):
    nvim = editor(shop, init=r"vim.keymap.set('t', '<Esc>', [[<C-\><C-n>]])")
    nvim.command("LoomNew")
    run = cli.next(nvim)
    nvim.keys("<Esc>q<CR><C-c><C-w><C-o><Tab><S-Tab><Up>é")

    nvim.until(lambda: run.keys.read_text().encode() == "\x1bq\n\x03\x17\x0f\t\x1b[Z\x1b[Aé".encode())


@pytest.mark.parametrize("known", [True, False], ids=["a session", "no session yet"])
def test_an_agent_that_has_exited_reopens_in_its_window(home, editor, cli, shop, known):
    nvim = editor(shop)
    nvim.command(f"LoomResume {conversation(home, shop).id}" if known else "LoomNew")
    first = cli.next(nvim)
    nvim.keys(QUIT)
    nvim.see("claude exited; <CR> there reopens it, q closes it")
    nvim.keys("<CR>")

    second = cli.next(nvim)
    assert (second.args, windows(nvim), len(buffers(nvim))) == (first.args, [2], 2)
    types_into(nvim, second)


@pytest.mark.parametrize("layout", ["split", "current"])
def test_closing_an_exited_agent_gives_back_the_windows_as_they_were(editor, cli, shop, layout):
    nvim = editor(shop, config={"terminal": {"layout": layout}}, args=["-o", "README.md", "README.md"])
    nvim.command("LoomNew")
    run = cli.next(nvim)
    nvim.keys(QUIT)
    nvim.see("claude exited")
    nvim.keys("q")

    nvim.see_no(run.banner)
    assert (windows(nvim), buffers(nvim)) == ([2], [str(shop / "README.md")])


def test_deleting_the_buffer_ends_the_agent_quietly(editor, cli, shop):
    nvim = editor(shop)
    nvim.command("LoomNew")
    run = cli.next(nvim)
    nvim.command("bdelete!")

    nvim.until(lambda: not psutil.pid_exists(run.pid))
    assert "exited" not in nvim.messages()


def test_edited_files_reload_but_unsaved_changes_stay(editor, cli, shop):
    for name in ("saved", "unsaved", "deleted"):
        (shop / name).write_text(f"old {name}\n")
    nvim = editor(shop, args=["-o", "unsaved", "deleted", "saved", "created"])
    nvim.keys("A, mine<Esc>")
    nvim.command("LoomNew")
    run = cli.next(nvim)
    (shop / "deleted").unlink()
    for name in ("unsaved", "saved", "created"):
        (shop / name).write_text(f"the agent's {name}\n")

    nvim.see("the agent's saved")
    nvim.see("the agent's created")
    assert "old unsaved, mine" in nvim.text()
    assert "old deleted" in nvim.text()
    types_into(nvim, run)


@pytest.mark.parametrize("options", ["", "set sessionoptions+=localoptions"])
def test_a_saved_session_restores_its_agents_through_the_check(home, editor, cli, shop, options):
    whole, pruned = conversation(home, shop, "codex"), conversation(home, shop)
    nvim = editor(shop, args=["README.md"], height=40)
    for session in (whole, pruned):
        nvim.command(f"LoomResume {session.id}")
        cli.next(nvim)
    nvim.command(f"wincmd h | {options} | mksession")
    nvim.quit()
    pruned.path.unlink()
    nvim = editor(shop, args=["-S"], height=40)

    runs = {run.agent: run for run in (cli.next(nvim), cli.next(nvim))}
    assert whole.id in runs["codex"].args
    assert runs["claude"].args == []
    nvim.see(NOT_FOUND)
    assert (windows(nvim), nvim.cursor_line(), nvim.lua("return vim.fn.mode()")) == ([3], "# shop", "n")


def test_a_restored_agent_that_runs_elsewhere_can_be_resumed_later(home, editor, cli, shop):
    session = conversation(home, shop).start()
    nvim = editor(shop, args=[f"loom://claude/{session.id}"])
    choose(nvim, "Cancel")
    nvim.see("<CR> resumes this session")
    session.exit()
    nvim.keys("<CR>")

    assert cli.next(nvim).args == ["--resume", session.id]
    assert windows(nvim) == [1]
