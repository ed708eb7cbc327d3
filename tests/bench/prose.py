"""Seeded text that looks like what people, agents and tools write.

The words and the code come from Python's standard library, so a seed gives the same text only on the same
Python.
"""

import functools
import itertools
import random
import re
import sysconfig
from collections import Counter
from pathlib import Path

_LEFT_OUT = {"encodings", "site-packages", "dist-packages"}  # Tables of characters, and other people's code.
# A docstring, a comment, or a line of the language reference in pydoc_data.
_ENGLISH = re.compile(r':\n +"""((?s:.*?))"""|# (.*)|\n {10,}\'(.{40,})\'(?=\n)')


@functools.cache
def _library() -> str:
    root = Path(sysconfig.get_path("stdlib"))
    paths = [path for path in (*root.glob("*.py"), *root.glob("*/*.py")) if path.parent.name not in _LEFT_OUT]
    return "".join(path.read_text("ascii", errors="ignore") for path in sorted(paths))


class _Zipf:
    """Draws tokens by Zipf's law, ranked by how often each occurs in `tokens`."""

    def __init__(self, tokens: list[str]) -> None:
        self.ranked = [token for token, _ in Counter(tokens).most_common()]
        self._weights = list(itertools.accumulate(1 / (rank + 2.7) for rank in range(len(self.ranked))))

    def draw(self, rng: random.Random, count: int) -> list[str]:
        return rng.choices(self.ranked, cum_weights=self._weights, k=count)


@functools.cache
def _words() -> _Zipf:
    # English sets the ranks. Words that occur only in code form the tail.
    english = " ".join(map("".join, _ENGLISH.findall(_library())))
    word = re.compile(r"\ba\b|[A-Z]?[a-z]{2,20}")
    tokens = word.findall(english) + sorted(set(word.findall(_library())))
    return _Zipf([token.lower() for token in tokens])


@functools.cache
def _identifiers() -> _Zipf:
    return _Zipf(re.findall(r"\b[a-z]+(?:(?:_[a-z]+)+|(?:[A-Z][a-z]+)+)\b", _library()))


class Prose:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng

    def title(self) -> str:
        return " ".join(_words().draw(self._rng, self._rng.randint(3, 7))).capitalize()

    def identifier(self) -> str:
        return _identifiers().draw(self._rng, 1)[0]

    def path(self) -> str:
        return f"{self._rng.choice(('src', 'src/core', 'lib', 'tests'))}/{self.identifier()}.py"

    def command(self) -> str:
        program = self._rng.choice(("cat", "pytest -q", "git diff --", f'rg -n "{self.identifier()}"'))
        return f"{program} {self.path()}"

    def sentence(self) -> str:
        rng = self._rng
        words = _words().draw(rng, rng.randint(5, 22))
        words[0] = words[0].capitalize()
        for chance, form in ((0.4, "{},"), (0.06, "{} —"), (0.06, "{}’s"), (0.06, "**{}**"), (0.04, "({})")):
            if rng.random() < chance:
                position = rng.randrange(len(words) - 1)
                words[position] = form.format(words[position])
        if rng.random() < 0.35:
            words[rng.randrange(1, len(words))] = f"`{self.identifier()}`"
        return " ".join(words) + rng.choice("........?:")

    def paragraph(self, size: float) -> str:
        """Whole sentences, at least one, up to about `size` characters."""
        text = self.sentence()
        while len(text) < size:
            text += f" {self.sentence()}"
        return text

    def markdown(self, size: float) -> str:
        """An answer of about `size` characters."""
        text = self.sentence()
        while len(text) < size:
            text += f"\n\n{self._block()}"
        return text

    def _block(self) -> str:
        roll = self._rng.random()
        if roll < 0.1:
            return f"## {self.title()}"
        if roll < 0.2:
            return f"```python\n{self.identifier()} = {self.identifier()}({self.identifier()})\n```"
        if roll < 0.45:
            bullet = self._rng.choice(("-", "-", "1.", "- ✓"))
            return "\n".join(f"{bullet} {self.sentence()}" for _ in range(self._rng.randint(2, 4)))
        return self.paragraph(200)

    def output(self, size: int) -> str:
        """What a tool prints: source code, with the newlines, quotes and backslashes that JSON escapes."""
        text = ""
        while len(text) < size:
            start = self._rng.randrange(len(_library()))
            text += _library()[start : start + size - len(text)]
        return f"{text}\n\x1b[32m✓ passed\x1b[0m" if self._rng.random() < 0.1 else text

    def rare_word(self) -> str:
        """A pronounceable word that no other method returns, and that is no typo of one that they do."""
        return "".join(self._rng.choice("bdfgjkvz") + self._rng.choice("aeiou") for _ in range(6))
