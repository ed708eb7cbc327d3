"""Indexing and searching from a shell, beside fast-resume."""

import sys
from collections.abc import Iterator

from . import timing, tools
from .corpus import Corpus
from .report import Row
from .scratch import home_with

SLOW_RUNS = 5
QUICK_RUNS = 31


def target(corpus: Corpus, limit: float, *, at_20_000: float | None = None) -> float | None:
    """Search has targets for a history of 2,000 sessions, and a few for one of 20,000."""
    return {2_000: limit, 20_000: at_20_000}.get(corpus.sessions)


def measure(corpus: Corpus) -> Iterator[Row]:
    with home_with(corpus) as home:
        loom, peer = tools.loom(home, corpus), tools.fast_resume(home, corpus)
        half = target(corpus, 0.5)

        # These come first, so that they also warm both programs up for the timed runs.
        ours, theirs = timing.alternate(3, loom.peak_without_index, peer.peak_without_index)
        yield Row("Peak memory while indexing, all processes", ours, "MB", peer=theirs, ratio_limit=half)

        ours, theirs = timing.alternate(SLOW_RUNS, loom.find_without_index, peer.find_without_index)
        yield Row("From no index to a complete answer", ours, "s", peer=theirs, ratio_limit=half)

        ours, theirs, floor = timing.alternate(
            QUICK_RUNS, loom.find, peer.find, lambda _: timing.run(home, [sys.executable, "-c", "pass"])
        )
        yield Row("`loom-nvim sessions --all WORD`", ours, "ms", peer=theirs, ratio_limit=target(corpus, 1))
        yield Row("`python -c pass`, its floor", floor, "ms")

        ours, theirs = loom.index_bytes(), peer.index_bytes()
        yield Row("Index on disk", ours, "MB", peer=theirs)
        share, limit = ours / corpus.bytes, target(corpus, 5)
        yield Row("Index, as a share of the transcripts", share, "%", limit, peer=theirs / corpus.bytes)


def measure_growth(small: Corpus, tenfold: Corpus) -> Iterator[Row]:
    with home_with(small) as small_home, home_with(tenfold) as tenfold_home:
        contenders = [
            tool(home, corpus).find_without_index
            for corpus, home in ((small, small_home), (tenfold, tenfold_home))
            for tool in (tools.loom, tools.fast_resume)
        ]
        ours, theirs, ours_tenfold, theirs_tenfold = timing.alternate(SLOW_RUNS, *contenders)
    yield Row(f"Indexing {small.sessions:,} sessions", ours, "s", peer=theirs)
    yield Row(f"Indexing {tenfold.sessions:,} sessions", ours_tenfold, "s", peer=theirs_tenfold)
    growth, limit = ours_tenfold / ours, target(small, 11)
    yield Row("Time for ten times the sessions", growth, "×", limit, peer=theirs_tenfold / theirs)
