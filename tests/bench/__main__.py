"""Measures loom against its targets and against fast-resume, on Linux, and prints Markdown tables."""

import argparse
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tests.support.home import CHECKOUT

from . import blocking, corpus, follow, fork, idle, live, picker, report, search, startup
from .corpus import Corpus
from .report import Row

Table = tuple[str, Iterator[Row]]
Benchmark = Callable[[Corpus], Iterator[Row]]

# These run on a history of any size.
BENCHMARKS: dict[str, Benchmark] = {
    "search": search.measure,
    "picker": picker.measure,
    "live": live.measure,
    "idle": idle.measure,
    "blocking": blocking.measure,
}
SMALL_SCALE = 0.1  # Keeps 20,000 sessions within the page cache.


class Sections:
    """Each section yields its tables, and writes the corpora that they need when it gets to them."""

    def __init__(self, folder: Path, seed: int, counts: list[int], scale: float | None) -> None:
        self._folder = folder
        self._seed = seed
        self._counts = counts
        self._scale = scale

    def by_name(self) -> dict[str, Callable[[], Iterator[Table]]]:
        return {
            "startup": self._startup,
            **{name: partial(self._sized, name) for name in BENCHMARKS},
            "growth": self._growth,
            "follow": self._follow,
            "fork": self._fork,
            "huge": lambda: self._extreme("one huge file", self._one_session(2e9)),
            "tiny": lambda: self._extreme("tiny files", self._corpus(corpus.many_tiny, self._scaled(1e5))),
            "lines": lambda: self._extreme("7 MB lines", self._corpus(corpus.long_lines, self._scaled(50e6))),
        }

    def _startup(self) -> Iterator[Table]:
        yield "startup", startup.measure(self._folder)

    def _sized(self, name: str) -> Iterator[Table]:
        for count in self._counts:
            history = self._history(count, self._scale or (1 if count <= 2_000 else SMALL_SCALE))
            yield f"{name}: {_describe(history)}", BENCHMARKS[name](history)

    def _growth(self) -> Iterator[Table]:
        count = self._counts[len(self._counts) // 2]
        small, tenfold = (self._history(each, self._scale or SMALL_SCALE) for each in (count, 10 * count))
        yield (
            f"growth: from {_describe(small)} to {_describe(tenfold)}",
            search.measure_growth(small, tenfold),
        )

    def _follow(self) -> Iterator[Table]:
        huge = self._one_session(2e9)
        yield f"follow: {_describe(huge)}", follow.measure(huge)

    def _fork(self) -> Iterator[Table]:
        yield "fork", fork.measure(self._one_session(50e6), self._one_session(2e9))

    def _extreme(self, title: str, history: Corpus) -> Iterator[Table]:
        for name in ("search", "picker", "blocking"):
            yield f"{name}, {title}: {_describe(history)}", BENCHMARKS[name](history)

    def _history(self, count: int, scale: float) -> Corpus:
        home = self._folder / f"history-{count}-scale-{scale:g}-seed-{self._seed}"
        return corpus.generate(home, count, self._seed, scale)

    def _one_session(self, size: float) -> Corpus:
        return self._corpus(corpus.one_huge, self._scaled(size))

    def _corpus(self, write: Callable[[Path, int, int], Corpus], amount: int) -> Corpus:
        return write(self._folder / f"{write.__name__}-{amount}-seed-{self._seed}", self._seed, amount)

    def _scaled(self, amount: float) -> int:
        return round(amount * (self._scale or 1))


def _describe(history: Corpus) -> str:
    return f"{history.sessions:,} session{'s' * (history.sessions > 1)}, {report.size(history.bytes)}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help="startup, search, picker, live, idle, blocking, growth, follow, fork,"
        " and the extremes huge, tiny and lines (default: all)",
    )
    parser.add_argument(
        "--sessions", type=int, metavar="N", help="default: 2,000; with no section also 20 and 20,000"
    )
    parser.add_argument(
        "--scale",
        type=float,
        metavar="X",
        help="shrinks every corpus (default: 1, but 0.1 for growth and for over 2,000 sessions)",
    )
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument(
        "--corpora", type=Path, default=CHECKOUT / ".tools" / "corpora", metavar="DIR", help="kept and reused"
    )
    options = parser.parse_args()

    folder = options.corpora.resolve()
    counts = [options.sessions or 2_000] if options.sessions or options.sections else [20, 2_000, 20_000]
    sections = Sections(folder, options.seed, counts, options.scale).by_name()
    if unknown := set(options.sections) - sections.keys():
        parser.error(f"no such section: {', '.join(unknown)}")

    folder.mkdir(parents=True, exist_ok=True)
    report.print_machine(folder)
    print(f"- Seed {options.seed}; files in the page cache; memory is PSS unless it says RSS")
    failed = [
        title
        for name in options.sections or sections
        for title, rows in sections[name]()
        if not _measure(title, rows)
    ]
    if failed:
        print(f"\nFailed: {'; '.join(failed)}", file=sys.stderr)
    return bool(failed)


def _measure(title: str, rows: Iterator[Row]) -> bool:
    """A wrong answer ends its table, and leaves the others to run."""
    started = time.perf_counter()
    try:
        report.print_table(title, rows)
    except Exception:
        print("| **Failed**: see the traceback | | | | | |", flush=True)
        traceback.print_exc()
        return False
    print(f"({time.perf_counter() - started:.0f} s)", file=sys.stderr)
    return True


if __name__ == "__main__":
    sys.exit(main())
