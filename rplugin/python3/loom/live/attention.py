"""The changes of state that are worth interrupting the user for."""

from loom.model import Block, Key


class Attention:
    def __init__(self) -> None:
        self._before: dict[Key, Block] = {}
        self._first_reading = True

    def changes(self, blocks: list[Block], *, reading: bool) -> list[Block]:
        """The agents that have started to wait or ended a turn since the last call.

        What the first reading of the files turns up is no news.
        """
        before, self._before = self._before, {block.key: block for block in blocks}
        if self._first_reading:
            blocks = [block for block in blocks if block.key in before]
            self._first_reading = reading
        return [block for block in blocks if _notable(before.get(block.key), block)]


def _notable(old: Block | None, new: Block) -> bool:
    if new.state == "waiting":
        return old is None or (old.state, old.since) != (new.state, new.since)
    return old is not None and old.state in ("working", "waiting") and new.state in ("idle", "stopped")
