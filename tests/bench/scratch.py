"""Scratch homes that hold a corpus, so that nothing a benchmark writes reaches the corpus itself."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from loom.demo.claude import ClaudeSession
from tests.support.home import Home

from .corpus import Corpus

STAND_IN = "stand-in got"
STAND_IN_RESUMED = f"{STAND_IN} --resume"


@contextmanager
def scratch_home(folder: Path) -> Iterator[Home]:
    """An empty home under `folder`, whose `claude` only prints its arguments."""
    with tempfile.TemporaryDirectory(dir=folder) as root:
        home = Home(Path(root))
        home.script("claude", f"printf '{STAND_IN} %s\\n' \"$@\"; exec cat")
        with mock.patch.dict(os.environ, home.env, clear=True):
            yield home


@contextmanager
def home_with(corpus: Corpus) -> Iterator[Home]:
    """A home with the corpus's sessions, all in the page cache. They must not be appended to."""
    with scratch_home(corpus.home.parent) as home:
        for agent in corpus.home.glob(".*"):
            shutil.copytree(agent, home.path / agent.name, copy_function=_share)
        os.sync()  # Or the writing would go on during the measurements.
        yield home


def copy_session(corpus: Corpus, home: Home) -> ClaudeSession:
    """Move a copy of a corpus's only session to a new repository, where it can be continued and forked."""
    source = largest_transcript(corpus)
    session = ClaudeSession(home.path, home.repo(), id=source.stem)
    session.path.parent.mkdir(parents=True, exist_ok=True)
    old, new = os.fsencode(corpus.project), os.fsencode(session.cwd)
    with source.open("rb") as lines, session.path.open("wb") as copy:
        copy.writelines(line.replace(old, new) for line in lines)
    os.sync()
    return session


def largest_transcript(corpus: Corpus) -> Path:
    """Of Claude Code's, whose files are named by the session's id."""
    return max(corpus.home.glob(".claude/projects/*/*.jsonl"), key=os.path.getsize)


def _share(source: str, target: str) -> None:
    """Link a transcript, and copy the small files that a new session would change."""
    if source.endswith(".jsonl") and not source.endswith("session_index.jsonl"):
        os.link(source, target)
        with open(target, "rb", buffering=0) as file:
            while file.read(1 << 20):
                pass
    else:
        shutil.copy2(source, target)
