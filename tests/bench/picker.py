"""`:LoomSessions` in a real Neovim: opening it, typing in it, and its preview."""

import re
from collections.abc import Iterator
from statistics import median

from . import timing, tools
from .corpus import Corpus
from .report import Row, size
from .scratch import home_with, largest_transcript
from .search import QUICK_RUNS, SLOW_RUNS, target
from .stopwatch import PROBE, Frame, TimedEditor
from .usage import peak_memory_below

KEY_SECONDS = 0.08  # A fast typist's pause, in which the cores go idle as they would for a user.
_SOME_ROWS = re.compile(r"[1-9]\d* rows for <")


def measure(corpus: Corpus) -> Iterator[Row]:
    with home_with(corpus) as home:
        loom, peer = tools.loom(home, corpus), tools.fast_resume(home, corpus)
        yield from _first_opening(loom, peer)
        with TimedEditor(home, corpus.project, PROBE) as editor:
            open_picker(editor)
            editor.settle()
            yield from _reopening(editor, peer)
            yield from _typing(editor, peer)
            yield from _previews(editor, corpus)


def open_picker(editor: TimedEditor, query: str = "") -> Frame:
    """Open it on every project, and wait for the rows of an index that is up to date."""
    editor.keys("<Esc>")
    editor.lua("Unmark()")
    editor.pause(KEY_SECONDS)
    editor.start_command(f"LoomSessions! {query}")
    return editor.frame(f"rows for <{query}> complete")


def type_query(editor: TimedEditor, query: str) -> list[Frame]:
    """Type into an empty filter line. Each key's frame is the first with the rows for the text so far."""
    frames = []
    for length, key in enumerate(query, 1):
        editor.pause(KEY_SECONDS)
        editor.start(key)
        frames.append(editor.frame(f"rows for <{query[:length]}> complete"))
    return frames


def _first_opening(loom: tools.Tool, peer: tools.Tool) -> Iterator[Row]:
    corpus, first_rows = loom.corpus, []

    def fresh_editor() -> TimedEditor:
        loom.drop_index()
        return TimedEditor(loom.home, corpus.project, PROBE)

    def peak(needle: int) -> int:
        with fresh_editor() as editor:
            return peak_memory_below(editor.pid, lambda: _find(editor, corpus, needle))

    def complete(_: int) -> float:
        with fresh_editor() as editor:
            editor.start_command("LoomSessions")
            first_rows.append(editor.frame(_SOME_ROWS).seconds)
            return editor.frame("rows for <> complete").seconds

    half = target(corpus, 0.5)
    ours, theirs = timing.alternate(3, peak, peer.peak_without_index)
    yield Row("Peak memory while indexing, host and indexer", ours, "MB", peer=theirs, ratio_limit=half)
    ours, theirs = timing.alternate(SLOW_RUNS, complete, peer.find_without_index)
    yield Row("First rows, with no index and no host", median(first_rows), "ms", target(corpus, 200))
    yield Row("From no index to the complete list", ours, "s", peer=theirs, ratio_limit=half)


def _reopening(editor: TimedEditor, peer: tools.Tool) -> Iterator[Row]:
    ours, theirs = timing.alternate(QUICK_RUNS, lambda needle: _find(editor, peer.corpus, needle), peer.find)
    yield Row(
        "Opening again, refresh included", ours, "ms", peer=theirs, ratio_limit=target(peer.corpus, 0.5)
    )


def _typing(editor: TimedEditor, peer: tools.Tool) -> Iterator[Row]:
    corpus = peer.corpus
    rare, misspelt = corpus.needles[0][0], _misspell(corpus.needles[1][0])
    kinds = {
        "one letter": list("aeimstx"),
        "common words": ["the", "function", "error"],
        "rare words": ["deadlock", rare],
        "several words": ["socket timeout error"],
        "a phrase": ['"if the file"'],
        "a snake_case name": ["add_argument"],
        "typos": ["directroy", misspelt],
    }
    must_list = {rare: corpus.needles[0][1][:8], misspelt: corpus.needles[1][1][:8]}
    ours: dict[str, list[float]] = {kind: [] for kind in kinds}
    theirs = []
    for kind, queries in kinds.items():
        for query in queries:
            open_picker(editor)
            frames = type_query(editor, query)
            _check(frames[-1], must_list.get(query, ""))
            ours[kind] += [frame.seconds for frame in frames]
            theirs.append(peer.find(len(theirs), "--no-refresh"))

    keys = [seconds for figures in ours.values() for seconds in figures]
    what = f"Keystroke to painted rows ({len(keys)} keys)"
    yield Row(f"{what}, p50", median(keys), "ms", target(corpus, 5), peer=median(theirs))
    yield Row(f"{what}, p95", timing.percentile(keys, 95), "ms", target(corpus, 10, at_20_000=30))
    for kind, figures in ours.items():
        yield Row(f"Slowest keystroke, {kind}", max(figures), "ms")


def _previews(editor: TimedEditor, corpus: Corpus) -> Iterator[Row]:
    def step_down() -> float:
        editor.pause(KEY_SECONDS)
        editor.lua("Unmark()")
        editor.start("<C-n>")
        return editor.frame("previewed").seconds

    def walk(query: str) -> list[float]:
        rows = re.search(r"(\d+) rows for <", open_picker(editor, query).text)
        editor.frame("previewed")
        editor.keys("<C-p>")  # To `+ New`, which has no preview.
        return [step_down() for _ in range(int(rows[1]))]

    largest = largest_transcript(corpus)
    ends = walk("")
    matches = [seconds for query in ("function", *dict(corpus.needles[:5])) for seconds in walk(query)]
    yield Row("Preview, p50", median(ends + matches), "ms")
    yield Row("Slowest preview at the end", max(ends), "ms", 30)
    yield Row("Slowest preview at a match", max(matches), "ms", 30)
    slowest = max(walk(largest.stem) + walk(f"{largest.stem} the"))
    yield Row(f"Slowest preview of the largest session, {size(largest.stat().st_size)}", slowest, "ms", 30)


def _find(editor: TimedEditor, corpus: Corpus, needle: int) -> float:
    word, id = corpus.needles[needle]
    frame = open_picker(editor, word)
    _check(frame, id[:8])
    return frame.seconds


def _check(frame: Frame, id: str) -> None:
    assert id in frame.text, f"The picker does not list {id}:\n{frame.text}"


def _misspell(word: str) -> str:
    return word[:6] + word[7:]
