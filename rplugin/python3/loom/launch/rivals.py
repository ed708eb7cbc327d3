"""Finding the agents that an action would disturb."""

from collections.abc import Iterator
from typing import Any

from loom.agents.adapter import Agent
from loom.agents.transcript import Transcript
from loom.launch.desk import Desk
from loom.model import Presence


def find_rival(desk: Desk, agent: Agent[Any], transcript: Transcript) -> Presence | None:
    """The process that has the session open, or may have it."""
    presences = agent.presences(desk.processes, fresh=True)
    if presences is not None:
        presence = presences.get(transcript.id)
        return presence if presence and presence.state != "stopped" else None
    # Gemini leaves no sign of life, so any process that could have written the last message is suspect.
    ours = {terminal.pid for terminal in desk.here.terminals if terminal.buffer in desk.here.sessions}
    for pid, cwd in desk.processes.running(agent.name).items():
        named = transcript.id in desk.processes.arguments(pid)
        wrote_it = cwd == transcript.cwd and desk.processes.lives(pid, started_by=transcript.updated_at)
        if (named or wrote_it) and ours.isdisjoint(desk.processes.lineage(pid)):
            return Presence("unknown", pid=pid)
    return None


def busy_directories(desk: Desk) -> Iterator[str]:
    """The directories in which an agent runs."""
    yield from (block.cwd for block in desk.here.blocks if block.alive)
    yield from (terminal.cwd for terminal in desk.here.terminals if terminal.agent)
    for name in desk.options.agents:
        for pid, cwd in desk.processes.running(name).items():
            if not desk.agents[name].is_daemon(desk.processes.arguments(pid)):
                yield cwd
