"""Keeping the kept copies up with their sessions, away from the main thread."""

from loom.agents import adapter_for
from loom.agents.layout import Layout
from loom.editor.host import Host, Reporter
from loom.launch.keep import Keeper
from loom.live.feed import Feed
from loom.paths import Paths


class Copies:
    def __init__(self, host: Host, paths: Paths) -> None:
        self._host = host
        self._reporter = Reporter(host)
        self._keeper = Keeper(paths)
        self._changed: dict[Layout, set[str]] = {}
        self._copying = False

    def follow(self, feeds: list[Feed], *, everything: bool) -> None:
        """What changes during one round of copying waits for the next."""
        for feed in feeds:
            if feed.transcripts.changed:
                self._changed.setdefault(feed.agent.layout, set()).update(feed.transcripts.changed)
        if self._copying or not self._changed:
            return
        changed, self._changed, self._copying = self._changed, {}, True

        def copy() -> None:
            for layout, paths in changed.items():
                with self._reporter.reporting(once=True):
                    self._keeper.follow(adapter_for(layout), paths, everything=everything)
            self._copying = False

        self._host.apart(copy)
