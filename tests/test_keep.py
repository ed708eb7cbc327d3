import json
import os
import resource
import shutil
import time
from pathlib import Path

import pytest

from loom import agents
from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.errors import LoomError
from loom.launch.keep import Keeper
from loom.paths import Paths
from tests.support.stand_in import choose, conversation, fingerprint

DAY = 86400


class Kept:
    """A Claude session with tasks, kept without an editor."""

    def __init__(self, home, shop):
        self.session = conversation(home, shop).plan(("Write tests", "pending"), ("Ship", "pending"))
        self.tasks = home.path / ".claude/tasks" / self.session.id
        self.folder = kept_folder(home, "claude", self.session.id)
        self._keeper, self._agent = Keeper(Paths(home.env)), agents.adapters(Paths(home.env))["claude"]
        self._keeper.keep(self._agent, self.session.id, [str(self.session.path)])

    def follow(self, *paths):
        self._keeper.follow(self._agent, map(str, paths or [self.session.path]), everything=False)

    def restore(self, *, pruned):
        self._keeper.restore(self._agent, self.session.id, pruned=pruned)

    def transcripts(self):
        return [path.read_bytes() for path in sorted(self.folder.rglob("*.jsonl*"))]


@pytest.fixture
def kept(home, shop):
    return Kept(home, shop)


def kept_folder(home, agent, id):
    return Path(Paths(home.env).kept, agent, id)


def copy_has(home, agent, session, text):
    return any(text in path.read_text() for path in kept_folder(home, agent, session.id).rglob("*.jsonl"))


def picker(editor, shop, query="", **options):
    nvim = editor(shop, **options)
    nvim.command(f"LoomSessions {query}")
    nvim.see("They are in.")
    return nvim


@pytest.mark.parametrize(
    ("agent", "settings", "age", "warns"),
    [
        ("claude", {}, 22, False),
        ("claude", {}, 24, True),
        ("claude", {"cleanupPeriodDays": 10}, 4, True),
        ("claude", {"cleanupPeriodDays": 365}, 29, False),
        ("gemini", {}, 24, True),
        ("gemini", {"general": {"sessionRetention": {"maxAge": "2w"}}}, 8, True),
        ("gemini", {"general": {"sessionRetention": {"enabled": False}}}, 29, False),
        ("codex", {}, 400, False),
    ],
)
def test_a_session_is_expiring_in_the_last_week_that_its_agent_allows(
    home, shop, agent, settings, age, warns
):
    conversation(home, shop, agent, clock=Clock(time.time() - age * DAY))
    (home.path / f".{agent}/settings.json").write_text(json.dumps(settings))

    assert len(home.json("sessions", "is:expiring", cwd=shop)) == warns


def test_keeping_ends_the_warning_and_un_keeping_leaves_the_original(home, editor, shop):
    session = conversation(home, shop, clock=Clock(time.time() - 26.5 * DAY))
    before = fingerprint(home.path / ".claude"), session.path.stat().st_mtime
    nvim = picker(editor, shop)
    nvim.see("expires in")
    assert not Path(Paths(home.env).kept).exists()

    nvim.keys("<C-s>")
    nvim.see(f"keeping a copy of {session.id[:8]}")
    nvim.see_no("expires in")
    [(mode, _)] = fingerprint(kept_folder(home, "claude", session.id)).values()
    assert (mode & 0o777, os.stat(Paths(home.env).kept).st_mode & 0o777) == (0o600, 0o700)

    nvim.keys("<C-s>")
    nvim.see("expires in")
    assert not kept_folder(home, "claude", session.id).exists()
    assert (fingerprint(home.path / ".claude"), session.path.stat().st_mtime) == before


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_kept_session_is_followed_found_and_resumed_after_it_is_pruned(home, editor, cli, shop, agent):
    session = conversation(home, shop, agent)
    nvim = picker(editor, shop)
    nvim.keys("<C-s>")
    nvim.see("keeping a copy")
    session.prompt("And vouchers").plan(("Write tests", "pending")).answer("Vouchers too.")
    nvim.keys("<Esc>")
    nvim.command("LoomTasks")
    nvim.until(lambda: copy_has(home, agent, session, "Vouchers too."))
    nvim.keys("q")
    pruned = [session.path, *home.path.glob(".claude/tasks/*/*.json")]
    before = [path.read_bytes() for path in pruned]
    for folder in {path.parent for path in pruned}:
        shutil.rmtree(folder)
    nvim.command("LoomSessions vouchers is:kept")
    nvim.see("Vouchers too.")
    nvim.keys("<CR>")

    assert session.id in cli.next(nvim).args
    assert [path.read_bytes() for path in pruned] == before
    assert len(home.json("sessions", cwd=shop)) == 1


def test_un_keeping_the_last_copy_asks_first(editor, shop, kept):
    kept.session.path.unlink()
    nvim = picker(editor, shop)
    nvim.keys("<C-s>")
    nvim.see("This is the conversation's last copy")
    choose(nvim, "Cancel")
    nvim.see_no("Type number")
    assert kept.folder.exists()

    nvim.keys("<C-s>")
    choose(nvim, "Delete it for good")
    nvim.see("No sessions found")
    assert not kept.folder.exists()


def test_keep_all_keeps_old_and_new_sessions_past_an_unreadable_folder(home, editor, shop):
    old = conversation(home, shop, "gemini", clock=Clock(time.time() - 20 * DAY))
    nvim = picker(editor, shop, config={"keep": "all"})
    nvim.until(lambda: copy_has(home, "gemini", old, "They are in."))
    new = conversation(home, shop)
    (loop := new.path.parent.with_name("loop")).symlink_to(loop)
    nvim.keys("<C-s>")

    nvim.see('keep = "all" keeps every session')
    nvim.until(lambda: copy_has(home, "claude", new, "They are in."))


def test_an_emptied_transcript_replaces_neither_the_copy_nor_the_conversation(editor, cli, shop, kept):
    before = kept.transcripts()
    kept.session.path.write_bytes(b"")
    kept.follow()
    nvim = editor(shop)
    nvim.command(f"LoomResume {kept.session.id}")

    nvim.see("an emptied transcript is in the kept copy's way; move ")
    assert (kept.transcripts(), kept.session.path.read_bytes(), cli.runs()) == (before, b"", [])


def test_the_earlier_copy_of_a_rewritten_transcript_is_set_aside(home, shop, kept):
    [before] = kept.transcripts()
    kept.session.path.unlink()
    ClaudeSession(home.path, shop, id=kept.session.id).prompt("Begun anew")
    kept.follow()

    assert kept.transcripts() == [kept.session.path.read_bytes(), before]


def test_un_keeping_asks_first_if_only_the_copy_has_the_earlier_conversation(home, editor, shop, kept):
    kept.session.path.unlink()
    ClaudeSession(home.path, shop, id=kept.session.id).prompt("Begun anew").answer("They are in.")
    kept.follow()
    nvim = picker(editor, shop)
    nvim.keys("<C-s>")

    nvim.see("only the copy has it as it was")
    choose(nvim, "Cancel")
    assert len(kept.transcripts()) == 2


def test_the_copy_moves_with_its_transcript_and_loses_a_deleted_task(home, kept):
    old = kept.session.plan(("Write tests", "pending")).path
    new = old.parent.rename(old.parent.with_name("elsewhere")) / old.name
    kept.follow(old, new)

    assert {name: data for name, (_, data) in fingerprint(kept.folder).items()} == {
        name: data for name, (_, data) in fingerprint(home.path / ".claude").items() if ".lock" not in name
    }


def test_a_swept_list_is_put_back_but_not_a_task_that_was_deleted(kept):
    (kept.tasks / "2.json").unlink()
    kept.restore(pruned=False)
    assert not (kept.tasks / "2.json").exists()

    shutil.rmtree(kept.tasks)
    kept.session.prompt("Go on")
    kept.follow()
    kept.restore(pruned=False)
    assert (kept.tasks / "1.json").exists()


def test_what_is_put_back_is_too_fresh_for_the_next_sweep(kept):
    os.utime(kept.session.path, (0, 0))
    kept.follow()
    kept.session.path.unlink()
    kept.restore(pruned=True)

    assert kept.session.path.stat().st_mtime > time.time() - DAY


def test_a_full_disk_leaves_the_copy_usable_and_it_catches_up_later(kept):
    [before] = kept.transcripts()
    kept.session.prompt("Go on").answer("x" * 100_000)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 1000, limits[1]))
    try:
        with pytest.raises(LoomError, match="File too large: a kept copy is behind"):
            kept.follow()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert kept.transcripts()[0].startswith(before)

    kept.follow()
    assert kept.transcripts() == [kept.session.path.read_bytes()]
