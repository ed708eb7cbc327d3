"""Which blocks the user sees, and in what order."""

from contextlib import suppress

from loom.errors import LoomError
from loom.live.windows import STALE_WINDOWS
from loom.model import Block, Key
from loom.store import Store


class Board:
    def __init__(self, store: Store, stale: str) -> None:
        self.stale = stale
        self.known: list[Block] = []  # Hidden ones too.
        self.blocks: list[Block] = []
        self.cleared = 0  # How many blocks are hidden by dismissals.
        self._store = store
        self._places: dict[Key, int] = {}
        self._last_place = 0
        self._undo: list[list[Key]] = []

    @property
    def window(self) -> float:
        return STALE_WINDOWS[self.stale]

    def cycle_stale(self) -> None:
        names = list(STALE_WINDOWS)
        self.stale = names[(names.index(self.stale) + 1) % len(names)]

    def update(self, blocks: list[Block], now: float) -> None:
        self.known = blocks
        fresh = [
            block
            for block in blocks
            if block.state in ("working", "waiting") or now - (block.updated_at or now) <= self.window
        ]
        shown = self._undismissed(fresh)
        self.cleared = len(fresh) - len(shown)
        # A block keeps its place for as long as it lasts; a new one goes on top.
        self._places = {block.key: self._places.get(block.key, 0) for block in blocks}
        for block in sorted(blocks, key=lambda block: (block.state == "working", block.updated_at)):
            if not self._places[block.key]:
                self._last_place = self._places[block.key] = self._last_place + 1
        waiting = sorted(
            (block for block in shown if block.state == "waiting"), key=lambda block: block.since
        )
        others = (block for block in shown if block.state != "waiting")
        self.blocks = waiting + sorted(others, key=lambda block: -self._places[block.key])

    def dismiss(self, blocks: list[Block], now: float) -> None:
        if blocks:
            self._store.dismiss({b.key: max(b.checklist.updated_at, b.prompted_at) for b in blocks}, now)
            self._undo.append([block.key for block in blocks])

    def undo(self) -> None:
        if not self._undo:
            raise LoomError("nothing to undo")
        self._store.lift(self._undo[-1])
        self._undo.pop()

    def _undismissed(self, blocks: list[Block]) -> list[Block]:
        hidden = set()
        with suppress(LoomError):  # The board goes on without the store; clearing a block says what is wrong.
            dismissals = self._store.dismissals() if blocks else {}
            woken = []
            for block in blocks:
                if block.key in dismissals:
                    revision, at = dismissals[block.key]
                    if block.state == "waiting" and block.since > at:
                        woken.append(block.key)
                    elif (block.checklist.updated_at or block.prompted_at) <= revision:
                        hidden.add(block.key)
            if woken:
                self._store.lift(woken)
        return [block for block in blocks if block.key not in hidden]
