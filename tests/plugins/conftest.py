import pytest

from tests.plugins.hosts import LEAVE_FZF


@pytest.fixture
def editor(editor):
    """The usual fixture, but each editor leaves fzf before it is asked to quit."""
    started = []

    def start(*args, **options):
        started.append(editor(*args, **options))
        return started[-1]

    yield start
    for nvim in started:
        nvim.lua(LEAVE_FZF)
