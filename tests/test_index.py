"""The index keeps up, and keeps nothing that it shouldn't."""

import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest

from loom import files
from loom.demo.claude import ClaudeSession
from loom.history.history import History
from loom.history.index import DamagedIndexError
from loom.paths import MAIN, Paths
from tests.support.editor import until
from tests.support.sessions import ago, found


def index_files(home):
    return list((home.path / ".cache/loom-nvim").iterdir())


def index_path(home):
    return next((home.path / ".cache/loom-nvim").glob("*.sqlite"), None)


def query(home, statement):
    with closing(sqlite3.connect(index_path(home))) as db:
        return db.execute(statement).fetchone()[0]


def index_bytes(home):
    """Read by another process, as closing a file here would drop this one's SQLite locks."""
    return subprocess.check_output(["cat", *index_files(home)])


def refresh(home, **options):
    History(Paths(home.env)).refresh_briefly((), float("inf"), **options)


def large_history(home, count=60, megabytes=1):
    """Enough to be shared between processes."""
    sessions = [ClaudeSession(home.path, home.path).prompt(f"Job{number}x") for number in range(count)]
    for session in sessions:
        for _ in range(megabytes):
            session.call("cat").result("x" * 600_000)
    return [session.answer("Finished") for session in sessions]


def test_only_appended_bytes_are_read(home):
    session = (
        ClaudeSession(home.path, home.path).prompt("Go").answer("aardvark").call("cat").result("x" * 5000)
    )
    assert found(home, "aardvark") == [session.id]
    with open(session.path, "r+b") as file:
        file.write(session.path.read_bytes().replace(b"aardvark", b"xxxxxxxx"))
    session.answer("zebra")
    assert found(home, "aardvark zebra") == [session.id]


def test_many_small_refreshes_leave_few_segments_for_a_query_to_look_through(home):
    session = ClaudeSession(home.path, home.path).prompt("Go")
    for number in range(63):
        session.answer(f"word{number}x")
        refresh(home)
    assert query(home, "SELECT count(DISTINCT segid) FROM words_idx") <= 6
    assert found(home, "word0x word62x") == [session.id]


def test_a_large_file_that_is_renamed_on_the_way_is_found_by_its_last_name_alone(home):
    session = ClaudeSession(home.path, home.path).prompt("Go").name("aardvark")
    session.call("cat").result("x" * 5_000_000)
    session.answer("Finished").name("zebra")
    assert (found(home, "zebra finished"), found(home, "aardvark")) == ([session.id], [])


@pytest.mark.parametrize("change", ["deleted", "replaced"])
def test_text_that_is_gone_leaves_the_bytes_of_the_index(home, editor, change):
    ClaudeSession(home.path, home.path).prompt("Stays")
    session = ClaudeSession(home.path, home.path).prompt("qqsecrettitle").answer("zzsecretword")
    nvim = editor()  # Its open connection keeps SQLite from tidying up on close.
    nvim.command("LoomSessions")
    nvim.see("qqsecrettitle")

    def secrets():
        return [path.name for path in index_files(home) if b"secret" in path.read_bytes()]

    assert secrets()
    session.path.unlink()
    if change == "replaced":
        ClaudeSession(home.path, home.path, id=session.id).prompt("Other")
    assert found(home, "zzsecretword") == []
    assert secrets() == []


def test_no_page_keeps_a_stale_copy_of_a_deleted_session(home):
    chance = random.Random(2)
    sessions = {}
    for step in range(12):
        for number in range(step * 30, step * 30 + 30):
            title = f"z{number:03}q " + "pad " * chance.randrange(40)
            sessions[number] = ClaudeSession(home.path, home.path).prompt(title)
        for number in chance.sample(sorted(sessions), 10):
            sessions[number].name(f"z{number:03}q{step}" + "y" * chance.randrange(150))
        refresh(home)
        for number in chance.sample(sorted(sessions), 20):
            sessions.pop(number).path.unlink()
        refresh(home)
        assert set(map(int, re.findall(rb"z(\d{3})q ", index_bytes(home)))) <= sessions.keys()
    with closing(sqlite3.connect(index_path(home))) as db:
        db.execute("INSERT INTO words (words) VALUES ('integrity-check')")


def test_a_renamed_title_goes_with_its_file_even_if_nothing_was_said(home):
    session = ClaudeSession(home.path, home.path).name("zzsecrettitle")
    refresh(home)
    session.path.write_text("")
    refresh(home)
    assert b"secrettitle" not in index_bytes(home)


def test_an_absurd_number_in_one_file_hides_nothing(home):
    session = ClaudeSession(home.path, home.path).prompt("Go").answer("Done")
    session.path.write_text(
        re.sub(r'"input_tokens":\d+', f'"input_tokens":{"9" * 19}', session.path.read_text())
    )
    assert found(home) == [session.id]


def test_a_folder_that_cannot_be_listed_is_not_deleted(home):
    session = ClaudeSession(home.path, home.path).prompt("Go")
    assert found(home) == [session.id]
    folder = session.path.parent
    folder.rename(home.path / "aside")
    folder.symlink_to(folder)
    assert found(home) == [session.id]
    folder.unlink()
    assert found(home) == []


def test_a_session_that_moved_or_exists_twice_is_listed_once_as_its_newest_file(home):
    session = ClaudeSession(home.path, home.path, clock=ago(0)).prompt("Go")
    twin = session.path.parent.with_name("-elsewhere")
    shutil.copytree(session.path.parent, twin)
    session.answer("Later").prompt("Much later")
    assert [item["path"] for item in home.json("sessions")] == [str(session.path)]
    session.path.unlink()
    assert [item["path"] for item in home.json("sessions")] == [str(twin / session.path.name)]


@pytest.mark.parametrize("damage", ["garbage", "truncated", "holes", "passages", "version"])
def test_a_damaged_or_outdated_index_is_rebuilt(home, damage):
    session = ClaudeSession(home.path, home.path).prompt("Go").answer("red fox")
    found(home)
    if damage in ("passages", "version"):
        with closing(sqlite3.connect(index_path(home), isolation_level=None)) as db:
            db.execute(
                "PRAGMA user_version = 99" if damage == "version" else "UPDATE passages SET text = x'00'"
            )
    else:
        query(home, "PRAGMA wal_checkpoint(TRUNCATE)")
        data = index_path(home).read_bytes()
        damaged = {
            "garbage": b"no" * 5000,
            "truncated": data[:9000],
            "holes": data[:20480].ljust(len(data), b"\7"),
        }
        index_path(home).write_bytes(damaged[damage])
    assert found(home, '"red fox"') == [session.id]


def test_the_picker_rebuilds_an_index_with_other_tables_without_a_complaint(home, editor):
    ClaudeSession(home.path, home.path).prompt("Go").answer("red fox")
    found(home)
    with closing(sqlite3.connect(index_path(home))) as db:
        db.executescript("ALTER TABLE passages DROP COLUMN checksum; PRAGMA user_version = 1")
    nvim = editor()
    nvim.command("LoomSessions fox")

    nvim.see("red fox")
    assert nvim.messages() == ""


def test_an_index_that_another_editor_has_rebuilt_is_not_rebuilt_again(home):
    ClaudeSession(home.path, home.path).prompt("Go")
    refresh(home)
    index = History(Paths(home.env)).index
    with pytest.raises(DamagedIndexError) as damage, index.explained():
        raise sqlite3.DatabaseError('fts5: corruption found reading blob 10 from table "words"')
    refresh(home, damaged=damage.value.inode)
    rebuilt = index.inode()
    with closing(index.connect()):  # Keeps the inode from being reused.
        refresh(home, damaged=damage.value.inode)
        assert index.inode() == rebuilt != damage.value.inode


def test_a_full_disk_gives_one_line_and_the_next_search_carries_on(home):
    sessions = [ClaudeSession(home.path, home.path).prompt(os.urandom(20_000).hex(" ", 4)) for _ in range(20)]
    for blocks in (0, 80, 1000):
        command = f"ulimit -f {blocks}; exec {sys.executable} -I {MAIN} sessions"
        result = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
        assert result.returncode == 1
        assert re.fullmatch("loom-nvim: cannot use the index: .*disk I/O error\n", result.stderr)
    assert len(found(home)) == len(sessions)


def test_an_indexer_that_waits_for_the_lock_ends_with_its_parent(home):
    command = f"{sys.executable} -I {MAIN} --index / $$ & echo $!; read line"
    with files.locked(History(Paths(home.env)).index.update_lock):
        with subprocess.Popen(["sh", "-c", command], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
            indexer = psutil.Process(int(parent.stdout.readline()))
            until(lambda: any(file.path.endswith(".lock") for file in indexer.open_files()))
        until(lambda: not indexer.is_running() or indexer.status() == psutil.STATUS_ZOMBIE)


def test_the_index_is_private(home):
    ClaudeSession(home.path, home.path).prompt("Go")
    found(home)
    assert {path.stat().st_mode & 0o777 for path in index_files(home)} == {0o600}


def test_a_cache_that_cannot_be_written_gives_one_line(home):
    (home.path / ".cache").write_text("")
    result = home.loom("sessions")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot use the index: Not a directory" in result.stderr


def test_eight_at_once_index_each_file_once(home):
    sessions = large_history(home)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: set(found(home, "finished")), range(8)))
    assert answers == [{session.id for session in sessions}] * 8
    assert query(home, "SELECT seq FROM sqlite_sequence") == len(sessions)
    assert query(home, "SELECT count(*) FROM passages") == 3 * len(sessions)


def test_an_interrupted_build_carries_on(home):
    sessions = large_history(home, count=2, megabytes=60)
    indexer = subprocess.Popen(
        [sys.executable, "-I", MAIN, "sessions"], env=home.env, stdout=subprocess.DEVNULL
    )
    until(lambda: os.path.isdir(home.path / ".cache/loom-nvim") and index_path(home))
    until(lambda: query(home, "SELECT count(*) FROM files"))
    indexer.kill()
    indexer.wait()
    for number, session in enumerate(sessions):
        assert found(home, f"job{number}x finished") == [session.id]
    assert query(home, "SELECT count(*) FROM passages") == 4 * len(sessions)


def test_the_picker_hands_a_large_build_to_a_process_of_its_own(home, editor):
    sessions = large_history(home)
    nvim = editor()
    nvim.command("LoomSessions job0x")
    nvim.see(sessions[0].id[:8])
    nvim.until(lambda: query(home, "SELECT count(*) FROM files") == len(sessions))
    nvim.see_no("indexing")


def test_eight_editors_share_a_build_without_a_complaint(home, editor):
    sessions = large_history(home)
    editors = [editor() for _ in range(8)]
    for nvim in editors:
        nvim.lua("require('loom').search({}, function(result) Result = result end)")
    for nvim in editors:
        until(partial(nvim.lua, "return Result and Result.complete"), 60)
        assert (nvim.lua("return #Result.items"), nvim.messages()) == (len(sessions), "")
    assert query(home, "SELECT seq FROM sqlite_sequence") == len(sessions)
