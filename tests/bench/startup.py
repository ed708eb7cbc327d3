"""What loom costs an editor that does not open it."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tests.support.home import CHECKOUT

from . import timing
from .crew import crew
from .report import Row
from .scratch import scratch_home
from .stopwatch import STATUSLINE, TimedEditor

_RUNS = 101
# Without the JIT, which would lift the call out of the loop.
_STATUSLINE_CALL = """
jit.off()
jit.flush()
local calls, started = 100000, vim.uv.hrtime()
for _ = 1, calls do
  require("loom").statusline()
end
return (vim.uv.hrtime() - started) / calls / 1e9
"""


def measure(folder: Path) -> Iterator[Row]:
    with scratch_home(folder) as home:

        def start(plugin: Path, *flags: str | Path) -> float:
            install = f"lua vim.opt.runtimepath:prepend([==[{plugin}]==])"
            return timing.run(home, ["nvim", "--clean", "--headless", "--cmd", install, *flags, "+quit"])

        def sourcing(number: int) -> float:
            log = home.tmp / f"startup-{number}"
            start(CHECKOUT, "--startuptime", log)
            return float(re.search(r"(\S+) +\S+: sourcing .*/plugin/loom.lua", log.read_text())[1]) / 1e3

        loaded, bare = timing.alternate(_RUNS, lambda _: start(CHECKOUT), lambda _: start(home.tmp))
        yield Row("Neovim's start without loom", bare, "ms")
        yield Row("Added by loom, whole process", loaded - bare, "ms", 1)
        yield Row("Added by loom, in `--startuptime`", median(map(sourcing, range(21))), "ms", 1)

        with crew(home, 2, tasks=3), TimedEditor(home, init=STATUSLINE) as editor:
            editor.see("[● 2  ✓ 0/6]")
            yield Row("`require('loom').statusline()`", editor.lua(_STATUSLINE_CALL), "µs", 10)
