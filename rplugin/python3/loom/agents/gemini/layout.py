"""Where Gemini CLI keeps its files."""

import os
import re

from loom.agents.layout import Layout
from loom.paths import Paths


class GeminiLayout(Layout):
    name = "gemini"
    product = "Gemini"
    transcript_folders = ("tmp/*/chats",)
    transcript_name = re.compile(r"session-[\w-]+-(\w+)\.jsonl?", re.ASCII)

    @classmethod
    def of(cls, paths: Paths) -> Layout:
        # The variable stands for the home directory, not for `.gemini`.
        return cls(os.path.abspath(f"{paths.env.get('GEMINI_CLI_HOME') or paths.home}/.gemini"))


LAYOUT = GeminiLayout
