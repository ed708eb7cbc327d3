"""Kept copies: private mirrors of a session's files that outlast the agent's retention."""

import os
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Any

from loom import files
from loom.agents.adapter import Agent, files_under
from loom.agents.layout import stems
from loom.errors import failure_of
from loom.launch import mirror
from loom.launch.locate import ID
from loom.paths import Paths, rebase


class Keeper:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def holds(self, agent: Agent[Any], id: str) -> bool:
        return os.path.isdir(self._folder(agent, id))

    def holds_earlier(self, agent: Agent[Any], id: str) -> bool:
        """Whether the copy has a transcript as it was before the agent rewrote it."""
        return any(map(mirror.is_set_aside, files_under(self._folder(agent, id))))

    def keep(self, agent: Agent[Any], id: str, transcripts: list[str]) -> None:
        """The copy appears whole or not at all."""
        with self._locked():
            if self.holds(agent, id):  # Another editor was first.
                return
            draft = self._draft(agent)
            try:
                _mirror(agent, id, transcripts, draft)
                os.rename(draft, self._folder(agent, id))
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def unkeep(self, agent: Agent[Any], id: str) -> None:
        with self._locked():
            if self.holds(agent, id):
                os.rename(self._folder(agent, id), draft := self._draft(agent))
                shutil.rmtree(draft)

    def follow(self, agent: Agent[Any], changed: Iterable[str], *, everything: bool) -> None:
        """Updates the copies of the changed transcripts. With `everything`, new ones are kept too."""
        kept = {stem: id for id in agent.layout.kept_ids(self._paths) for stem in stems(id)}
        if not (kept or everything):
            return
        sessions: dict[str, list[str]] = {}
        for path in changed:
            if ((stem := agent.layout.stem(path)) in kept or everything) and os.path.isfile(path):
                sessions.setdefault(stem, []).append(path)
        failure = None
        for stem, paths in sessions.items():
            try:
                if stem in kept:
                    self._update(agent, kept[stem], paths)
                elif id := _spoken_id(agent, paths):
                    self.keep(agent, id, paths)
            except FileNotFoundError:  # The agent has just moved or pruned it.
                continue
            except OSError as error:  # One session's trouble is no reason to leave the others.
                failure = error
        if failure:
            raise failure_of(failure, "a kept copy is behind") from failure

    def restore(self, agent: Agent[Any], id: str, *, pruned: bool) -> None:
        """Puts back what the agent has pruned, with a fresh time. It overwrites nothing."""

        def is_lost(place: str) -> bool:
            if os.path.lexists(place) or place.endswith(files.DRAFT):
                return False
            # A task list is swept whole, and on its own. A single missing file was deleted on purpose.
            return pruned or not (agent.layout.stem(place) or os.path.isdir(os.path.dirname(place)))

        with self._locked():
            places = _places(agent, self._folder(agent, id))
            lost = [copy for copy, place in places.items() if is_lost(place)]
            # Transcripts last: until they are back, the next attempt still finds the session pruned.
            for copy in sorted(lost, key=lambda copy: bool(agent.layout.stem(copy))):
                files.copy(copy, places[copy])

    def _update(self, agent: Agent[Any], id: str, changed: list[str]) -> None:
        folder = self._folder(agent, id)
        if all(mirror.is_current(path, rebase(path, agent.root, folder)) for path in changed):
            return
        with self._locked():
            if self.holds(agent, id):  # Another editor may have un-kept it.
                known = (place for place in _places(agent, folder).values() if _is_own(agent, id, place))
                _mirror(agent, id, list({*changed, *filter(os.path.isfile, known)}), folder)

    def _folder(self, agent: Agent[Any], id: str) -> str:
        return agent.layout.kept(self._paths, id).root

    def _draft(self, agent: Agent[Any]) -> str:
        """An unused path beside the copies. What a crash left there goes."""
        draft = self._folder(agent, ".draft")
        shutil.rmtree(draft, ignore_errors=True)
        return draft

    def _locked(self) -> AbstractContextManager[object]:
        return files.locked(f"{self._paths.kept}/.lock")


def _mirror(agent: Agent[Any], id: str, transcripts: list[str], folder: str) -> None:
    def copy_of(path: str) -> str:
        return rebase(path, agent.root, folder)

    # A file that the agent has emptied, or begun anew, must not replace a conversation.
    spoken = [
        path for path in transcripts if mirror.continues(path, copy_of(path)) or agent.glimpse(path).spoken
    ]
    belongings = set()
    for path in spoken:
        transcript = agent.blank(path)
        transcript.id = id
        belongings.update(agent.belongings(transcript))
    for path in belongings.difference(spoken):
        with suppress(FileNotFoundError):  # Claude deletes a finished list at any moment.
            mirror.update(path, copy_of(path), precious=False)
    # Transcripts last: if this is cut short, a transcript that is behind brings on another attempt.
    for path in spoken:
        mirror.update(path, copy_of(path), precious=True)
    if spoken:
        _drop_leftovers(agent, id, folder, spoken, belongings)


def _drop_leftovers(agent: Agent[Any], id: str, folder: str, spoken: list[str], belongings: set[str]) -> None:
    """The copies of a transcript that has moved, and of files that were deleted from a folder that stays."""
    for copy, place in _places(agent, folder).items():
        if place in belongings or place in spoken:
            continue
        if _is_own(agent, id, place):
            mirror.retire(copy, spoken)
        elif not agent.layout.stem(place) and os.path.isdir(os.path.dirname(place)):
            os.unlink(copy)


def _places(agent: Agent[Any], folder: str) -> dict[str, str]:
    """For each file of a kept copy, its place among the agent's own."""
    copies = (copy for copy in files_under(folder) if not mirror.is_set_aside(copy))
    return {copy: rebase(copy, folder, agent.root) for copy in copies}


def _is_own(agent: Agent[Any], id: str, path: str) -> bool:
    """Whether a file is a transcript of this session, and not of one that it was forked from."""
    return agent.layout.stem(path) in stems(id)


def _spoken_id(agent: Agent[Any], paths: list[str]) -> str:
    transcripts = map(agent.glimpse, paths)
    return next((each.id for each in transcripts if each.spoken and ID.fullmatch(each.id)), "")
