import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.agents import install, network
from tests.agents.api import FakeApi
from tests.agents.clis import Claude, Cli, Codex, Gemini
from tests.agents.user import User
from tests.support.editor import Editor
from tests.support.home import Home

# Found on import, before `home` replaces PATH.
_RUNTIMES = {name: shutil.which(name) for name in ("bash", "node")}


@pytest.fixture(autouse=True)
def _no_network() -> None:
    if not network.is_isolated():
        pytest.fail("Real agents must not have a network; run `make test-agents`", pytrace=False)


@pytest.fixture
def api() -> Iterator[FakeApi]:
    with FakeApi() as api:
        threading.Thread(target=api.serve_forever, daemon=True).start()
        yield api
        api.shutdown()
    assert not api.errors


@pytest.fixture
def repo(home: Home) -> Path:
    return home.repo()


@pytest.fixture(params=[Claude, Codex, Gemini], ids=lambda kind: kind.name)
def cli(request: pytest.FixtureRequest, home: Home, api: FakeApi, repo: Path) -> Cli:
    """Each CLI in turn, or those that `only` names, on the PATH of editors started after this."""
    cli = request.param(home.path, api.url)
    cli.prepare(repo)
    for name, program in {**_RUNTIMES, cli.name: install.BIN / cli.name}.items():
        (home.bin / name).symlink_to(program)
    home.env.update(cli.env(), SHELL=str(home.bin / "bash"))
    return cli


@pytest.fixture
def user(home: Home, cli: Cli, api: FakeApi, repo: Path, editor: Callable[..., Editor]) -> User:
    return User(home, cli, api, repo, editor)
