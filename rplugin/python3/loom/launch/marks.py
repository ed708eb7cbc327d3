"""What is worth knowing about a past session beyond its transcript."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from loom.agents.adapter import Agent
from loom.errors import LoomError
from loom.history.catalog import Session
from loom.model import Block, Key
from loom.paths import Paths
from loom.store import Store

_WARNING_DAYS = 7


class Marks:
    def __init__(self, agents: dict[str, Agent[Any]], paths: Paths, now: float) -> None:
        self._agents = agents
        self._now = now
        self._retention = {name: agent.retention_days() for name, agent in agents.items()}
        self._keys: dict[str, set[Key]] = {"running": set(), "pinned": set(), "kept": set()}
        with suppress(LoomError, OSError):  # The sessions can be listed without them.
            self._keys["kept"] = {(name, id) for name in agents for id in agents[name].layout.kept_ids(paths)}
            self._keys["pinned"] = set(Store(paths.store).pins().values())

    def see(self, blocks: Iterable[Block]) -> bool:
        """Takes note of what runs, and returns whether that has changed."""
        before = self._keys["running"]
        self._keys["running"] = {block.key for block in blocks if block.alive}
        return self._keys["running"] != before

    def of(self, session: Session) -> list[str]:
        marks = [mark for mark, keys in self._keys.items() if (session.agent, session.id) in keys]
        return marks if self.days_left(session) is None else [*marks, "expiring"]

    def days_left(self, session: Session) -> float | None:
        """Until the agent may delete the session, if that is in its last week and there is no kept copy."""
        days = self._retention[session.agent]
        if days is None or (session.agent, session.id) in self._keys["kept"]:
            return None
        base = self._agents[session.agent].expiry_base(session.modified_at, session.updated_at)
        left = days - (self._now - base) / 86400
        return max(left, 0) if left <= _WARNING_DAYS else None
