"""Where an agent keeps its files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import ClassVar

from loom.errors import cause
from loom.paths import Paths

Entries = Callable[[str], list[str]]


def entries(folder: str) -> list[str]:
    """The names in a folder. A missing folder has none; any other failure is raised."""
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def noting(failures: dict[str, str]) -> Entries:
    """Lists folders like `entries`, but goes on past one that fails, and notes why."""

    def list_folder(folder: str) -> list[str]:
        try:
            return entries(folder)
        except OSError as error:
            failures[folder] = cause(error)
            return []

    return list_folder


def stems(id: str) -> tuple[str, str]:
    """What a transcript's name may hold of its session's id. Gemini's hold only eight characters."""
    return id, id[:8]


class Layout:
    name: ClassVar[str]
    product: ClassVar[str]
    variable: ClassVar[str] = ""  # Moves the root.
    default_root: ClassVar[str]  # Under the home directory.
    transcript_folders: ClassVar[tuple[str, ...]] = ()  # Under the root; `*` is any name.
    transcript_name: ClassVar[re.Pattern[str]]  # Its first group is the session's id, or the start of it.
    names_file: ClassVar[str] = ""  # Holds the sessions' names, where the transcripts don't.
    lists_folder: ClassVar[str] = ""  # Holds a folder of task files for each list.
    rewrites_lists: ClassVar[bool] = False  # An update deletes the task files, then writes them anew.

    def __init__(self, root: str) -> None:
        self.root = root

    @classmethod
    def of(cls, paths: Paths) -> Layout:
        return cls(os.path.abspath(paths.env.get(cls.variable) or f"{paths.home}/{cls.default_root}"))

    def kept_ids(self, paths: Paths, list_folder: Entries = entries) -> list[str]:
        return [name for name in list_folder(f"{paths.kept}/{self.name}") if not name.startswith(".")]

    def kept(self, paths: Paths, id: str) -> Layout:
        """A session's kept copy, which mirrors the agent's own folders and so is read by the same code."""
        return type(self)(f"{paths.kept}/{self.name}/{id}")

    def folders(self, list_folder: Entries = entries) -> Iterator[str]:
        for pattern in self.transcript_folders:
            found = [self.root]
            for part in pattern.split("/"):
                found = [
                    f"{at}/{name}" for at in found for name in (list_folder(at) if part == "*" else [part])
                ]
            yield from found

    def transcripts(self, list_folder: Entries = entries) -> Iterator[tuple[str, str]]:
        """Yields each transcript's path, and as much of its session's id as the name tells."""
        for folder in self.folders(list_folder):
            for name in list_folder(folder):
                if match := self.transcript_name.fullmatch(name):
                    yield f"{folder}/{name}", match[1]

    def stem(self, path: str) -> str:
        """The session's id, or the start of it; empty if `path` is no transcript."""
        match = self.transcript_name.fullmatch(path.rpartition("/")[2])
        return match[1] if match else ""

    def suggests(self, path: str, directory: str) -> bool:
        """Whether, by its path alone, a transcript may be from `directory`. Such files are indexed first."""
        return True
