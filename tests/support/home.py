"""A scratch home directory, and an environment for it that inherits nothing from the real one."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
CAPTURES = CHECKOUT / "tests" / "captures"

# Only these programs are within a test's reach, so none can start a real agent or talk to a real tmux.
_PROGRAMS = ("cat", "env", "git", "grep", "ls", "mkdir", "mv", "nvim", "rm", "sh", "sleep", "stty", "touch")
# Read on import, before a test replaces the environment. .tools/bin serves a pytest that make didn't start.
_REAL_PATH = os.pathsep.join([*os.get_exec_path(), str(CHECKOUT / ".tools" / "bin")])


class Home:
    """Everything lives under `root`: `path` is $HOME, and `bin` is the whole of $PATH."""

    def __init__(self, root: Path) -> None:
        root = root.resolve()
        self.path = root / "home"
        self.bin = root / "bin"
        self.tmp = root / "tmp"
        for directory in (self.path, self.bin, self.tmp):
            directory.mkdir(mode=0o700, parents=True)
        for name in _PROGRAMS:
            program = shutil.which(name, path=_REAL_PATH)
            if program is None:
                raise FileNotFoundError(f"{name} is not on PATH; run the tests with `make test`")
            (self.bin / name).symlink_to(program)
        self.env = {
            "HOME": str(self.path),
            "PATH": str(self.bin),
            "SHELL": str(self.bin / "sh"),
            "TMPDIR": str(self.tmp),
            "XDG_CACHE_HOME": str(self.path / ".cache"),
            "XDG_CONFIG_HOME": str(self.path / ".config"),
            "XDG_DATA_HOME": str(self.path / ".local" / "share"),
            "XDG_STATE_HOME": str(self.path / ".local" / "state"),
            "XDG_RUNTIME_DIR": str(self.tmp),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "GIT_CEILING_DIRECTORIES": str(root),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Dev",
            "GIT_AUTHOR_EMAIL": "dev@example.com",
            "GIT_COMMITTER_NAME": "Dev",
            "GIT_COMMITTER_EMAIL": "dev@example.com",
        }

    def script(self, name: str, body: str) -> Path:
        """Put an executable on PATH. A body without a `#!` line is a shell script."""
        body = textwrap.dedent(body).lstrip()
        path = self.bin / name
        path.unlink(missing_ok=True)  # Writing through a link would overwrite the real program.
        path.write_text(body if body.startswith("#!") else f"#!/bin/sh\n{body}", encoding="utf-8")
        path.chmod(0o755)
        return path

    def repo(self, name: str = "shop") -> Path:
        """Make ~/code/<name>, a repository on `main` with a README.md in its one commit."""
        path = self.path / "code" / name
        path.mkdir(parents=True, exist_ok=True)
        (path / "README.md").write_text(f"# {name}\n", encoding="utf-8")
        self.git(path, "init", "--initial-branch=main")
        self.git(path, "add", "README.md")
        self.git(path, "commit", "--message=Start")
        return path

    def git(self, cwd: Path, *args: str | Path) -> str:
        """Run git, which must succeed, and return its output without the last newline."""
        return _output(self._run(["git", *args], cwd)).removesuffix("\n")

    def loom(self, *args: str, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        """Run the checkout's `loom-nvim` command."""
        return self._run([sys.executable, "-I", CHECKOUT / "rplugin/python3/loom/__main__.py", *args], cwd)

    def json(self, *args: str, cwd: Path | None = None) -> Any:
        """Run `loom-nvim <args> --json`, which must succeed, and decode its output."""
        return json.loads(_output(self.loom(*args, "--json", cwd=cwd)))

    def load_captures(self) -> None:
        """Copy in the real agents' files, byte for byte (they still say /home/dev), with fresh mtimes."""
        shutil.copytree(CAPTURES / "home", self.path, copy_function=shutil.copyfile, dirs_exist_ok=True)

    def _run(self, argv: list[str | Path], cwd: Path | None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            argv,
            cwd=cwd or self.path,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )


def _output(result: subprocess.CompletedProcess[str]) -> str:
    assert result.returncode == 0, f"{result.args} exited with {result.returncode}:\n{result.stderr}"
    return result.stdout
