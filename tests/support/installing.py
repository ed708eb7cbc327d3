"""What tests of installing share: copies of the plugin, and real installers that need no network."""

import os
import shutil
import sys
from pathlib import Path

from tests.support.home import CHECKOUT, Home

PYTHON = Path(os.path.realpath(sys.executable))  # Outside the tests' environment, it has no packages.
UV = Path(sys.prefix, "bin", "uv")
WHEELS = Path(sys.prefix).parent / "wheels"
PATIENCE = 90


def copy_plugin(target: Path) -> Path:
    """What a clone has, less the tests, and with the work that is not committed yet."""
    junk = shutil.ignore_patterns("__pycache__", "tags")
    for name in ("doc", "lua", "plugin", "rplugin", "scripts"):
        shutil.copytree(CHECKOUT / name, target / name, ignore=junk)
    for name in (".gitignore", "README.md", "build.lua", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, target)
    return target


def commit_plugin(home: Home) -> str:
    """The URL of a repository that holds the plugin."""
    repository = copy_plugin(home.repo("loom.nvim"))
    home.git(repository, "add", ".")
    home.git(repository, "commit", "--message=Add loom")
    return repository.as_uri()


def use_wheels(home: Home, wheels: Path = WHEELS) -> None:
    """Makes a folder the only index of pip and uv, by the user's own settings."""
    assert wheels.is_dir(), "run the tests with `make test`"
    home.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels.as_uri(), "UV_OFFLINE": "1"}
    settings = home.path / ".config/uv/uv.toml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(f'no-index = true\nfind-links = ["{wheels.as_uri()}"]\n')
