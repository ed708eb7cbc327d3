"""Kept copies: private mirrors of a session's files that outlast the agent's retention."""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from loom import files, jsonl
from loom.agents.adapter import Agent, files_under
from loom.paths import Paths, rebase

_COMPARED_BYTES = 4096
_SET_ASIDE = ".earlier-"


class Keeper:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def folder(self, agent: Agent[Any], id: str) -> str:
        return agent.layout.kept(self._paths, id).root

    def holds(self, agent: Agent[Any], id: str) -> bool:
        return os.path.isdir(self.folder(agent, id))

    def keep(self, agent: Agent[Any], id: str, transcripts: list[str]) -> None:
        """A first copy appears whole or not at all."""
        folder = self.folder(agent, id)
        with self._locked():
            if os.path.isdir(folder):
                self._mirror(agent, id, transcripts, folder)
                return
            draft = self._draft(agent)
            try:
                self._mirror(agent, id, transcripts, draft)
                os.rename(draft, folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def unkeep(self, agent: Agent[Any], id: str) -> None:
        with self._locked():
            os.rename(self.folder(agent, id), draft := self._draft(agent))
            shutil.rmtree(draft)

    def follow(self, agent: Agent[Any], changed: Iterable[str], *, everything: bool) -> None:
        """Updates the copies of the changed transcripts. With `everything`, new ones are kept too."""
        kept = {stem: id for id in agent.layout.kept_ids(self._paths) for stem in (id, id[:8])}
        stems = {stem for stem in map(agent.layout.stem, changed) if everything or stem in kept}
        sessions: dict[str, list[str]] = {}
        for path, stem in agent.layout.transcripts() if stems else ():
            if stem in stems:
                sessions.setdefault(stem, []).append(path)
        failure = None
        for stem, paths in sessions.items():
            try:
                self._follow(agent, kept.get(stem, ""), paths)
            except OSError as error:  # One session's trouble is no reason to leave the others.
                failure = error
        if failure and not isinstance(failure, FileNotFoundError):
            raise failure

    def restore(self, agent: Agent[Any], id: str, *, pruned: bool) -> None:
        """Puts back what the agent has pruned, with a fresh time. It overwrites nothing."""
        folder = self.folder(agent, id)
        if not os.path.isdir(folder):
            return
        with self._locked():
            places = {copy: rebase(copy, folder, agent.root) for copy in files_under(folder)}
            missing = [
                copy
                for copy, place in places.items()
                if _SET_ASIDE not in copy and not copy.endswith(files.DRAFT) and not os.path.lexists(place)
                # A task list is swept whole. A single file that is missing was deleted on purpose.
                if pruned or not (agent.layout.stem(copy) or os.path.isdir(os.path.dirname(place)))
            ]
            for copy in sorted(missing, key=lambda copy: bool(agent.layout.stem(copy))):
                files.copy(copy, places[copy])

    def _follow(self, agent: Agent[Any], id: str, paths: list[str]) -> None:
        if not id:
            spoken = (transcript for transcript in map(agent.glimpse, paths) if transcript.spoken)
            if transcript := next(spoken, None):
                self.keep(agent, transcript.id, paths)
            return
        folder = self.folder(agent, id)
        if not all(_same(path, rebase(path, agent.root, folder)) for path in paths):
            with self._locked():
                if os.path.isdir(folder):  # Another editor may have un-kept it.
                    self._mirror(agent, id, paths, folder)

    def _mirror(self, agent: Agent[Any], id: str, transcripts: list[str], folder: str) -> None:
        # A file that the agent has emptied, or begun anew, must not replace a conversation.
        spoken = [
            path
            for path in transcripts
            if _grew(path, rebase(path, agent.root, folder)) or agent.glimpse(path).spoken
        ]
        wanted = set(spoken)
        for path in spoken:
            transcript = agent.blank(path)
            transcript.id = id
            wanted.update(agent.belongings(transcript))
        for path in sorted(wanted, key=spoken.__contains__):
            _update(path, rebase(path, agent.root, folder), precious=path in spoken)
        for copy in files_under(folder) if spoken else ():
            place = rebase(copy, folder, agent.root)
            if place not in wanted and _SET_ASIDE not in copy:
                if agent.layout.stem(copy) in (id, id[:8]):
                    _retire(copy, spoken)
                elif os.path.isdir(os.path.dirname(place)) and not agent.layout.stem(copy):
                    os.unlink(copy)

    def _draft(self, agent: Agent[Any]) -> str:
        """An unused path beside the copies. What a crash left there goes."""
        draft = self.folder(agent, ".draft")
        shutil.rmtree(draft, ignore_errors=True)
        return draft

    def _locked(self) -> AbstractContextManager[None]:
        return files.locked(f"{self._paths.kept}/.lock")


def _update(path: str, copy: str, *, precious: bool) -> None:
    if _same(path, copy):
        return
    info = os.stat(path)
    if path.endswith(".jsonl") and _grew(path, copy):
        with jsonl.open_regular(path) as source, open(copy, "ab") as file:
            source.seek(file.tell())
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
    else:
        if precious and path.endswith(".jsonl") and os.path.exists(copy):
            files.copy(copy, f"{copy}{_SET_ASIDE}{time.time_ns()}")
        files.copy(path, copy)
    os.utime(copy, ns=(info.st_atime_ns, info.st_mtime_ns))


def _retire(copy: str, transcripts: list[str]) -> None:
    """Drops the copy of a transcript that has moved, or sets it aside if the new one lacks any of it."""
    if any(_grew(path, copy) for path in transcripts):
        os.unlink(copy)
    else:
        os.rename(copy, f"{copy}{_SET_ASIDE}{time.time_ns()}")


def _same(path: str, copy: str) -> bool:
    if not os.path.exists(copy):
        return False
    ours, theirs = os.stat(copy), os.stat(path)
    return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns)


def _grew(path: str, copy: str) -> bool:
    """Whether the copy is the start of the file, judged by the copy's two ends."""
    if not os.path.exists(copy):
        return False
    size = os.path.getsize(copy)
    length = min(size, _COMPARED_BYTES)
    with jsonl.open_regular(path) as new, jsonl.open_regular(copy) as old:
        return all(
            os.pread(new.fileno(), length, at) == os.pread(old.fileno(), length, at)
            for at in (0, size - length)
        )
