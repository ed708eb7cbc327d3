"""The changes of state that are worth interrupting the user for."""

from loom.model import Block, Key


class Attention:
    def __init__(self) -> None:
        self._before: dict[Key, Block] = {}
        self._first_reading = True
        self._polled_at = 0.0
        self._settled: dict[Key, float] = {}  # For each idle agent, up to when its prompts are no news.

    def changes(self, blocks: list[Block], mid_turn: set[Key], at: float, *, reading: bool) -> list[Block]:
        """The agents that have started to wait or ended a turn since the last call.

        `at` is when the files were polled, and `mid_turn` has the sessions whose transcripts end in a turn.
        What the first reading of the files turns up is no news.
        """
        before, self._before = self._before, {block.key: block for block in blocks}
        quick = self._quick_turns(blocks, before, mid_turn, at)
        if self._first_reading:
            blocks = [block for block in blocks if block.key in before]
            self._first_reading = reading
        return [block for block in blocks if block.key in quick or _notable(before.get(block.key), block)]

    def _quick_turns(
        self, blocks: list[Block], before: dict[Key, Block], mid_turn: set[Key], at: float
    ) -> set[Key]:
        """The agents whose turn no poll saw. Only the time of its prompt tells of it."""
        settled, self._settled = self._settled, {}
        last_poll, self._polled_at = self._polled_at or at, at
        quick = set()
        for block in blocks:
            key = block.key
            if block.state == "idle":
                # A transcript may be ahead of the state, or be read only after the turn was announced.
                prompted_at = 0 if key in mid_turn else block.prompted_at
                since = at if _busy(before.get(key)) else settled.get(key, last_poll)
                self._settled[key] = max(since, prompted_at)
                if prompted_at > since:
                    quick.add(key)
            elif block.state == "stopped" and key in settled and block.prompted_at > settled[key]:
                quick.add(key)
        return quick


def _busy(block: Block | None) -> bool:
    return block is not None and block.state in ("working", "waiting")


def _notable(old: Block | None, new: Block) -> bool:
    if new.state == "waiting":
        return old is None or (old.state, old.since) != (new.state, new.since)
    return _busy(old) and new.state in ("idle", "stopped")
