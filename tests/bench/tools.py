"""The two search commands, as their users call them."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.home import Home

from . import timing
from .corpus import Corpus
from .usage import peak_memory_started_by

SCRIPTS = Path(sys.executable).parent


@dataclass(frozen=True)
class Tool:
    home: Home
    corpus: Corpus
    argv: tuple[str | Path, ...]
    cache: Path

    def find(self, needle: int, *flags: str) -> float:
        """The seconds that it takes to list the session that says one of the corpus's needles."""
        word, id = self.corpus.needles[needle]
        return timing.run(self.home, [*self.argv, *flags, word], expect=id[:8], cwd=self.corpus.project)

    def find_without_index(self, needle: int) -> float:
        self.drop_index()
        return self.find(needle)

    def peak_without_index(self, needle: int) -> int:
        return peak_memory_started_by(lambda: self.find_without_index(needle))

    def drop_index(self) -> None:
        if self.cache.exists():
            shutil.rmtree(self.cache)

    def index_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.cache.rglob("*") if path.is_file())


def loom(home: Home, corpus: Corpus) -> Tool:
    return Tool(home, corpus, (SCRIPTS / "loom-nvim", "sessions", "--all"), _caches(home) / "loom-nvim")


def fast_resume(home: Home, corpus: Corpus) -> Tool:
    return Tool(home, corpus, (SCRIPTS / "fr", "--list"), _caches(home) / "fast-resume")


def _caches(home: Home) -> Path:
    return Path(home.env["XDG_CACHE_HOME"])
