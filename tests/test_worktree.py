import json
import os
import resource
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from loom.agents.claude.layout import project_name
from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.jsonl import RECORD_LIMIT
from loom.launch.worktrees import Source
from tests.support.editor import until
from tests.support.home import CAPTURES
from tests.support.stand_in import (
    NOT_FOUND,
    choose,
    conversation,
    fingerprint,
    store,
    types_into,
)

VECTORS = json.loads((CAPTURES / "expected-claude.json").read_bytes())["path_vectors"]
FULL = "No space left on device"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit, or any bytes in a name")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(home, checkout, files):
    write(checkout, files)
    home.git(checkout, "add", ".")
    home.git(checkout, "commit", "--message=More")


def checkout_state(checkout):
    """Its files, and those of git's that are its own: all but what a new branch and worktree add."""
    added = (".git/worktrees/", ".git/refs/heads/try", ".git/logs/refs/heads/try")
    return fingerprint(checkout, lambda path: not str(path).startswith(added))


def work_files(checkout):
    return fingerprint(checkout, lambda path: path.parts[0] != ".git")


def status(home, checkout):
    return home.git(checkout, "--no-optional-locks", "status", "--porcelain=v2", "--untracked-files=all")


def make(home, checkout, branch="try"):
    """A worktree of loom's, without an editor."""
    source = Source(str(checkout))
    source.fork(branch, path := source.place_for(branch), store(home))
    return Path(path)


def records(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]


@pytest.mark.parametrize("vector", VECTORS, ids=range(len(VECTORS)))
def test_a_project_folder_is_named_as_the_real_cli_named_it(vector):
    assert project_name(vector.get("symlink_to", vector["cwd"])) == vector["dir"]


# The conversation


def test_claude_goes_on_under_a_new_id_with_its_tasks_in_the_same_subdirectory(home, editor, cli, shop):
    (shop / "empty").mkdir()
    source = conversation(home, shop / "empty", clock=Clock(time.time() - 86400 * 20))
    source.prompt("Now test it").plan(("Write tests", "in_progress")).call("pytest")
    source.append({"type": "worktree-state", "worktreeSession": None})
    source.append({"type": "relocated", "relocatedCwd": source.cwd})
    whole = records(source.path)[:-2]
    with source.path.open("ab") as file:
        file.write(b'{"type":"assistant","message":{"content":[{"type":"text","text":"mid-tu')
    before = checkout_state(shop), source.path.read_bytes(), source.path.stat().st_mtime_ns
    nvim = editor(shop / "empty")
    nvim.command("LoomWorktree try/🚀")

    run = cli.next(nvim)
    nvim.see("worktree ready: ~/code/shop-try-🚀")
    types_into(nvim, run)
    flag, id = run.args
    assert (flag, run.cwd) == ("--resume", shop.with_name("shop-try-🚀") / "empty")
    copy = ClaudeSession(home.path, run.cwd, id=id).path
    new = {"sessionId": id, "cwd": str(run.cwd), "gitBranch": "try/🚀"}
    assert records(copy) == [
        *({field: new.get(field, value) for field, value in record.items()} for record in whole),
        {"type": "custom-title", "customTitle": "Add discount codes (try/🚀)", "sessionId": id},
    ]
    assert (os.listdir(copy.parent), copy.stat().st_mode & 0o777) == ([copy.name], 0o600)
    assert copy.stat().st_mtime > source.path.stat().st_mtime
    tasks = home.path / ".claude/tasks"
    assert (tasks / id / "1.json").read_bytes() == (tasks / source.id / "1.json").read_bytes()
    assert store(home).pins() == {str(run.cwd): ("claude", id)}
    assert (checkout_state(shop), source.path.read_bytes(), source.path.stat().st_mtime_ns) == before


@pytest.mark.parametrize(
    ("agent", "window", "key", "args"),
    [
        ("codex", "LoomTasks", "w", "-c tools.update_plan.enabled=true fork {id} -C {cwd}"),
        ("gemini", "LoomSessions!", "<C-t>", "--session-file {path}"),
    ],
)
def test_one_key_in_either_window_asks_for_a_branch_and_forks(
    home, editor, cli, shop, agent, window, key, args
):
    source = conversation(home, shop, agent).start()
    nvim = editor()
    nvim.command(window)
    nvim.see("Add discount codes")
    nvim.keys(key)
    nvim.see("New branch:")
    nvim.keys("try<CR>")

    run = cli.next(nvim)
    assert run.cwd == shop.with_name("shop-try")
    assert run.args == args.format(id=source.id, path=source.path, cwd=run.cwd).split()
    types_into(nvim, run)
    source.exit()


def test_the_command_forks_this_terminals_session_else_the_pinned_else_the_newest(home, editor, cli, shop):
    own, pinned, newest = (
        conversation(home, shop, "codex", clock=Clock(time.time() - age)) for age in (30, 20, 10)
    )
    nvim = editor(shop)
    nvim.command("LoomWorktree a")
    assert newest.id in cli.next(nvim).args

    store(home).pin(str(shop), ("codex", pinned.id))
    nvim.command("hide | LoomWorktree b")
    assert pinned.id in cli.next(nvim).args

    nvim.command(f"LoomResume {own.id}")
    cli.next(nvim)
    nvim.command("LoomWorktree c")
    assert own.id in cli.next(nvim).args


def test_with_no_session_a_new_one_starts_in_the_worktree_after_progress_was_shown(home, editor, cli, shop):
    gate = home.tmp / "gate"
    os.mkfifo(gate)
    shutil.move(home.script("hook", f"cat {gate}"), shop / ".git/hooks/post-checkout")
    nvim = editor(shop)
    nvim.command("LoomWorktree try")
    nvim.see("making worktree shop-try…")
    nvim.keys("istill typing<Esc>")
    nvim.see("still typing")
    gate.write_text("")

    run = cli.next(nvim)
    assert (run.args, run.cwd) == ([], shop.with_name("shop-try"))
    nvim.see("worktree ready: ~/code/shop-try; no conversation to fork")


@pytest.mark.parametrize("ending", ["quit", "kill"])
def test_a_fork_is_finished_after_the_editor_has_gone(home, editor, cli, shop, ending):
    conversation(home, shop)
    write(shop, {"notes": "uncommitted"})
    reached, gate = home.tmp / "reached", home.tmp / "gate"
    hook(f"touch {reached}; while [ ! -e {gate} ]; do sleep 0.02; done")(home, shop)
    nvim = editor(shop)
    nvim.command("LoomWorktree try")
    nvim.until(reached.exists)
    [host] = psutil.Process(nvim.pid).children()
    getattr(nvim, ending)()
    gate.touch()

    until(lambda: not host.is_running() or host.status() == psutil.STATUS_ZOMBIE)
    worktree = shop.with_name("shop-try")
    assert work_files(worktree) == work_files(shop)
    nvim = editor(worktree)
    nvim.command("LoomResume")
    assert cli.next(nvim).args == ["--resume", store(home).pins()[str(worktree)][1]]


def test_a_record_too_large_to_copy_is_not_left_out_silently(home, editor, cli, shop):
    conversation(home, shop).say("x" * RECORD_LIMIT).prompt("Go on").answer("Done.")
    nvim = editor(shop)
    nvim.command("LoomWorktree try")

    run = cli.next(nvim)
    nvim.see("A record is over 64 MiB: no copy made; starting a fresh session")
    assert "--resume" not in run.args
    assert store(home).pins() == {}


def test_a_worktree_whose_fork_was_killed_does_not_pass_for_whole(home, editor, cli, shop):
    write(shop, {"notes": "uncommitted"})
    worktree, reached = shop.with_name("shop-try"), home.tmp / "reached"
    hook(f"[ -e {reached} ] || {{ touch {reached}; sleep 60; }}")(home, shop)
    nvim = editor(shop)
    nvim.command("LoomWorktree try")
    nvim.until(reached.exists)
    [host] = psutil.Process(nvim.pid).children()
    for process in [host, *host.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    nvim.until(lambda: not host.is_running())

    assert sorted(os.listdir(shop.parent)) == ["shop", "shop-try", "shop-try.loom-unfinished"]
    nvim.command("LoomWorktree try")
    nvim.see("shop-try is unfinished")
    home.git(shop, "worktree", "remove", worktree)
    home.git(shop, "branch", "--delete", "try")
    nvim.command("LoomWorktree try")
    assert work_files(cli.next(nvim).cwd) == work_files(shop)
    assert sorted(os.listdir(shop.parent)) == ["shop", "shop-try"]


def limit_file_size(nvim, size):
    """Makes writing fail for the host and its children, as a full disk would."""
    nvim.command("LoomNext")
    nvim.see("no agent is waiting")
    [host] = psutil.Process(nvim.pid).children()
    host.rlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(
    ("case", "line"),
    [
        ("pruned", NOT_FOUND),
        ("unreadable", "Too many levels of symbolic links: no copy made; starting a fresh session"),
        ("unwritable", "File exists: no copy made; starting a fresh session"),
        pytest.param("full", "File too large: no copy made; starting a fresh session", marks=linux_only),
    ],
)
def test_if_the_copy_fails_the_worktree_starts_fresh_with_no_id_and_no_pin(
    home, editor, cli, shop, case, line
):
    source = conversation(home, shop).plan(("Write tests", "pending")).say("x" * 200_000)
    worktree = shop.with_name("shop-try")
    store(home).pin(str(shop), ("claude", source.id))
    store(home).pin(str(worktree), ("claude", "of-an-earlier-worktree"))
    nvim = editor(shop)
    if case == "full":
        limit_file_size(nvim, 100_000)
    elif case == "unwritable":
        ClaudeSession(home.path, worktree).path.parent.touch()
    else:
        source.path.unlink()
        if case == "unreadable":
            source.path.symlink_to(source.path)
    before = fingerprint(home.path / ".claude")
    nvim.command("LoomWorktree try")

    run = cli.next(nvim)
    nvim.see(line)
    assert (run.args, run.cwd) == ([], worktree)
    assert store(home).pins() == {str(shop): ("claude", source.id)}
    assert fingerprint(home.path / ".claude") == before


# The checkout


def test_the_worktree_gets_all_uncommitted_work_and_the_source_stays_as_it_was(home, shop):
    names = "staged unstaged both deleted removed renamed chmod"
    names += " file-to-dir file-to-link dir-to-file/a dir-to-link/a"
    commit(home, shop, {name: name for name in names.split()} | {".gitignore": ".env*\nbuild/\n"})
    write(shop, {"staged": "stashed"})
    home.git(shop, "stash")
    write(home.tmp, {"outside/a": "not to be touched"})
    for name in ("deleted", "removed", "file-to-dir", "file-to-link"):
        (shop / name).unlink()
    for name in ("dir-to-file", "dir-to-link"):
        shutil.rmtree(shop / name)
    (shop / "file-to-link").symlink_to("nowhere")
    (shop / "dir-to-link").symlink_to(home.tmp / "outside")
    (shop / "chmod").chmod(0o755)
    (shop / "binary").write_bytes(bytes(range(256)))
    write(shop, dict.fromkeys(["staged", "both", "added", "intended", "dir-to-file", "file-to-dir/a"], "new"))
    home.git(shop, "add", "staged", "both", "added", "binary", "removed", "file-to-dir")
    home.git(shop, "add", "--intent-to-add", "intended")
    home.git(shop, "mv", "renamed", "new name")
    write(
        shop, dict.fromkeys(["unstaged", "both", "-dash", "a/b/line\nbreak", ":(glob)*", "日本語"], "newer")
    )
    write(shop, {".worktreeinclude": ".env\nbuild/keep/\n", ".env": "KEY=1", "build/keep/a": ""})
    wanted = work_files(shop)
    write(shop, {".env.other": "", "build/out": ""})
    before = checkout_state(shop)

    worktree = make(home, shop)

    assert checkout_state(shop) == before
    assert work_files(worktree) == wanted
    assert status(home, worktree) == status(home, shop)
    assert os.listdir(home.tmp / "outside") == ["a"]


@linux_only
def test_a_name_that_is_not_utf_8_comes_along_and_a_pipe_does_not(home, shop):
    write(shop, {"caf\udce9": "staged"})
    home.git(shop, "add", ".")
    os.mkfifo(shop / "pipe")

    assert work_files(make(home, shop)) == work_files(shop)


@pytest.mark.parametrize("case", ["detached", "a worktree", "a tag of that name", "a hook's variables"])
def test_the_branch_starts_at_the_source_checkouts_head(home, shop, case, monkeypatch):
    source = shop
    if case == "detached":
        home.git(shop, "switch", "--detach")
    elif case == "a worktree":
        source = make(home, shop, "first")
    elif case == "a tag of that name":
        home.git(shop, "tag", "try")
    else:
        monkeypatch.setenv("GIT_INDEX_FILE", str(shop / ".git/index"))
    commit(home, source, {"ahead": ""})
    before = checkout_state(source)

    worktree = make(home, source)

    assert worktree == shop.with_name("shop-try")
    assert home.git(worktree, "branch", "--show-current") == "try"
    assert home.git(worktree, "rev-parse", "HEAD") == home.git(source, "rev-parse", "HEAD")
    assert (status(home, worktree), checkout_state(source)) == ("", before)


def test_submodules_and_nested_repositories_stay_behind_and_are_named(home, editor, cli, shop):
    home.repo("shop/lib")
    commit(home, shop, {".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../lib\n'})
    write(shop, {"lib/README.md": "edited"})
    home.repo("shop/vendor")
    before = checkout_state(shop)
    nvim = editor(shop)
    nvim.command("LoomWorktree try")

    worktree = cli.next(nvim).cwd
    nvim.see("shop-try lacks submodules and nested repositories: lib, vendor")
    assert (status(home, worktree), checkout_state(shop)) == ("", before)
    assert make(home, shop / "lib") == shop.with_name("shop-lib-try")


def merge(home, shop):
    home.git(shop, "switch", "--create", "other")
    commit(home, shop, {"other": ""})
    home.git(shop, "switch", "main")
    home.git(shop, "merge", "--no-ff", "--no-commit", "other")


def hook(body):
    return lambda home, shop: shutil.move(home.script("hook", body), shop / ".git/hooks/post-checkout")


REFUSALS = {
    "no repository": ("try", lambda _, shop: shutil.rmtree(shop / ".git"), "not a git repository"),
    "no commit": ("try", lambda home, shop: home.git(shop, "switch", "--orphan", "x"), "has no commit yet"),
    "a merge": ("try", merge, "a merge is in progress; finish or abort it first"),
    "no git": ("try", lambda home, _: (home.bin / "git").unlink(), "git not found"),
    "a branch": ("main", None, "branch main already exists; choose another name"),
    "under a branch": ("main/try", None, "branch main is in the way; choose another name"),
    "a folder": ("try", lambda home, _: home.repo("shop-try"), "folder shop-try already exists"),
    "a space": ("my idea", None, "'my idea' is not a valid branch name"),
    "a dash": ("--force", None, "'--force' is not a valid branch name"),
    "dots": ("../up", None, "'../up' is not a valid branch name"),
    "a full disk": (
        "try",
        hook(f"echo fatal: cannot write: {FULL} >&2; false"),
        f"git: cannot write: {FULL}",
    ),
    "git fails": ("try", hook("echo LFS is missing >&2; exit 2"), "git: LFS is missing"),
}


@pytest.mark.parametrize(("branch", "prepare", "line"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_is_one_line_and_leaves_nothing_behind(home, editor, cli, shop, branch, prepare, line):
    conversation(home, shop)
    if prepare:
        prepare(home, shop)
    before = fingerprint(shop.parent), os.listdir(shop.parent), fingerprint(home.path / ".claude")
    nvim = editor(shop, width=80)
    nvim.command(f"LoomWorktree {branch}")

    nvim.see(line)
    assert (fingerprint(shop.parent), os.listdir(shop.parent), fingerprint(home.path / ".claude")) == before
    assert cli.runs() == []


@linux_only
@pytest.mark.parametrize(
    ("tracked", "line"),
    [(True, "git: "), (False, "File too large: no worktree made")],
    ids=["git's", "loom's"],
)
def test_a_write_that_finds_the_disk_full_leaves_nothing_behind(home, editor, cli, shop, tracked, line):
    write(shop, {"large": "x" * 400_000})
    if tracked:
        commit(home, shop, {})
    before = fingerprint(shop.parent)
    nvim = editor(shop)
    limit_file_size(nvim, 300_000)
    nvim.command("LoomWorktree try")

    nvim.see(line)
    assert (fingerprint(shop.parent), os.listdir(shop.parent)) == (before, ["shop"])


def test_an_unwritable_folder_is_named_as_the_cause(home, editor, cli, shop):
    python = sys.executable
    if os.getuid() == 0:
        if not (setpriv := shutil.which("setpriv", path=os.defpath)):
            pytest.skip("root can write anywhere, and there is no setpriv to stop that")
        python = home.script("python", f'exec {setpriv} --bounding-set=-dac_override {python} "$@"')
    shop.parent.chmod(0o555)
    before = fingerprint(shop)
    nvim = editor(shop, config={"python": python})
    nvim.command("LoomWorktree try")

    nvim.see("Permission denied: no worktree made")
    assert fingerprint(shop) == before
    shop.parent.chmod(0o755)


# Removing


def test_removing_names_the_ignored_files_and_keeps_the_branch_and_conversations(home, editor, shop):
    commit(home, shop, {".gitignore": ".env\nbuild/\n"})
    worktree = make(home, shop)
    write(worktree, {".env": "KEY=2", "build/out": ""})
    home.git(worktree, "update-index", "--skip-worktree", "README.md")  # Unedited, so no obstacle.
    session = conversation(home, worktree)
    store(home).pin(str(worktree), ("claude", session.id))
    nvim = editor(shop, width=80)
    nvim.command("LoomSessions")
    nvim.see("They are in.")
    nvim.keys("<C-x>")
    nvim.see("Remove shop-try? These ignored files go with it: .env, build/")
    choose(nvim, "Remove it")

    nvim.see("removed shop-try; its branch and conversations stay")
    assert (worktree.exists(), store(home).pins()) == (False, {})
    assert home.git(shop, "branch", "--list", "try").strip() == "try"
    assert [each["id"] for each in home.json("sessions", cwd=shop)] == [session.id]


def test_an_ignored_file_that_appears_during_the_question_is_asked_about(home, editor, shop):
    commit(home, shop, {".gitignore": ".env\n"})
    worktree = make(home, shop)
    nvim = editor(shop)
    nvim.command("lua require('loom').remove_worktree()")
    choose(nvim, "~/code/shop-try")
    nvim.see("Remove shop-try?")
    write(worktree, {".env": ""})
    choose(nvim, "Remove it")

    nvim.see("These ignored files go with it: .env")
    choose(nvim, "Cancel")
    assert (worktree / ".env").exists()


@pytest.mark.parametrize(
    ("case", "line"),
    [
        ("untracked", "shop-try has uncommitted work; commit or stash it first"),
        ("--skip-worktree", "shop-try has uncommitted work that git is told to overlook: README.md"),
        ("--assume-unchanged", "shop-try has uncommitted work that git is told to overlook: README.md"),
        ("detached", "shop-try has commits on no branch; make a branch first"),
        ("agent here", "an agent is running in shop-try; quit it first"),
        ("agent elsewhere", "an agent is running in shop-try; quit it first"),
        ("not loom's", "not a worktree that loom made: ~/code/shop-try"),
    ],
)
def test_removing_refuses_while_anything_would_be_lost(home, editor, cli, shop, case, line):
    worktree = shop.with_name("shop-try")
    home.git(shop, "worktree", "add", worktree) if case == "not loom's" else make(home, shop)
    nvim = editor(worktree)
    session = conversation(home, worktree)
    if case == "untracked":
        write(worktree, {"notes": ""})
    elif case.startswith("--"):
        home.git(worktree, "update-index", case, "README.md")
        write(worktree, {"README.md": "my own settings"})
    elif case == "detached":
        home.git(worktree, "switch", "--detach")
        commit(home, worktree, {"notes": ""})
    elif case == "agent here":
        nvim.command("LoomNew")
        cli.next(nvim)
    elif case == "agent elsewhere":
        session.start()
    nvim.command("lua require('loom').remove_worktree()")

    nvim.see(line)
    assert (worktree / "README.md").exists()
    session.exit()
