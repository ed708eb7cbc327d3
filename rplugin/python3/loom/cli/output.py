"""Standard output: coloured and as wide as the window on a terminal, plain in a pipe."""

import json
import os
import sys
from collections.abc import Iterable

from loom.views.lines import Line, printed
from loom.views.symbols import SYMBOLS

MARKS = SYMBOLS["unicode"]
_PIPE_WIDTH = 160


def columns() -> int:
    return (os.get_terminal_size().columns if sys.stdout.isatty() else 0) or _PIPE_WIDTH


def show(lines: Iterable[Line]) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    _write(printed(lines, colour=colour))


def show_json(items: object) -> None:
    # C1 controls are valid in JSON, and a terminal would act on them.
    text = json.dumps(items, ensure_ascii=sys.stdout.isatty())
    _write(text + "\n")


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
