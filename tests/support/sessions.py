"""Simulated sessions for tests, and reading them as the product does."""

import time

import pytest

from loom import agents
from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.demo.codex import CodexSession
from loom.demo.gemini import GeminiSession
from loom.paths import Paths

HOUR = 3600
DAY = 24 * HOUR

every_agent = pytest.mark.parametrize(
    "kind", [ClaudeSession, CodexSession, GeminiSession], ids=["claude", "codex", "gemini"]
)


def ago(seconds):
    return Clock(time.time() - seconds)


def adapters(home):
    return agents.adapters(Paths(home.env))


def read(agent, path):
    """A file's transcript, and what was said in it."""
    transcript = agent.blank(str(path))
    return transcript, [message for batch in agent.read(transcript) for message in batch]


def found(home, query="", *options, cwd=None):
    """The ids that `loom-nvim sessions` lists, from everywhere unless `cwd` is given."""
    scope = () if cwd else ("--all",)
    return [item["id"] for item in home.json("sessions", query, *scope, *options, cwd=cwd)]


def board(home, *options):
    return {item["id"]: item for item in home.json("tasks", *options)}


def steps(item):
    return [(task["subject"], task["status"]) for task in item["tasks"]]
