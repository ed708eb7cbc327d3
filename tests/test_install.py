"""The plugin's first use, which makes its Python environment. pip and uv are real; the index is a folder."""

import fcntl
import os
import re
import shutil
import subprocess
import sys

import psutil
import pytest

from loom import files
from tests.support.editor import until
from tests.support.installing import PATIENCE, PYTHON, UV, commit_plugin, copy_plugin, use_wheels
from tests.support.windows import windows

WORKS = "No agents at work"


@pytest.fixture(autouse=True)
def _tools(home):
    use_wheels(home)
    (home.bin / "python3").symlink_to(PYTHON)
    home.script("uv", f'echo "$1" >> ~/uv-runs; exec "{UV}" "$@"')


@pytest.fixture
def plugin(home):
    return copy_plugin(home.path / ".local/share/nvim/site/pack/plugins/start/loom.nvim")


@pytest.fixture
def start(editor):
    """Starts an editor that knows loom only from pack/, and types a command."""

    def start(command="LoomTasks", **options):
        nvim = editor(plugin=False, width=80, **options)
        nvim.command(command)
        return nvim

    return start


@pytest.fixture
def venv(home, plugin):
    assert build(home, plugin).returncode == 0
    (venv,) = venvs(home)
    return venv


def build(home, plugin):
    argv = ["nvim", "--clean", "-l", plugin / "build.lua"]
    return subprocess.run(argv, cwd=home.path, env=home.env, capture_output=True, text=True)


def venvs(home):
    return [path for path in home.path.glob(".local/share/loom-nvim/venvs/*") if path.is_dir()]


def installs(home):
    return (home.path / "uv-runs").read_text().split().count("pip")


def hold_uv(home):
    """Has uv wait, once the environment is made, for as long as the returned file exists."""
    hold = home.path / "hold"
    hold.touch()
    wait = f'while [ "$1" = pip ] && [ -e "{hold}" ]; do sleep 0.02; done'
    home.script("uv", f'echo "$1" >> ~/uv-runs; {wait}; exec "{UV}" "$@"')
    return hold


def booby_trap(home, project):
    """Fills a project with all that could run or take effect. Whatever runs leaves ~/ran."""
    for module in ("pip", "venv", "ensurepip", "json", "sqlite3", "sitecustomize", "msgspec"):
        (project / f"{module}.py").write_text(f"open({str(home.path / 'ran')!r}, 'w')")
    for name in ("uv.toml", "pyproject.toml", "setup.cfg", "pip.conf"):
        (project / name).write_text("[ not valid")
    (project / ".python-version").write_text("2.7\n")
    for folder in (project, project / "bin", project / ".venv/bin"):
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("python3", "uv"):
            home.script("trap", "touch ~/ran; exit 1").rename(folder / name)
    home.env["PATH"] = f":.:bin:{project}/bin:{project}/.venv/bin:{home.bin}"
    home.env |= {"PYTHONPATH": str(project), "VIRTUAL_ENV": f"{project}/.venv", "PIP_TARGET": f"{project}/t"}


def test_a_plain_clone_installs_behind_the_open_window_and_only_once(home, plugin, start):
    hold = hold_uv(home)
    nvim = start("LoomSessions")
    nvim.see("Installing packages with uv…")
    nvim.keys("typing on")
    nvim.see("> typing on")
    hold.unlink()
    nvim.see("No sessions found", PATIENCE)
    nvim.see_no("Setting up loom")
    assert list(plugin.glob("rplugin/python3/loom/launch/__pycache__/resume.*.pyc"))

    log = home.path / ".local/state/loom-nvim/install.log"
    log.unlink()
    start().see(WORKS)
    assert not log.exists()


def test_the_manual_opens_before_first_use_and_after_an_update(plugin, start):
    start("help loom").see("loom.txt")
    os.utime(plugin / "doc/tags", (0, 0))
    with (plugin / "doc/loom.txt").open("a") as manual:
        manual.write("*loom-new* A new topic\n")
    start("help loom-new").see("A new topic")


def test_vim_pack_installs_it_with_its_help(home, editor, start):
    if not editor(plugin=False).lua("return vim.pack ~= nil"):
        pytest.skip("vim.pack came with Neovim 0.12")
    for program in ("basename", "sed", "uname"):  # For `git submodule`.
        (home.bin / program).symlink_to(shutil.which(program, path=os.defpath))
    init = f"vim.pack.add({{ '{commit_plugin(home)}' }}, {{ confirm = false }})"
    subprocess.run(["nvim", "--headless", "--cmd", f"lua {init}", "+q"], env=home.env, capture_output=True)
    nvim = start("help loom", init=init)
    nvim.see("loom.txt")
    nvim.command("LoomTasks")
    nvim.see(WORKS, PATIENCE)


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_nothing_of_the_project_runs_or_takes_effect(home, plugin, start, installer):
    if installer == "pip":
        (home.bin / "uv").unlink()
    project = home.repo()
    booby_trap(home, project)
    (home.path / "uv.toml").write_text("[ not valid")  # It is above the environment, too.
    (project / "src").mkdir()
    nvim = start(cwd=project / "src")
    nvim.see(WORKS, PATIENCE)
    assert not (home.path / "ran").exists()
    assert ("\nuv = " in (venvs(home)[0] / "pyvenv.cfg").read_text()) == (installer == "uv")


def test_the_progress_follows_the_user_and_goes_when_it_is_done(home, plugin, start):
    hold = hold_uv(home)
    nvim = start("lua require('loom').statusline()")
    nvim.see("Setting up loom")
    nvim.keys(":tabnew<CR>q:")
    nvim.see("[Command Line]")
    nvim.see("Setting up loom")
    hold.unlink()
    nvim.see_no("Setting up loom", PATIENCE)
    nvim.keys(":quit<CR>")


def test_two_editors_at_once_share_one_install(home, plugin, start):
    hold = hold_uv(home)
    first = start()
    first.see("Installing packages with uv…")
    second = start()
    second.see("Waiting for another install…")
    hold.unlink()
    first.see(WORKS, PATIENCE)
    second.see(WORKS, PATIENCE)
    assert installs(home) == 1


def test_an_interrupted_install_says_so_and_the_next_use_starts_over(home, plugin, start):
    hold = hold_uv(home)
    nvim = start()
    nvim.until(lambda: (home.path / "uv-runs").exists() and installs(home))
    (installer,) = psutil.Process(nvim.pid).children()
    for process in (installer, *installer.children()):
        process.kill()
    nvim.see("loom: the install was interrupted; try again")
    hold.unlink()
    nvim.command("LoomTasks")
    nvim.see(WORKS, PATIENCE)


def test_an_install_outlives_a_brief_edit(home, plugin, start):
    hold = hold_uv(home)
    nvim = start()
    nvim.see("Installing packages with uv…")
    nvim.quit()
    hold.unlink()
    until(lambda: list(home.path.glob(".local/share/loom-nvim/venvs/*/receipt.json")), PATIENCE)


def test_without_a_network_it_says_so_once_and_health_has_the_details(home, plugin, start):
    use_wheels(home, home.tmp)
    nvim = start("set laststatus=2 statusline=%{v:lua.require'loom'.statusline()}")
    nvim.see("loom: cannot get its packages (offline?); see :checkhealth loom", PATIENCE)
    nvim.command("redrawstatus! | checkhealth loom")
    nvim.until(lambda: "No matching distribution" in "".join(nvim.lua("return vim.fn.getline(1, '$')")))
    assert (installs(home), venvs(home)) == (1, [])

    use_wheels(home)
    nvim.command("LoomTasks")
    nvim.see(WORKS, PATIENCE)


def test_a_python_without_venv_gives_one_line(home, plugin, start):
    (home.bin / "uv").unlink()
    debian = f"""#!{PYTHON} -I
        import runpy, sys
        sys.executable, sys.modules["ensurepip"] = sys.argv[0], None
        del sys.argv[:2]
        exec(sys.argv[1]) if sys.argv[0] == "-c" else runpy.run_path(sys.argv[0], run_name="__main__")
    """
    home.script("python3", re.sub(r"\n +", "\n", debian))
    nvim = start()
    nvim.see("loom: Python lacks venv: install python3-venv or uv, and try again")
    assert windows(nvim) == [1]


def test_too_old_a_python_gives_one_line_until_there_is_a_newer_one(home, plugin, start):
    (home.bin / "uv").rename(home.tmp / "uv")
    home.script("python3", f'exec "{PYTHON}" -I -c "import sys; sys.version_info = 3, 9; $3"')
    nvim = start()
    nvim.see("loom: needs Python 3.10 or later: install it, then try again")
    (home.tmp / "uv").rename(home.bin / "uv")
    (home.bin / f"python3.{sys.version_info.minor}").symlink_to(PYTHON)
    nvim.command("LoomTasks")
    nvim.see(WORKS, PATIENCE)


def test_a_data_folder_that_cannot_be_written_gives_one_line(home, plugin, start):
    (home.path / ".local/share/loom-nvim").touch()
    start().see("loom: cannot install: Not a directory")


def test_too_old_a_neovim_gives_one_line(plugin, start):
    nvim = start("messages", init="vim.fn.has = function() return 0 end")
    nvim.see("loom: needs Neovim 0.11 or later")


@pytest.mark.parametrize("damage", ["python gone", "package gone", "package broken"])
def test_a_broken_environment_is_rebuilt_and_the_command_still_runs(home, venv, start, damage):
    home.script("claude", "echo the agent runs; cat")
    if damage == "python gone":
        (venv / "bin/python").unlink()
        (venv / "bin/python").symlink_to(home.tmp / "gone")
    elif damage == "package gone":
        shutil.rmtree(next(venv.glob("lib/*/site-packages/psutil")))
    else:
        next(venv.glob("lib/*/site-packages/msgspec/_core.*.so")).unlink()
    start("LoomNew").see("the agent runs", PATIENCE)
    assert installs(home) == 2


def test_a_host_that_a_sound_environment_cannot_start_is_given_up(home, plugin, venv, start):
    with (plugin / "rplugin/python3/loom/plugin.py").open("a") as source:
        source.write("def serve(): raise SystemExit('broken')\n")
    start().see("loom: Python will not run loom; see :checkhealth loom", PATIENCE)
    assert installs(home) == 1


def test_new_dependencies_replace_only_that_copys_environment(home, plugin, venv, start):
    kept = home.path / ".local/share/loom-nvim/kept/v1/claude/session"
    kept.mkdir(parents=True)
    other = copy_plugin(home.path / "other")
    assert build(home, other).returncode == 0
    (others,) = set(venvs(home)) - {venv}

    project = plugin / "pyproject.toml"
    project.write_text(project.read_text().replace("\ndependencies = [\n", '\ndependencies = [\n"pluggy",\n'))
    start().see(WORKS, PATIENCE)
    (new,) = set(venvs(home)) - {others}
    assert list(new.glob("lib/*/site-packages/pluggy"))
    assert others.exists()

    shutil.rmtree(other)
    assert build(home, plugin).returncode == 0
    assert venvs(home) == [new]
    assert kept.exists()


def test_a_read_only_plugin_has_its_bytecode_in_the_environment(home, plugin, start):
    (plugin / "rplugin/python3/loom/__pycache__").touch()  # No mode would stop root.
    for folder in (plugin / "doc", plugin / "rplugin/python3/loom"):
        folder.chmod(0o555)
    start().see(WORKS, PATIENCE)
    assert list(venvs(home)[0].glob("loom-bytecode/**/loom/launch/resume.*.pyc"))


def test_the_build_script_yields_to_a_plugin_manager_and_fails_in_one_line(home, plugin, editor):
    (home.bin / "uv").unlink()
    with open(home.path / ".local/share/loom-nvim/venvs/lock", "ab", opener=files.private) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        nvim = editor(plugin=False)
        nvim.lua("build = coroutine.wrap(loadfile(...))", plugin / "build.lua")
        nvim.until(lambda: nvim.lua("return build()") == "Waiting for another install")
        nvim.close()
    (home.bin / "python3").unlink()
    result = build(home, plugin)
    assert result.returncode == 1
    assert "loom: needs Python 3.10 or later" in result.stderr


def test_the_python_option_skips_the_installer(home, editor):
    nvim = editor()
    nvim.command("LoomTasks")
    nvim.see(WORKS)
    assert venvs(home) == []
