"""Seeded histories for the benchmarks, written by the simulated agents."""

import functools
import json
import os
import random
import shutil
import subprocess
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from loom.demo.claude import ClaudeSession
from loom.demo.clock import Clock
from loom.demo.codex import CodexSession
from loom.demo.gemini import GeminiSession
from loom.demo.session import Session

from .prose import Prose

AGENTS: dict[str, type[Session]] = {"claude": ClaudeSession, "codex": CodexSession, "gemini": GeminiSession}
SHARES = {"claude": 0.68, "codex": 0.29, "gemini": 0.03}
# The mean and deviation of the natural log of a transcript's bytes in real histories. Gemini's are a guess.
LOG_SIZES = {"claude": (13.4, 1.35), "codex": (12.3, 1.25), "gemini": (12.3, 1.25)}
MEAN_BYTES = 1_000_000
PROSE_SHARE = 0.02
PROJECTS = 40
NEEDLES = 50
HOUR = 3600
YEAR = 365 * 24 * HOUR


@dataclass(frozen=True)
class Corpus:
    home: Path
    project: Path
    """The directory with the most sessions, a git repository."""
    sessions: int
    bytes: int
    prose_bytes: int
    needles: list[tuple[str, str]]
    """Words that are said exactly once, each with the id of the Claude Code or Codex session that says it."""


@dataclass
class _Outline:
    """All that a worker process needs to write one session."""

    agent: str
    size: int
    project: int = 0
    seed: int = 0
    output_size: int | None = None
    """Of every tool output; None for the usual spread."""
    needles: list[tuple[float, str]] = field(default_factory=list)
    """Each word, and how far through the file it is due."""


@dataclass(frozen=True)
class _Written:
    bytes: int
    prose_bytes: int
    needles: list[tuple[str, str]]


def generate(home: str | Path, sessions: int, seed: int, scale: float = 1.0) -> Corpus:
    """A year of history, averaging `scale` MB a session.

    Sizes are drawn from the real distributions, then all multiplied by one factor (near 0.8 at full scale)
    that fixes the total: the tail is so heavy that seeds would otherwise not be comparable.
    """

    def outline(rng: random.Random) -> list[_Outline]:
        agents = rng.choices(list(SHARES), list(SHARES.values()), k=sessions)
        projects = rng.choices(range(PROJECTS), [1 / rank for rank in range(1, PROJECTS + 1)], k=sessions)
        sizes = [rng.lognormvariate(*LOG_SIZES[agent]) for agent in agents]
        factor = sessions * MEAN_BYTES * scale / sum(sizes)
        # Renumber the projects by their share, which in a small history need not follow the weights.
        ranked = sorted(set(projects), key=projects.count, reverse=True)
        return [
            _Outline(agent, int(size * factor), ranked.index(project))
            for agent, size, project in zip(agents, sizes, projects, strict=True)
        ]

    return _corpus(home, seed, f"{sessions} sessions at scale {scale:g}", outline)


def one_huge(home: str | Path, seed: int, size: int = 2_000_000_000, agent: str = "claude") -> Corpus:
    return _corpus(home, seed, f"one {agent} session of {size} bytes", lambda _: [_Outline(agent, size)])


def many_tiny(home: str | Path, seed: int, count: int = 100_000) -> Corpus:
    """Claude Code sessions of one short exchange each, all in one project."""
    return _corpus(
        home, seed, f"{count} tiny sessions", lambda _: [_Outline("claude", 0) for _ in range(count)]
    )


def long_lines(home: str | Path, seed: int, size: int = 50_000_000) -> Corpus:
    """Ten sessions of `size` bytes, in which every tool result is a line of about 7 MB."""
    # Claude Code's line holds the output twice. Codex writes it on two lines, once escaped twice over.
    outputs = [("claude", 3_400_000), ("codex", 6_600_000)] * 5
    outlines = [_Outline(agent, size, output_size=output) for agent, output in outputs]
    return _corpus(home, seed, f"long lines in sessions of {size} bytes", lambda _: outlines)


def _corpus(
    home: str | Path, seed: int, recipe: str, outline: Callable[[random.Random], list[_Outline]]
) -> Corpus:
    """Reuse the corpus in `home` if it was finished from the same recipe and seed, else write it."""
    home = Path(home).resolve()
    manifest = home / "corpus.json"
    recipe = f"{recipe}, seed {seed}"
    facts = json.loads(manifest.read_text()) if manifest.exists() else {}
    if facts.get("recipe") != recipe:
        _claim(home, manifest)
        rng = random.Random(seed)
        facts = {"recipe": recipe, **_write_all(home, outline(rng), rng)}
        manifest.write_text(json.dumps(facts))
    needles = [(word, id) for word, id in facts["needles"]]
    return Corpus(home, _project(home, 0), facts["sessions"], facts["bytes"], facts["prose_bytes"], needles)


def _claim(home: Path, manifest: Path) -> None:
    """Clear away an earlier corpus. Only a manifest, even an empty one, proves that the files are ours."""
    folders = [home / name for name in (".claude", ".codex", ".gemini", "code") if (home / name).exists()]
    if folders and not manifest.exists():
        raise FileExistsError(f"{folders[0]} is not part of a corpus; choose an empty home")
    home.mkdir(parents=True, exist_ok=True)
    manifest.write_text("{}")
    for folder in folders:
        shutil.rmtree(folder)


def _project(home: Path, number: int) -> Path:
    return home / "code" / f"project-{number:02}"


def _write_all(home: Path, outlines: list[_Outline], rng: random.Random) -> dict[str, object]:
    for number in {outline.project for outline in outlines}:
        _project(home, number).mkdir(parents=True)
    env = {"HOME": str(home), "PATH": os.environ.get("PATH", os.defpath)}
    subprocess.run(["git", "init", "-q", "--initial-branch=main", _project(home, 0)], env=env, check=True)

    # fast-resume does not read Gemini's files, and both tools must be able to find every needle.
    searchable = [outline for outline in outlines if outline.agent != "gemini"]
    for outline in rng.choices(searchable, k=NEEDLES):
        outline.needles.append((rng.random(), Prose(rng).rare_word()))
    for outline in outlines:
        outline.seed = rng.getrandbits(64)

    write = functools.partial(_write_one, home, time.time())
    # Gemini sessions all rewrite one list of projects, so they are written by this process alone.
    written = [write(outline) for outline in outlines if outline.agent == "gemini"]
    with ProcessPoolExecutor() as pool:
        written += pool.map(write, searchable, chunksize=len(searchable) // 200 + 1)
    return {
        "sessions": len(written),
        "bytes": sum(each.bytes for each in written),
        "prose_bytes": sum(each.prose_bytes for each in written),
        "needles": [needle for each in written for needle in each.needles],
    }


def _write_one(home: Path, now: float, outline: _Outline) -> _Written:
    return _Conversation(home, outline, now).write()


class _Conversation:
    """Writes turns until the file has its size, with as much talk as keeps prose at its share."""

    def __init__(self, home: Path, outline: _Outline, now: float) -> None:
        self._outline = outline
        self._rng = rng = random.Random(outline.seed)
        self._prose = Prose(rng)
        self._prose_bytes = 0
        self._needles = sorted(outline.needles, reverse=True)
        self._duration = min(60 + outline.size / 500, YEAR / 12)
        self._end = now - rng.uniform(2 * HOUR, YEAR - self._duration)
        self._clock = Clock(self._end - self._duration)
        self._session = AGENTS[outline.agent](
            home,
            _project(home, outline.project),
            id=str(uuid.UUID(int=rng.getrandbits(128), version=4)),
            branch=rng.choice(("main", "main", f"fix/{self._prose.identifier()}")),
            clock=self._clock,
        )
        self._session.vendor_text = _vendor_text()[: min(20_000, outline.size // 12)]

    def write(self) -> _Written:
        self._turn()
        while self._progress() < 1 or self._needles:
            self._turn()
        if self._outline.size and self._rng.random() < 0.6:
            self._session.name(self._prose.title())
        needles = [(word, self._session.id) for _, word in self._outline.needles]
        return _Written(self._session.size, self._prose_bytes, needles)

    def _turn(self) -> None:
        session, prose, rng = self._session, self._prose, self._rng
        session.prompt(self._said(prose.paragraph(min(rng.lognormvariate(4.3, 1), self._prose_due()))))
        for _ in range(1 + int(rng.expovariate(1 / 10))):
            if self._progress() >= 1:
                break
            if rng.random() < 0.3 and self._prose_due() > 0:
                session.say(self._said(prose.paragraph(100)))
            if rng.random() < 0.15:
                session.edit(prose.path())
            else:
                size = self._outline.output_size or int(min(rng.lognormvariate(7, 1.4), 30_000))
                session.call(prose.command()).result(prose.output(size))
            self._clock.now = self._end - self._duration * (1 - self._progress())
        session.answer(self._said(prose.markdown(min(self._prose_due(), 6000))))

    def _progress(self) -> float:
        return min(self._session.size / max(self._outline.size, 1), 1)

    def _prose_due(self) -> float:
        return PROSE_SHARE * max(self._session.size, min(self._outline.size, 50_000)) - self._prose_bytes

    def _said(self, text: str) -> str:
        """Count `text` as prose, after putting into it the needles that are due."""
        while self._needles and self._needles[-1][0] <= self._progress():
            words = text.split(" ")
            words.insert(self._rng.randrange(1, len(words)), self._needles.pop()[1])
            text = " ".join(words)
        self._prose_bytes += len(text.encode())
        return text


@functools.cache
def _vendor_text() -> str:
    """The same in every session, as the real text is."""
    return Prose(random.Random(0)).markdown(20_000)
