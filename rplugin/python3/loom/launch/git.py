"""The one place where git is run."""

import os
import signal
import subprocess

from loom.errors import LoomError

# Set inside hooks and `git commit`'s editor, these would point every call at one checkout.
_LOCAL_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(LoomError):
    pass


class Git:
    def __init__(self, directory: str) -> None:
        self.directory = directory

    def run(self, *args: str, input: str = "") -> str:
        env = {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}
        # Agents run git too, so loom takes no lock that it can do without.
        argv = ["git", "--no-optional-locks", "-C", self.directory, *args]
        try:
            done = subprocess.run(argv, input=os.fsencode(input), capture_output=True, env=env, check=False)
        except FileNotFoundError:
            raise LoomError("git not found: install it to use worktrees") from None
        if done.returncode:
            raise GitError(_complaint(done.stderr.decode(errors="replace"), done.returncode))
        return os.fsdecode(done.stdout)

    def value(self, *args: str) -> str | None:
        """The one line that a question gets, or None if the answer is no."""
        try:
            return self.run(*args).removesuffix("\n")
        except GitError:
            return None

    def fields(self, command: str, *args: str) -> list[str]:
        return self.run(command, "-z", *args).split("\0")[:-1]


def _complaint(stderr: str, status: int) -> str:
    ending = (status < 0 and signal.strsignal(-status)) or f"exited with status {status}"
    lines = stderr.strip().splitlines() or [ending]
    line = next((line for line in lines if line.startswith(("fatal: ", "error: "))), lines[-1])
    return "git: " + line.removeprefix("fatal: ").removeprefix("error: ")
