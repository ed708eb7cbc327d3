"""hatchling's build hook: puts the Lua and the manual into the wheel, where `loom-nvim` looks for them."""

import re
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_RUNTIME = ("lua/**/*.lua", "plugin/*.lua", "doc/*.txt")
_TAG = re.compile(r"(?<!\S)\*([^\s*|]+)\*(?!\S)")
_EXAMPLE = re.compile(r"(?<!\S)>[a-z0-9]*\n(?:(?:[ \t].*)?\n)*")


class RuntimeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        root = Path(self.root)
        files = {path: path.relative_to(root) for pattern in _RUNTIME for path in root.glob(pattern)}
        tags = Path(self._scratch.name, "tags")
        tags.write_text(_help_tags(root / "doc"), encoding="utf-8")
        files[tags] = Path("doc/tags")
        build_data["force_include"] |= {str(path): f"loom/runtime/{name}" for path, name in files.items()}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _help_tags(folder: Path) -> str:
    """What `:helptags` writes. A build may have no Neovim, and an installed package may be read-only."""
    lines = []
    for path in folder.glob("*.txt"):
        for tag in _TAG.findall(_EXAMPLE.sub("\n", path.read_text(encoding="utf-8"))):
            pattern = re.sub(r"[\\/]", r"\\\g<0>", tag)
            lines.append(f"{tag}\t{path.name}\t/*{pattern}*\n")
    return "".join(sorted(lines))
