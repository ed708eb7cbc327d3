"""What every action works with."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import Any

from loom import agents
from loom.agents.adapter import Agent
from loom.agents.layout import stems
from loom.effects import Notice
from loom.errors import LoomError, failure_of
from loom.history import background, catalog
from loom.history.history import History
from loom.launch.commands import Commands
from loom.launch.here import Here
from loom.launch.keep import Keeper
from loom.launch.locate import Located, locate
from loom.model import Key
from loom.options import Options
from loom.paths import Paths
from loom.processes import Processes
from loom.store import Store


class Desk:
    """Made anew for each action, which runs in a thread of its own and so shares nothing with the poller."""

    def __init__(self, here: Here, options: Options, paths: Paths, tell: Callable[[Notice], None]) -> None:
        self._tell = tell
        self.here = here
        self.options = options
        self.paths = paths
        self.agents = agents.adapters(paths)
        self.commands = Commands(self.agents, options, paths, here.path)
        self.keeper = Keeper(paths)
        self.processes = Processes()
        self.store = Store(paths.store)

    def pinned(self) -> Key | None:
        return self.store.pins().get(self.here.directory)

    def newest(self) -> Key | None:
        """The session of this directory that was last spoken in."""
        background.refresh(
            self.paths, self.here.directory, slow=lambda: self._tell(Notice("indexing past sessions…"))
        )
        index = History(self.paths).index
        with index.explained(), closing(index.connect()) as db:
            return catalog.newest_in(db, os.path.realpath(self.here.directory))

    def recover(self, agent: Agent[Any], id: str) -> Located | None:
        """Locates a session, having put back from its kept copy whatever the agent has pruned."""
        located = locate(agent, id)
        if not self.keeper.holds(agent, id) or (located and located.error):
            return located
        try:
            self.keeper.restore(agent, id, pruned=located is None)
        except OSError as error:
            raise failure_of(error, "the kept copy is not put back") from error
        if located := located or locate(agent, id):
            return located
        emptied = [path for path, stem in agent.layout.transcripts() if stem in stems(id)]
        raise LoomError(f"an emptied transcript is in the kept copy's way; move {' '.join(emptied)}")
