"""The log, which is bounded and holds no conversation text."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from typing import Any

from loom import files
from loom.errors import LoomError, cause

logger = logging.getLogger("loom")


class _PrivateHandler(RotatingFileHandler):
    def _open(self) -> Any:
        return open(self.baseFilename, "a", encoding="utf-8", errors="replace", opener=files.private)


def open_log(path: str) -> None:
    handler = _PrivateHandler(path, maxBytes=256 << 10, backupCount=1, delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(message)s"))
    logging.raiseExceptions = False  # A full disk must not hide the message that was being logged.
    logger.addHandler(handler)
    logger.propagate = False


def explain(error: Exception) -> str:
    """Logs a failure, and returns its line for the user."""
    if isinstance(error, LoomError | OSError):
        logger.error("%s", cause(error))
        return cause(error)
    # An exception's own text can quote a record, so only its type and its frames are logged.
    logger.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"internal error ({type(error).__name__}); :checkhealth loom has the log's path"
