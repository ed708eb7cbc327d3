"""Forking, keeping and resuming a large Claude Code session, with a stand-in for `claude`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from loom.demo.claude import ClaudeSession
from loom.views.symbols import SYMBOLS
from tests.support.home import Home

from . import timing, tools
from .corpus import Corpus
from .picker import open_picker
from .report import Row, size
from .scratch import STAND_IN_RESUMED, copy_session, scratch_home
from .stopwatch import PROBE, TimedEditor
from .usage import memory_below, peak_memory_below

_RUNS = 3


def measure(large: Corpus, huge: Corpus) -> Iterator[Row]:
    def fork(indexed: bool) -> float:
        with _editing(large, indexed=indexed) as (home, session, editor):
            checkout = timing.run(home, ["git", "worktree", "add", "../by-git"], cwd=Path(session.cwd))
            return _fork(editor, session) - checkout

    indexed, unindexed = timing.alternate(_RUNS, lambda _: fork(True), lambda _: fork(False))
    what = f"`:LoomWorktree` of {size(large.bytes)}, beyond git's checkout"
    yield Row(what, indexed, "ms", 500)
    yield Row(f"{what}, with no index", unindexed, "ms", 500)

    with _editing(huge, indexed=True) as (_, session, editor):
        before = memory_below(editor.pid)
        peak = peak_memory_below(editor.pid, lambda: _fork(editor, session))
    yield Row(f"Memory that a fork of {size(huge.bytes)} adds, at the peak", peak - before, "MB", 30)

    keeping, resuming, restoring = map(median, zip(*(_keep(large) for _ in range(_RUNS)), strict=True))
    yield Row(f"Keeping {size(large.bytes)}, until the picker marks it", keeping, "ms")
    yield Row("Resuming it", resuming, "ms")
    yield Row("Resuming it from the kept copy, once it is pruned", restoring, "ms")


@contextmanager
def _editing(corpus: Corpus, *, indexed: bool) -> Iterator[tuple[Home, ClaudeSession, TimedEditor]]:
    """An editor in the session's repository, with its host running."""
    with scratch_home(corpus.home.parent) as home:
        session = copy_session(corpus, home)
        if indexed:
            tools.loom(home, corpus).find(0)
        with TimedEditor(home, Path(session.cwd), PROBE) as editor:
            editor.lua("require('loom').statusline()")
            editor.settle()
            yield home, session, editor


def _fork(editor: TimedEditor, session: ClaudeSession) -> float:
    editor.start_command("LoomWorktree bench")
    seconds = editor.frame(STAND_IN_RESUMED).seconds
    (copy,) = session.path.parents[1].glob("*-bench/*.jsonl")
    assert copy.stat().st_size > 0.9 * session.path.stat().st_size, "The fork lacks the conversation"
    return seconds


def _keep(corpus: Corpus) -> tuple[float, float, float]:
    with _editing(corpus, indexed=True) as (_, session, editor):

        def resume() -> float:
            editor.start_command(f"LoomResume {session.id}")
            seconds = editor.frame(STAND_IN_RESUMED).seconds
            editor.command("bwipeout!")
            editor.settle()
            return seconds

        open_picker(editor)
        editor.start("<C-s>")
        keeping = editor.frame(SYMBOLS["unicode"]["kept"]).seconds
        editor.keys("<Esc>")
        editor.settle()
        resuming = resume()
        session.path.unlink()
        return keeping, resuming, resume()
