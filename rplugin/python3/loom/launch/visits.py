"""Taking the user to an agent of the board."""

from collections.abc import Iterator

from loom.effects import Effect, Focus, Notice
from loom.errors import LoomError
from loom.launch.desk import Desk
from loom.launch.resume import resume
from loom.launch.whereabouts import Whereabouts


def next_waiting(desk: Desk) -> Iterator[Effect]:
    """Goes to the longest-waiting agent, or from one that waits to the next in line."""
    waiting = desk.here.waiting
    if not waiting:
        yield Notice("no agent is waiting")
        return
    place = next((place for place, block in enumerate(waiting) if block.buffer == desk.here.buffer), -1)
    block = waiting[(place + 1) % len(waiting)]
    yield from go_to(desk, block.id, block.agent, block.cwd)


def go_to(desk: Desk, id: str, agent: str, home: str) -> Iterator[Effect]:
    """Goes to a session wherever it runs. One that has ended is resumed."""
    block = desk.here.block(agent, id)
    presence = (desk.agents[agent].presences(desk.processes, fresh=True) or {}).get(id)
    if block and block.buffer and block.alive:
        yield Focus(block.buffer)
    elif block and presence and presence.alive and not presence.daemon:
        whereabouts = Whereabouts(presence.pid, desk.processes, desk.paths.env)
        if not whereabouts.go():
            yield Notice(f"{block.product} runs {whereabouts.describe()}, in {desk.paths.shorten(home)}")
    elif block and not block.resumable:
        raise LoomError("no conversation is known for this list")
    else:
        yield from resume(desk, id, agent, home)
