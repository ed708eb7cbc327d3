"""Measurements as Markdown tables, and the machine that they were taken on."""

import os
import platform
import re
import sqlite3
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from tests.support.home import CHECKOUT

from .scratch import scratch_home

# Each unit in seconds, in bytes or as a plain ratio.
UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "MB": 1e6, "KB": 1e3, "%": 1e-2, "×": 1}


@dataclass(frozen=True)
class Row:
    what: str
    loom: float
    """In seconds, in bytes or as a plain ratio."""
    unit: str
    """How it is shown."""
    limit: float | None = None
    """The target, in `unit`."""
    peer: float | None = None
    """fast-resume's figure."""
    ratio_limit: float | None = None
    """The target, as a share of `peer`."""


def print_table(title: str, rows: Iterable[Row]) -> None:
    """Each row appears as soon as it is measured."""
    print(f"\n## {title}\n\n| What | loom | fast-resume | Ratio | Target | |\n|---|--:|--:|--:|--:|---|")
    for row in rows:
        print(f"| {' | '.join(_cells(row))} |", flush=True)


def print_machine(folder: Path) -> None:
    with scratch_home(folder) as home:
        nvim = subprocess.check_output(["nvim", "--version"], env=home.env, text=True).split()[1]
        git = home.git(home.path, "--version").split()[-1]
        commit = home.git(CHECKOUT, "--no-optional-locks", "rev-parse", "--short", "HEAD")
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"- {model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores,"
        f" {psutil.virtual_memory().total / 1e9:.0f} GB, Linux {platform.release()},"
        f" load {os.getloadavg()[0]:.1f} at the start\n"
        f"- loom {commit}, fast-resume {version('fast-resume')}, Python {platform.python_version()},"
        f" SQLite {sqlite3.sqlite_version}, msgspec {version('msgspec')}, Neovim {nvim}, git {git}"
    )


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else _amount(count, "MB")


def _cells(row: Row) -> list[str]:
    peer = ratio = target = ""
    met = False
    if row.peer is not None:
        peer, ratio = _amount(row.peer, row.unit), f"{row.loom / row.peer:.2f}"
    if row.limit is not None:
        target, met = f"≤ {row.limit:g} {row.unit}", row.loom <= row.limit * UNITS[row.unit]
    elif row.ratio_limit is not None and row.peer is not None:
        target, met = f"ratio ≤ {row.ratio_limit:g}", row.loom <= row.ratio_limit * row.peer
    verdict = target and ("met" if met else "**missed**")
    return [row.what, _amount(row.loom, row.unit), peer, ratio, target, verdict]


def _amount(value: float, unit: str) -> str:
    shown = value / UNITS[unit]
    return f"{shown:,.{(abs(shown) < 10) + (abs(shown) < 100)}f} {unit}"
