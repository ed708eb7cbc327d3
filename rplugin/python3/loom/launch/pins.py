"""Moving a directory's pin, once a session that loom launched there has had a successful turn."""

from loom.live.feed import Sighting
from loom.live.terminals import Terminals
from loom.model import Key
from loom.store import Store


class Pins:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._earned: set[tuple[int, Key]] = set()

    def observe(self, sightings: list[Sighting], terminals: Terminals) -> None:
        for sighting in sightings if terminals.links else ():
            link = terminals.links.get(sighting.key)
            terminal = terminals.open.get(link.buffer) if link else None
            if not (terminal and terminal.agent) or (terminal.buffer, sighting.key) in self._earned:
                continue
            if sighting.transcript.answered_at > terminal.started_at and not sighting.transcript.turn_open:
                self._earned.add((terminal.buffer, sighting.key))
                self._store.pin(terminal.cwd, sighting.key)
