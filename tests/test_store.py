"""Pins, dismissals and kept copies are the user's data."""

import contextlib
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from loom import agents
from loom.demo.claude import ClaudeSession
from loom.errors import LoomError
from loom.launch.keep import Keeper
from loom.paths import PACKAGE, Paths
from loom.store import FORMAT
from tests.support.stand_in import conversation, fingerprint, store

FORMAT_1 = Path(__file__).parent / "stored" / "format-1"
FORMAT_1_ID = "5f0c2b1e-7a44-4d0a-9c3e-1b2f6d8e9a01"

# Prints each number once it is stored. A round pins, dismisses, and makes a kept session grow.
WRITER = """
import itertools, sys, os
sys.path.insert(0, sys.argv[1])
from loom import agents
from loom.launch.keep import Keeper
from loom.paths import Paths
from loom.store import Store

paths, transcript = Paths(os.environ), sys.argv[2]
store, keeper, claude = Store(paths.store), Keeper(paths), agents.adapters(paths)["claude"]
for number in itertools.count(int(sys.argv[3])):
    store.pin(f"/{number}", ("claude", str(number)))
    store.dismiss({("claude", f"{number}{half}"): 1 for half in "ab"}, 1)
    with open(transcript, "a") as file:
        file.write('{"padding":"%s"}\\n' % ("x" * 20_000))
    keeper.follow(claude, [transcript], everything=True)
    print(number, flush=True)
"""


def database(home):
    path = Path(Paths(home.env).store)
    path.parent.mkdir(parents=True, exist_ok=True)
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def copy_of(home, session):
    return Path(Paths(home.env).kept, "claude", session.id, session.path.relative_to(home.path / ".claude"))


def test_what_format_1_stored_is_still_read(home, editor, cli, shop):
    with database(home) as db:
        db.executescript((FORMAT_1 / "state.sql").read_text().replace("/home/dev", str(home.path)))
    shutil.copytree(FORMAT_1 / "data", Paths(home.env).data)
    assert store(home).dismissals() == {("lmstudio", "abc"): (1798000000.5, 1798000060.0)}
    assert store(home).worktrees(f"{shop}/.git") == [f"{shop}-try"]
    assert [each["title"] for each in home.json("sessions", "--all", "is:kept")] == ["Add discount codes"]
    nvim = editor(shop)
    nvim.command("LoomResume")

    assert cli.next(nvim).args == ["--resume", FORMAT_1_ID]
    restored = fingerprint(home.path / ".claude")
    assert restored.keys() == fingerprint(FORMAT_1 / "data/kept/v1/claude" / FORMAT_1_ID).keys()


@pytest.mark.parametrize(
    ("case", "line"),
    [("newer", "a newer loom saved your pins and dismissals"), ("damaged", "file is not a database")],
)
def test_an_unusable_store_is_named_left_alone_and_stops_nothing_else(home, editor, cli, shop, case, line):
    session, path = conversation(home, shop), Path(Paths(home.env).store)
    with database(home) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    if case == "damaged":
        path.write_bytes(b"damage" * 1000)
    before = path.read_bytes()
    nvim = editor(shop)
    nvim.command("LoomResume")
    nvim.see(line)
    nvim.command("LoomSessions")
    nvim.see("They are in.")
    nvim.keys("<CR>")

    assert cli.next(nvim).args == ["--resume", session.id]
    assert path.read_bytes() == before


def test_the_store_is_private_and_a_full_disk_loses_nothing_in_it(home):
    store(home).pin("/shop", ("claude", "a"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(Paths(home.env).store), limits[1]))
    try:
        with pytest.raises(LoomError, match="pins and dismissals"):
            store(home).dismiss({("claude", str(number)): 1 for number in range(1000)}, 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert (store(home).pins(), store(home).dismissals()) == ({"/shop": ("claude", "a")}, {})
    assert os.stat(Paths(home.env).store).st_mode & 0o777 == 0o600


def test_unpinning_a_folder_spares_one_whose_name_starts_alike(home):
    for directory in ("/shop-a", "/shop-a/api", "/shop-ab"):
        store(home).pin(directory, ("claude", "a"))
    store(home).unpin("/shop-a")

    assert list(store(home).pins()) == ["/shop-ab"]


def test_writers_that_are_killed_at_any_moment_lose_nothing_that_they_had_stored(home, shop):
    """While one is waited for, the others are at any point of their rounds, or waiting for a lock."""
    session = conversation(home, shop)
    stored = []
    for wave in range(3):
        argv = [sys.executable, "-I", "-c", WRITER, os.path.dirname(PACKAGE), session.path]
        starts = (str((wave * 4 + place) * 1_000_000) for place in range(4))
        writers = [subprocess.Popen([*argv, start], stdout=subprocess.PIPE, text=True) for start in starts]
        try:
            stored += [int(writer.stdout.readline()) for writer in writers]
        finally:
            for writer in writers:
                writer.kill()
        stored += [int(number) for writer in writers for number in writer.communicate()[0].split()]

        dismissed = {id for _, id in store(home).dismissals()}
        assert {f"/{number}" for number in stored} <= store(home).pins().keys()
        assert {f"{number}a" for number in stored} <= dismissed
        assert {id[:-1] + half for id in dismissed for half in "ab"} == dismissed
        assert session.path.read_bytes().startswith(copy_of(home, session).read_bytes())

    paths = Paths(home.env)
    Keeper(paths).follow(agents.adapters(paths)["claude"], [str(session.path)], everything=False)
    assert list(fingerprint(Path(paths.kept, "claude")).values()) == [(0o100600, session.path.read_bytes())]


def test_eight_editors_pin_dismiss_and_keep_at_once(home, editor, cli):
    editors, sessions = [], []
    for number in range(8):
        (directory := home.path / str(number)).mkdir()
        editors.append(nvim := editor(directory, config={"keep": "all", "notify": False}))
        nvim.command("LoomNew")
        sessions.append(ClaudeSession(home.path, directory).start(cli.next(nvim).pid))
    for session in sessions:
        session.prompt("Add discount codes").answer("They are in.")
    for nvim in editors:
        nvim.command("lua require('loom').dismiss()")

    pins = {session.cwd: ("claude", session.id) for session in sessions}
    nvim.until(lambda: store(home).pins() == pins and store(home).dismissals().keys() == {*pins.values()})
    nvim.until(lambda: all(copy_of(home, session).exists() for session in sessions))
    assert all(copy_of(home, each).read_bytes() == each.path.read_bytes() for each in sessions)
    assert [nvim.messages() for nvim in editors] == [""] * 8
