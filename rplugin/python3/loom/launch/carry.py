"""Carrying a checkout's uncommitted work over to a new worktree. The source is only read."""

import os
import shutil
from contextlib import suppress

from loom.launch.git import Git

_SUBMODULE = "160000"


def carry(source: Git, target: Git, head: str) -> list[str]:
    """Gives the target the source's index and files. Returns the nested repositories, which stay behind."""
    staged = _changes(source, "diff-index", "--cached", "--ita-invisible-in-index", head)
    entries = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob, _) in staged.items())
    target.run("update-index", "-z", "--index-info", input=entries)

    unstaged = _changes(source, "diff-files", "--ignore-submodules=all")
    others = source.fields("ls-files", "--others", "--exclude-standard")
    if os.path.isfile(f"{source.directory}/.worktreeinclude"):
        others += source.fields("ls-files", "--others", "--ignored", "--exclude-from=.worktreeinclude")
    submodules = [
        row.partition("\t")[2] for row in source.fields("ls-files", "--stage") if row.startswith(_SUBMODULE)
    ]
    nested = {*submodules, *(path.rstrip("/") for path in others if path.endswith("/"))}
    paths = sorted({*staged, *unstaged, *(path.rstrip("/") for path in others)} - nested)

    # All removals come first: a folder may have become a file or a link, or the reverse.
    for path in reversed(paths):
        _remove(target.directory, path)
    for path in paths:
        _copy(source.directory, target.directory, path)
    if intended := "".join(f"{path}\0" for path, (_, _, status) in unstaged.items() if status == "A"):
        options = "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"
        target.run("--literal-pathspecs", "add", *options, input=intended)
    return sorted(nested)


def _changes(git: Git, *command: str) -> dict[str, tuple[str, str, str]]:
    """For each path that differs: its new mode, its new blob and git's letter for the change."""
    fields = git.fields(command[0], "--raw", "--no-renames", *command[1:], "--")
    rows = zip(fields[1::2], map(str.split, fields[::2]), strict=True)
    return {path: (mode, blob, status) for path, (_, mode, _, blob, status) in rows}


def _is_direct(root: str, path: str) -> bool:
    """Whether the path gets there without passing through a link, which could lead anywhere."""
    folder = os.path.dirname(f"{root}/{path}")
    return os.path.realpath(folder) == folder


def _remove(root: str, path: str) -> None:
    place = f"{root}/{path}"
    if _is_direct(root, path) and os.path.lexists(place):
        if os.path.islink(place) or not os.path.isdir(place):
            os.unlink(place)
            place = os.path.dirname(place)
        with suppress(OSError):
            os.removedirs(place)  # Stops at the first folder with something in it, the root at the latest.


def _copy(source: str, target: str, path: str) -> None:
    old, new = f"{source}/{path}", f"{target}/{path}"
    if _is_direct(source, path) and _is_direct(target, path) and (os.path.islink(old) or os.path.isfile(old)):
        os.makedirs(os.path.dirname(new), exist_ok=True)
        with suppress(FileNotFoundError):  # An agent may be at work in the source.
            shutil.copy(old, new, follow_symlinks=False)
