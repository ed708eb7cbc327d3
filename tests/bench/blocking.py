"""The longest time for which each feature keeps the editor from taking a key, drawing included."""

from collections.abc import Iterator
from pathlib import Path

from .corpus import Corpus
from .crew import crew
from .picker import KEY_SECONDS, open_picker, type_query
from .report import Row, size
from .scratch import STAND_IN, STAND_IN_RESUMED, home_with, largest_transcript
from .stopwatch import PATIENCE, PROBE, TimedEditor

_HEARTBEAT = Path(__file__).with_name("heartbeat.lua").read_text()


def measure(corpus: Corpus) -> Iterator[Row]:
    largest = largest_transcript(corpus)
    with (
        home_with(corpus) as home,
        crew(home, 20, tasks=20) as agents,
        TimedEditor(home, home.repo(), PROBE) as editor,
    ):

        def gap(what: str, limit: float | None = 16) -> Row:
            editor.pause(0.3)  # For what follows the first frame.
            return Row(what, editor.lua("return LongestGap()"), "ms", limit)

        def close_buffer() -> None:
            editor.command("bwipeout!")
            gap("Neovim's own work, which is left out")

        editor.lua(_HEARTBEAT)
        editor.pause(1)
        yield gap("Nothing: the floor of this method", None)

        editor.command("LoomTasks")
        editor.see("20 working", PATIENCE)
        yield gap("First use: the board, with 20 agents of 20 tasks")

        for agent in agents:
            agent.call("make test")
            editor.keys("j<CR>")
            editor.pause(KEY_SECONDS)
        yield gap("That board changing, and expanding its tasks")

        open_picker(editor)
        yield gap("Opening the picker, and building the index")

        type_query(editor, "the socket error")
        yield gap("Typing a query")

        open_picker(editor, "function")
        for _ in range(40):
            editor.keys("<C-n>")
            editor.pause(KEY_SECONDS / 2)
        yield gap("Previews, and more rows")

        open_picker(editor, largest.stem)
        editor.keys("<C-o>")
        editor.until(lambda: editor.lua("return vim.bo.filetype == 'markdown'"), PATIENCE)
        yield gap(f"Opening the largest conversation, {size(largest.stat().st_size)}")

        close_buffer()
        editor.command(f"LoomResume {largest.stem}")
        editor.see(STAND_IN_RESUMED, PATIENCE)
        yield gap("Resuming it")

        close_buffer()  # Back in the scratch repository: the corpus's own must stay as they are.
        editor.command("LoomWorktree bench")
        editor.see(STAND_IN, PATIENCE)
        yield gap("A new session in a new worktree")
