"""Which checkouts belong together. It reads gitrepository-layout(5), as starting git is too slow here."""

import os
from contextlib import suppress
from typing import NamedTuple


class Repository(NamedTuple):
    checkout: str  # The top of the one that was asked about.
    git_dir: str  # The one that all its worktrees share.

    @property
    def main(self) -> str:
        """The main checkout. That of a bare repository or a submodule can't be told from here."""
        folder, name = os.path.split(self.git_dir)
        return folder if name == ".git" else self.checkout

    def checkouts(self) -> list[str]:
        found = [self.checkout, self.main]
        with suppress(OSError):
            for name in os.listdir(f"{self.git_dir}/worktrees"):
                if link := _pointer(f"{self.git_dir}/worktrees/{name}/gitdir"):
                    found.append(os.path.dirname(link))
        return list(dict.fromkeys(found))


def find_repository(directory: str) -> Repository | None:
    while True:
        dot_git = os.path.join(directory, ".git")
        git_dir = dot_git if os.path.exists(f"{dot_git}/HEAD") else _pointer(dot_git)
        if git_dir:
            return Repository(directory, _pointer(f"{git_dir}/commondir") or git_dir)
        directory, name = os.path.split(directory)
        if not name:
            return None


def _pointer(path: str) -> str:
    """The real path that a one-line file names; empty if there is no such file."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                target = os.fsdecode(file.read(4096).rstrip(b"\r\n").removeprefix(b"gitdir: "))
            return os.path.realpath(os.path.join(os.path.dirname(path), target))
    return ""
