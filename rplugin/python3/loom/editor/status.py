"""What the editor hears without a window open: the summary, and notifications."""

from loom.editor.host import Host
from loom.effects import Notice
from loom.live.attention import Attention
from loom.live.poller import Poller
from loom.model import Block
from loom.options import Options
from loom.views import status
from loom.views.symbols import SYMBOLS


class Status:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._attention = Attention()
        self._sent: object = None

    def publish(self, poller: Poller, shown: list[Block], options: Options) -> None:
        terminals = poller.terminals
        summary = {
            "text": status.statusline(shown, SYMBOLS[options.marks]),
            "counts": status.counts(shown),
            "names": [(link.buffer, *key) for key, link in terminals.links.items() if link.buffer],
            "revision": hash(tuple(shown)),  # Any change on the board is a LoomUpdate.
        }
        if summary != self._sent:
            self._sent = summary
            self._host.emit("status", summary)
        watched = {buffer for buffer, terminal in terminals.open.items() if terminal.focused}
        mid_turn = {sighting.key for sighting in poller.sightings if sighting.transcript.turn_open}
        changes = self._attention.changes(poller.blocks, mid_turn, poller.polled_at, reading=poller.behind)
        news = [block for block in changes if block.buffer not in watched]
        if news and options.notify:
            urgent = any(block.state != "idle" for block in news)
            self._host.emit("effect", Notice(status.news(news), "WARN" if urgent else "INFO"))
