"""What the host costs while four agents are open and nothing happens."""

from collections.abc import Iterator

from . import tools
from .corpus import Corpus
from .crew import crew
from .report import Row
from .scratch import home_with
from .stopwatch import PATIENCE, STATUSLINE, TimedEditor
from .usage import cpu_seconds

_TICK_SECONDS = 2  # As designed. A host that ticks more often is charged for it.


def measure(corpus: Corpus) -> Iterator[Row]:
    with home_with(corpus) as home, crew(home, 4, tasks=5), TimedEditor(home, init=STATUSLINE) as editor:
        editor.see("[● 4  ✓ 0/20]", PATIENCE)
        editor.settle()
        limit = {2_000: 3, 20_000: 10}.get(corpus.sessions)
        yield Row("CPU for each 2 s tick, over 24 s", _cpu_per_tick(editor, ticks=12), "ms", limit)
        yield Row("Host's RSS", editor.host.memory_info().rss, "MB", 45)

        editor.command("LoomTasks")
        editor.see("4 working")
        yield Row("CPU for each 2 s with the window open", _cpu_per_tick(editor, ticks=2), "ms")

        tools.loom(home, corpus).find(0)
        editor.command("LoomSessions! function")
        editor.see("all projects")
        editor.settle()
        editor.keys("<Esc>")
        editor.settle()
        yield Row("Host's RSS after both windows were used", editor.host.memory_info().rss, "MB", 45)


def _cpu_per_tick(editor: TimedEditor, ticks: int) -> float:
    before = cpu_seconds(editor.host.pid)
    editor.pause(ticks * _TICK_SECONDS)
    return (cpu_seconds(editor.host.pid) - before) / ticks
