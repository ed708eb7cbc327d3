import os
import shutil
from pathlib import Path

import pytest


def test_neither_a_test_nor_its_editor_can_reach_the_real_home_or_agents(home, editor, tmp_path):
    assert Path.home() == home.path
    assert home.path.is_relative_to(tmp_path)
    assert set(os.environ) == {*home.env, "PYTEST_CURRENT_TEST"}
    assert not any(shutil.which(name) for name in ("claude", "codex", "gemini", "tmux"))

    nvim = editor(plugin=False)
    assert nvim.lua("return vim.env.PATH") == str(home.bin)
    for kind in ("cache", "config", "data", "state"):
        assert Path(nvim.lua("return vim.fn.stdpath(...)", kind)).is_relative_to(home.path)


def test_a_wide_character_appears_once_and_fills_two_cells(editor):
    nvim = editor(plugin=False, init="vim.cmd('highlight CurSearch guibg=#123456')")
    nvim.keys("i日本語 done<Esc>/done<CR>")

    assert nvim.lines()[0] == "日本語 done"
    assert nvim.cell_of("done") == (0, 7)
    assert nvim.highlight_at("done").background == "#123456"
    nvim.click_on("語")
    nvim.keys("x")
    nvim.see("日本 done")


def test_a_hit_enter_prompt_fails_a_call_instead_of_hanging_it(editor):
    nvim = editor(plugin=False)
    nvim.command(r'echo "one\ntwo"')

    with pytest.raises(AssertionError, match="waits for a key"):
        nvim.cursor_line()
    with pytest.raises(AssertionError, match="hit-enter prompt"):
        nvim.close()


def test_a_message_that_passes_by_itself_is_not_taken_for_a_prompt(editor):
    nvim = editor(plugin=False, init="vim.o.messagesopt = 'wait:300,history:10'")
    nvim.command(r'echo "pass" .. "ing\nby"')
    nvim.see("passing")

    assert "passing" not in nvim.text()
    nvim.quit()
