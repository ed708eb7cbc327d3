"""What every action works with."""

import os
from contextlib import closing

from loom import agents
from loom.history import background, catalog
from loom.history.history import History
from loom.launch.commands import Commands
from loom.launch.here import Here
from loom.launch.keep import Keeper
from loom.model import Key
from loom.options import Options
from loom.paths import Paths
from loom.processes import Processes
from loom.store import Store


class Desk:
    """Made anew for each action, which runs in a thread of its own and so shares nothing with the poller."""

    def __init__(self, here: Here, options: Options, paths: Paths) -> None:
        self.here = here
        self.options = options
        self.paths = paths
        self.agents = agents.adapters(paths)
        self.commands = Commands(self.agents, options, paths, here.path)
        self.keeper = Keeper(paths)
        self.processes = Processes()
        self.store = Store(paths.store)

    def pinned(self) -> Key | None:
        return self.store.pins().get(self.here.cwd)

    def newest(self) -> Key | None:
        """This directory's."""
        background.refresh(self.paths, self.here.cwd)
        index = History(self.paths).index
        with index.explained(), closing(index.connect()) as db:
            return catalog.newest_in(db, os.path.realpath(self.here.cwd))
