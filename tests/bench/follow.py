"""Following one running session whose transcript is very large."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from .corpus import Corpus
from .crew import crew
from .report import Row
from .scratch import copy_session, scratch_home
from .stopwatch import STATUSLINE, TimedEditor
from .usage import memory_below, peak_memory_below

_OVERHEAD_KB = 16  # For the registry, /proc, and checking that the file was not replaced.


def measure(corpus: Corpus) -> Iterator[Row]:
    with scratch_home(corpus.home.parent) as home, ExitStack() as running:
        with crew(home, 1), TimedEditor(home, init=STATUSLINE) as editor:
            editor.see("[● 1]")
            editor.settle()
            without = memory_below(editor.pid)

        session = copy_session(corpus, home)
        running.callback(session.start().exit)
        session.prompt("Go on").call("make test")
        block = re.compile(rf"{session.model} · {session.id[:8]} +working")

        def first_block() -> float:
            with TimedEditor(home) as editor:
                editor.start_command("LoomTasks")
                return editor.frame(block).seconds

        yield Row("Its block and state, with no host", median(first_block() for _ in range(5)), "ms", 1000)

        with TimedEditor(home, init=STATUSLINE) as editor:
            peak = peak_memory_below(editor.pid, editor.settle)
            editor.see("[● 1]")
            yield Row("Memory that reading it adds, at the peak", peak - without, "MB", 30)

            # A frame of the statusline marks the end of a tick, so one tick lies between two.
            editor.start(session.wait)
            editor.frame("[! 1]")
            read, written = editor.host.io_counters().read_chars, session.size
            editor.start(lambda: session.result("Passed").answer("Done").prompt("Again"))
            editor.frame("[● 1]")
            read, written = editor.host.io_counters().read_chars - read, session.size - written
            what = f"Read in one tick, beyond the {written / 1e3:.1f} KB appended"
            yield Row(what, read - written, "KB", _OVERHEAD_KB)
