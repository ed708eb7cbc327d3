"""One package for each agent. Only these know a file format or a command line.

A package has a `layout` module, which knows where the files are, and an `adapter` module, which knows
what they mean. They load apart because a search of an up-to-date index needs only the first, and importing
msgspec would be a third of its time.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from loom.agents.layout import Layout
from loom.paths import Paths

if TYPE_CHECKING:
    from loom.agents.adapter import Agent

NAMES = ("claude", "codex", "gemini", "lmstudio")


def layouts(paths: Paths) -> list[Layout]:
    return [import_module(f"loom.agents.{name}.layout").LAYOUT.of(paths) for name in NAMES]


def adapter_for(layout: Layout) -> Agent[Any]:
    agent: Agent[Any] = import_module(f"loom.agents.{layout.name}.adapter").ADAPTER(layout)
    return agent


def adapters(paths: Paths) -> dict[str, Agent[Any]]:
    return {layout.name: adapter_for(layout) for layout in layouts(paths)}
