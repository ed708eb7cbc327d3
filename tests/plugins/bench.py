"""Times each picker: `PLUGINS=dir python -m tests.plugins.bench CORPUS_HOME`. The corpus is only read."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tests.bench import timing
from tests.bench.picker import KEY_SECONDS
from tests.bench.report import Row, print_table
from tests.bench.scratch import scratch_home
from tests.bench.stopwatch import TimedEditor
from tests.plugins.hosts import LEAVE_FZF, PICKERS, Picker, install_fzf
from tests.support.home import Home
from tests.support.sessions import found

OPENINGS = 15
QUERIES = (
    "socket timeout error",
    "deadlock thread",
    "add_argument",
    "unicode codec",
    "zip archive",
    "weak ref",
)
TARGET_MS = 50


def first_rows(home: Home) -> dict[str, list[str]]:
    """The short ids that lead the list, for each query at each of its keys."""
    typed = {query[:length] for query in QUERIES for length in range(len(query) + 1)}
    return {text: [id[:8] for id in found(home, text, "--limit", "5")] for text in typed}


def measure(home: Home, picker: Picker, leading: dict[str, list[str]]) -> Iterator[Row]:
    def reopen() -> float:
        if "Sessions" in editor.text():
            editor.keys(picker.close)
            editor.see_no("Sessions")
        editor.pause(KEY_SECONDS)
        editor.start_command(picker.command("all = true"))
        seconds = editor.frame(leading[""][0]).seconds
        editor.settle()
        return seconds

    def type_query(query: str) -> Iterator[float]:
        """Only a key that brings a new row to the top has a frame to wait for."""
        reopen()
        for length, key in enumerate(query, 1):
            editor.pause(KEY_SECONDS)
            new = [id for id in leading[query[:length]] if id not in editor.text()]
            editor.start(key)
            if new:
                yield editor.frame(new[0]).seconds

    with TimedEditor(home, init=picker.init) as editor:
        reopen()  # Starts the host, and loads the plugin.
        openings = [reopen() for _ in range(OPENINGS)]
        keys = [seconds for query in QUERIES for seconds in type_query(query)]
        editor.lua(LEAVE_FZF)
    yield Row(f"{picker.name}: opening to rows, p50", median(openings), "ms", TARGET_MS)
    yield Row(f"{picker.name}: keystroke to rows ({len(keys)} keys), p50", median(keys), "ms", TARGET_MS)
    yield Row(f"{picker.name}: keystroke to rows, p95", timing.percentile(keys, 95), "ms", TARGET_MS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a home that tests.bench generated")
    corpus = parser.parse_args().corpus.resolve(strict=True)
    with scratch_home(Path(tempfile.gettempdir())) as home:
        for agent in (".claude", ".codex", ".gemini"):
            (home.path / agent).symlink_to(corpus / agent)
        install_fzf(home)
        title = f"Pickers, {len(found(home, '', '--limit', '0')):,} sessions"
        leading = first_rows(home)
        print_table(title, (row for picker in PICKERS for row in measure(home, picker, leading)))


if __name__ == "__main__":
    main()
