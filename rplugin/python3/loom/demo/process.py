"""The idle child process that makes a simulated agent provably alive."""

import atexit
import os
import subprocess
import sys
from pathlib import Path

# The child takes the lock itself, so that the system names it as the holder. Its stdin closes when the
# parent dies, however that happens, and so it is never left behind.
_PROGRAM = """
import fcntl, os, sys
for path in sys.argv[1:]:
    fcntl.flock(os.open(path, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
print("ready", flush=True)
sys.stdin.read()
"""


class Process:
    """Runs until it is killed or its parent ends, holding a `flock` on each of `locks`.

    `program` is the name under which it shows in the process table.
    """

    def __init__(self, *locks: Path, program: Path | None = None) -> None:
        if program and not program.exists():
            program.symlink_to(os.path.realpath(sys.executable))
        self._child = subprocess.Popen(
            [program or sys.executable, "-I", "-S", "-c", _PROGRAM, *locks],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
        )
        self.pid = self._child.pid
        atexit.register(self.kill)
        if not (self._child.stdout and self._child.stdout.readline()):
            self.kill()
            raise RuntimeError("the simulated agent did not start; is its session already running?")

    def kill(self) -> None:
        atexit.unregister(self.kill)
        with self._child:  # Closes the pipes and reaps the child.
            self._child.kill()
