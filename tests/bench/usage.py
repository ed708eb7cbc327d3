"""The memory and the processor time of other processes, on Linux."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

_SAMPLE_SECONDS = 0.002


def memory_below(pid: int) -> int:
    """The PSS of all of a process's descendants. A page that several of them share counts once.

    This process takes its share of Python's own code too, which lowers loom's figure by a few MB.
    """
    total = 0
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total


def peak_memory_below(pid: int, work: Callable[[], object]) -> int:
    """The most that `memory_below` finds while `work` runs. Sampling slows it, so never time it as well."""
    samples: list[int] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            samples.append(memory_below(pid))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        work()
    finally:
        done.set()
        sampler.join()
    return max(samples)


def peak_memory_started_by(work: Callable[[], object]) -> int:
    before = memory_below(os.getpid())  # Some Pythons keep a helper of the corpus's process pool running.
    return peak_memory_below(os.getpid(), work) - before


def cpu_seconds(pid: int) -> float:
    """Of all its threads, from the clock that `clock_getcpuclockid` names. /proc counts in steps of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2)
