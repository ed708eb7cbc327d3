"""Which blocks the user sees, and in what order."""

from contextlib import suppress
from itertools import count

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
        self._new_places = count()
        self._undo: list[list[Key]] = []

    @property
    def window(self) -> float:
        return STALE_WINDOWS[self.stale]

    def cycle_stale(self) -> None:
        names = list(STALE_WINDOWS)
        self.stale = names[(names.index(self.stale) + 1) % len(names)]

    def update(self, blocks: list[Block], now: float, *, reading: bool = False) -> None:
        """`reading` says that some blocks may still be from a glimpse of their transcripts."""
        self.known = blocks
        fresh = [
            block
            for block in blocks
            if block.state in ("working", "waiting") or now - (block.updated_at or now) <= self.window
        ]
        shown = self._undismissed(fresh, now, reading=reading)
        self.cleared = len(fresh) - len(shown)
        self.blocks = self._ordered(shown)

    def dismiss(self, blocks: list[Block], now: float) -> None:
        if blocks:
            self._store.dismiss({b.key: max(b.listed_at, b.prompted_at) for b in blocks}, now)
            self._undo.append([block.key for block in blocks])

    def undo(self) -> None:
        if not self._undo:
            raise LoomError("nothing to undo")
        self._store.lift(self._undo[-1])
        self._undo.pop()

    def _undismissed(self, blocks: list[Block], now: float, *, reading: bool) -> list[Block]:
        hidden = set()
        with suppress(LoomError):  # The board goes on without the store; clearing a block says what is wrong.
            dismissals = self._store.dismissals() if blocks else {}
            dismissed = [block for block in blocks if block.key in dismissals]
            hidden = {block.key for block in dismissed if not _has_news(block, *dismissals[block.key], now)}
            # For good, as the news itself may pass. Not on a glimpse, which can overlook a list.
            if not reading and (lifted := [block.key for block in dismissed if block.key not in hidden]):
                self._store.lift(lifted)
        return [block for block in blocks if block.key not in hidden]

    def _ordered(self, blocks: list[Block]) -> list[Block]:
        """Those that wait come first. Any other keeps its place while it lasts; a new one goes on top."""
        new = [block for block in self.known if block.key not in self._places]
        for block in sorted(new, key=lambda block: (block.state == "working", block.updated_at)):
            self._places[block.key] = next(self._new_places)
        self._places = {block.key: self._places[block.key] for block in self.known}
        return sorted(
            blocks,
            key=lambda block: (0, block.since) if block.state == "waiting" else (1, -self._places[block.key]),
        )


def _has_news(block: Block, revision: float, dismissed_at: float, now: float) -> bool:
    if block.state == "waiting" and block.since > dismissed_at:
        return True
    updated_at = block.listed_at if block.checklist.tasks else max(block.listed_at, block.prompted_at)
    # No update would ever be newer than a revision that a wrong clock put far in the future.
    return updated_at > revision or dismissed_at < updated_at <= now < revision
