"""The wheel, and the `loom-nvim` command that it installs."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata

import pytest

from loom.cli import VERSION
from tests.support.home import Home
from tests.support.installing import PYTHON, UV, commit_plugin, copy_plugin, use_wheels

# As lazy.nvim does it, which keeps the folder that has Neovim's own parsers.
RESET = "vim.opt.runtimepath = { vim.env.VIMRUNTIME, vim.fs.normalize(vim.v.progpath .. '/../../lib/nvim') }"


def run(home, *argv):
    result = subprocess.run(argv, cwd=home.path, env=home.env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A home with a wheel, built from git in isolation, and installed. The source is gone."""
    home = Home(tmp_path_factory.mktemp("package"))
    use_wheels(home)
    run(home, sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{commit_plugin(home)}")
    shutil.rmtree(home.path / "code")
    run(home, UV, "venv", "--python", PYTHON, "my venv")
    run(home, UV, "pip", "install", "--python", "my venv/bin/python", *home.path.glob("*.whl"))
    return home.path


@pytest.fixture
def wheel(built):
    with zipfile.ZipFile(built / f"loom_nvim-{VERSION}-py3-none-any.whl") as wheel:
        yield wheel


@pytest.fixture
def launch(home, built, editor):
    """Runs the installed command in a terminal, and returns once it shows `wanted`."""
    (home.bin / "loom-nvim").symlink_to(built / "my venv/bin/loom-nvim")

    def launch(arguments="", *, wanted="No agents at work", config=""):
        (home.path / ".config/nvim").mkdir(parents=True)
        (home.path / ".config/nvim/init.lua").write_text(config)
        nvim = editor(plugin=False, width=120)
        nvim.command(f"terminal loom-nvim {arguments}")
        nvim.see(wanted, 30)
        nvim.keys("i")
        return nvim

    return launch


def test_the_wheel_has_the_code_the_lua_and_the_manual_and_nothing_else(wheel):
    names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert {"loom/runtime/plugin/loom.lua", "loom/runtime/doc/loom.txt", "loom/__main__.py"} <= names
    expected = r"loom/(?!runtime)[\w/]+\.py|loom/runtime/((lua|plugin)/[\w/-]+\.lua|doc/(loom\.txt|tags))"
    assert [name for name in names if not re.fullmatch(expected, name)] == []


def test_the_wheels_help_tags_are_what_neovim_would_make(home, wheel):
    manual = wheel.extract("loom/runtime/doc/loom.txt", home.tmp)
    run(home, "nvim", "--clean", "--headless", f"+helptags {os.path.dirname(manual)}", "+q")
    assert wheel.read("loom/runtime/doc/tags") == (home.tmp / "loom/runtime/doc/tags").read_bytes()


def test_the_plugin_installs_what_the_package_requires(editor):
    ours = editor().lua("return require('loom.python').venv().requirements")
    declared = [each for each in metadata.requires("loom-nvim") if "extra ==" not in each]
    assert sorted(each.replace("backports.", "backports-") for each in ours) == sorted(declared)


def test_the_command_works_from_a_shell(home, built):
    command = built / "my venv/bin/loom-nvim"
    home.load_captures()
    assert run(home, command, "--version") == f"loom-nvim {VERSION}\n"
    assert "sessions" in run(home, command, "--help")
    assert json.loads(run(home, command, "sessions", "--all", "--json"))


def test_the_demo_works(launch):
    launch("demo", wanted="1 waiting")


def test_the_command_has_its_help_and_health_after_a_reset_of_runtimepath(home, launch):
    nvim = launch(config=RESET)
    nvim.keys("q:help loom<CR>")
    nvim.see("loom.txt")
    nvim.keys(":checkhealth loom<CR>")
    nvim.see("the host answers", 30)
    assert not (home.path / ".local/share/loom-nvim/venvs").exists()


@pytest.mark.parametrize("reset", ["", RESET], ids=["added", "reset"])
def test_the_command_prevails_over_another_copy_and_takes_the_users_options(home, launch, reset):
    other = copy_plugin(home.path / "other")
    for module in other.glob("lua/**/*.lua"):
        module.write_text("error('the other copy ran')")
    config = f"""
        vim.loader.enable()
        {reset}
        vim.opt.runtimepath:prepend('{other}')
        require('loom').setup({{ stale = '12h', python = '/for/the/other/copy' }})
        require('loom').statusline()
    """
    launch(config=config, wanted="stale after 12h")


def test_the_editors_children_inherit_nothing_from_the_launcher(launch):
    nvim = launch()
    nvim.keys("q:echo 'found' system('env | grep -c LOOM_')[0]<CR>")
    nvim.see("found 0")


def test_without_neovim_the_command_says_so(home):
    (home.bin / "nvim").unlink()
    result = home.loom()
    assert (result.returncode, result.stderr) == (
        1,
        "loom-nvim: nvim not found: install Neovim 0.11 or later\n",
    )
