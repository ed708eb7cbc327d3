"""Timing a process, and comparing two things fairly."""

import math
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from tests.support.home import Home


def run(home: Home, argv: Sequence[str | Path], *, expect: str = "", cwd: Path | None = None) -> float:
    """The seconds that a whole process takes. It must succeed, and print `expect`."""
    started = time.perf_counter()
    done = subprocess.run(
        argv, cwd=cwd or home.path, env=home.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    seconds = time.perf_counter() - started
    assert done.returncode == 0, f"{argv} exited with {done.returncode}:\n{done.stderr}"
    assert expect in done.stdout, f"{argv} did not print {expect}:\n{done.stdout}{done.stderr}"
    return seconds


def alternate(runs: int, *contenders: Callable[[int], float]) -> list[float]:
    """Each contender's median. They take turns, in an order that flips, and get the round's number."""
    results: list[list[float]] = [[] for _ in contenders]
    turns = list(zip(contenders, results, strict=True))
    for number in range(runs):
        for contender, figures in turns:
            figures.append(contender(number))
        turns.reverse()
    return [median(figures) for figures in results]


def percentile(figures: Sequence[float], rank: int) -> float:
    return sorted(figures)[math.ceil(len(figures) * rank / 100) - 1]
