"""An indexing process ends with the one that started it."""

import os
import signal

_CHECK_SECONDS = 0.1


def end_with(parent: int) -> None:
    """A timer, unlike a check between files, also ends the wait for a lock or for a worker."""

    def check(*_: object) -> None:
        if os.getppid() != parent:
            os._exit(1)

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _CHECK_SECONDS, _CHECK_SECONDS)
