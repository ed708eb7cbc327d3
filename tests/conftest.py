import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

from tests.support.editor import Editor
from tests.support.home import Home
from tests.support.stand_in import StandIns


@pytest.fixture(autouse=True)
def home(tmp_path: Path) -> Iterator[Home]:
    """Keep every test, and whatever it starts, away from the developer's own agents and settings."""
    home = Home(tmp_path)
    with (
        mock.patch.dict(os.environ, home.env, clear=True),
        mock.patch.object(tempfile, "tempdir", str(home.tmp)),
    ):
        yield home


@pytest.fixture
def editor(home: Home) -> Iterator[Callable[..., Editor]]:
    """Start editors, with `Editor`'s arguments. A prompt or a traceback left in one fails the test."""
    with contextlib.ExitStack() as editors:

        def start(*args: Any, **options: Any) -> Editor:
            return editors.enter_context(contextlib.closing(Editor(home, *args, **options)))

        yield start


@pytest.fixture
def cli(home: Home) -> StandIns:
    return StandIns(home)


@pytest.fixture
def shop(home: Home) -> Path:
    return home.repo()
