"""The manual says what the code has, and no more."""

import re
import shutil

import pytest

from loom.history import catalog, query
from loom.paths import Paths
from tests.support.home import CHECKOUT

MANUAL = (CHECKOUT / "doc/loom.txt").read_text()
TAGS = set(re.findall(r"(?<!\S)\*(\S+)\*(?!\S)", MANUAL))


def section(tag):
    return re.split(r"\n=====|\n +\*\S+\*\n", MANUAL.split(f"*{tag}*")[1])[0]


def tagged(pattern):
    return {match[1] for tag in TAGS if (match := re.fullmatch(pattern, tag))}


def test_every_command_map_and_function_has_its_entry(editor):
    nvim = editor()
    commands = nvim.lua("return vim.fn.getcompletion('Loom', 'command')")
    maps = nvim.lua("return vim.tbl_map(function(map) return map.lhs end, vim.api.nvim_get_keymap('n'))")
    assert tagged(r":(\w+)") == set(commands)
    assert tagged(r"(<Plug>.*)") == {lhs for lhs in maps if "loom" in lhs}
    assert tagged(r"loom\.(\w+)\(\)") == set(nvim.lua("return vim.tbl_keys(require('loom'))"))


def test_every_option_is_there_with_its_default(editor):
    defaults = editor().lua("return require('loom.config').defaults")
    entries = dict(re.findall(r"^\*loom-(\w+)\* +(.*(?:\n +.*)*)", section("loom-options"), re.MULTILINE))
    assert entries.keys() == {*defaults, "agent", "python"}
    terminal = {("terminal", value) for value in defaults["terminal"].values()}
    for name, value in terminal | {pair for pair in defaults.items() if not isinstance(pair[1], dict)}:
        assert re.search(rf'"{value}" \(default|default:? {value}\.', entries[name], re.IGNORECASE), name


@pytest.mark.parametrize(("window", "tag"), [("tasks", "loom-board-keys"), ("sessions", "loom-picker-keys")])
def test_every_key_is_listed_with_its_action(editor, window, tag):
    keys = editor().lua("return require('loom.config').defaults.keys")[window]
    rows = re.findall(r"^    (\S+(?: \S+)*)  +([a-z_]+)\b", section(tag), re.MULTILINE)
    assert {action: typed.split() for typed, action in rows} == {
        action: [typed] if isinstance(typed, str) else typed for action, typed in keys.items()
    }


def test_every_highlight_group_is_listed_with_its_link(editor):
    links = editor().lua("return require('loom.ui.highlights').links")
    assert dict(re.findall(r"(Loom\w+) +(\S+)", section("loom-highlights"))) == links


def test_every_event_and_filetype_is_named():
    lua = "".join(path.read_text() for path in (CHECKOUT / "lua").rglob("*.lua"))
    assert set(re.findall(r'pattern = "(Loom\w+)"', lua)) == tagged(r"(Loom\w+)")
    assert set(re.findall(r'filetype = "(loom-\w+)"', lua)) == set(re.findall(r"filetype\s`(.+?)`", MANUAL))


def test_every_filter_is_explained_and_completed(editor):
    completed = " ".join(editor().lua("return vim.fn.getcompletion('LoomSessions ', 'cmdline')"))
    for text in (section("loom-search"), completed):
        assert set(re.findall(r"\b([a-z]+):(?=\w|$| \w+:)", text)) == set(query.FILTERS)
        assert set(re.findall(r"\bis:(\w+)", text)) == {*catalog.MARKS, *catalog.HIDDEN_KINDS}


def test_every_flag_of_the_command_is_listed(home):
    helps = "".join(
        home.loom(command, "--help").stdout for command in ("demo", "tasks", "sessions", "status")
    )
    assert set(re.findall(r"--\w+", helps)) - {"--help"} == set(re.findall(r"--\w+", section("loom-nvim")))


def test_looms_own_paths_are_listed(home):
    paths = Paths({"HOME": "~"})
    for folder in (paths.cache, paths.state, paths.data):
        assert folder in section("loom-files")
    for path in (paths.store, paths.log, paths.kept):
        assert path.partition("loom-nvim/")[2] in section("loom-files")


def test_every_link_leads_somewhere(editor, tmp_path):
    shutil.copytree(CHECKOUT / "doc", tmp_path / "plugin/doc")
    nvim = editor(plugin=False, init=f"vim.opt.runtimepath:append('{tmp_path}/plugin')")
    nvim.lua(f"vim.cmd.helptags('{tmp_path}/plugin/doc')")
    for link in set(re.findall(r"(?<![\w|])\|([^\s|]+)\|", MANUAL)):
        assert nvim.lua("return pcall(vim.cmd.help, ...)", link), link
