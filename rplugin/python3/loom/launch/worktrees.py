"""Making and removing git worktrees."""

import os
import shutil
from contextlib import ExitStack
from itertools import count

from loom import files
from loom.errors import LoomError, failure_of
from loom.launch.carry import carry
from loom.launch.git import Git
from loom.paths import within
from loom.repository import Repository, find_repository
from loom.store import Store

_UNFINISHED = ".loom-unfinished"  # Ends the name of a file beside a worktree, until that is whole.
_OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
}


class Source:
    """A checkout that is fit to be forked."""

    def __init__(self, directory: str) -> None:
        self.repository = repository_of(directory)
        self.top = self.repository.checkout
        self._git = Git(self.top)
        git_dir = self._git.run("rev-parse", "--absolute-git-dir").removesuffix("\n")
        self._head = self._git.value("rev-parse", "--verify", "--quiet", "HEAD^{commit}") or ""
        if not self._head:
            raise LoomError("the repository has no commit yet; make one first")
        for marker, operation in _OPERATIONS.items():
            if os.path.exists(f"{git_dir}/{marker}"):
                raise LoomError(f"{operation} is in progress; finish or abort it first")
        if self._git.run("ls-files", "--unmerged"):
            raise LoomError("the checkout has unresolved conflicts; resolve them first")

    def place_for(self, branch: str) -> str:
        """Where a new branch's worktree goes: beside the repository."""
        valid = branch[0] != "-" and branch not in ("HEAD", "@") and "\0" not in branch
        if not valid or self._git.value("check-ref-format", f"refs/heads/{branch}") is None:
            raise LoomError(f"{branch!r} is not a valid branch name")
        # A submodule's worktree would otherwise land inside the project around it.
        outer = Git(self.repository.main).value("rev-parse", "--show-superproject-working-tree")
        beside = f"{outer}-{os.path.basename(self.repository.main)}" if outer else self.repository.main
        path = f"{beside}-{branch.replace('/', '-')}"
        name = os.path.basename(path)
        if os.path.lexists(path) and os.path.exists(path + _UNFINISHED):
            advice = f"if its fork was cut off, remove it, its branch and {name}{_UNFINISHED}"
            raise LoomError(f"{name} is unfinished; {advice}")
        for other in _branches(self._git):
            if within(branch, other) or within(other, branch):  # To git, `a/b` makes `a` a folder.
                clash = "already exists" if other == branch else "is in the way"
                raise LoomError(f"branch {other} {clash}; choose another name")
        if os.path.lexists(path):
            raise LoomError(f"folder {name} already exists; choose another name")
        return path

    def fork(self, branch: str, path: str, store: Store) -> list[str]:
        """Makes the worktree, or leaves nothing behind. Returns the nested repositories, which it lacks."""
        try:
            with ExitStack() as afterwards, ExitStack() as undo:
                # The folder and the branch are claimed first, so that undoing never takes another's.
                os.mkdir(path)
                undo.callback(shutil.rmtree, path, ignore_errors=True)
                files.create(path + _UNFINISHED)  # A kill leaves no time to undo.
                afterwards.callback(os.unlink, path + _UNFINISHED)
                self._git.run("branch", "--no-track", branch, self._head)
                undo.callback(self._git.value, "update-ref", "-d", f"refs/heads/{branch}")
                undo.callback(self._git.value, "worktree", "remove", "--force", "--force", path)
                self._git.run("worktree", "add", "--quiet", path, branch)
                nested = carry(self._git, Git(path), self._head)
                store.unpin(path)  # An earlier worktree in this place may have left a pin.
                store.note_worktree(path, self.repository.git_dir, removed=False)
                undo.pop_all()
        except OSError as error:
            raise failure_of(error, "no worktree made") from error
        return nested


def repository_of(directory: str) -> Repository:
    repository = find_repository(os.path.realpath(directory))
    if repository is None:
        raise LoomError(f"not a git repository: {directory}")
    return repository


def branch_suggestions(directory: str) -> list[str]:
    """A free name after the current branch's, and the folders that other branches are in."""
    git = Git(directory)
    taken = _branches(git)
    current = git.value("branch", "--show-current") or "fork"
    free = next(name for number in count(2) if (name := f"{current}-{number}") not in taken)
    return [free, *sorted({name.rpartition("/")[0] + "/" for name in taken if "/" in name})] if taken else []


def losses(path: str) -> list[str]:
    """The ignored files that would go with a worktree. Refuses if any other work would."""
    git, name = Git(path), os.path.basename(path)
    if git.run("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"):
        raise LoomError(f"{name} has uncommitted work; commit or stash it first")
    if not git.run("for-each-ref", "--count=1", "--contains=HEAD"):
        raise LoomError(f"{name} has commits on no branch; make a branch first")
    if hidden := _hidden_edits(git):
        raise LoomError(f"{name} has uncommitted work that git is told to overlook: {', '.join(hidden)}")
    return git.fields("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")


def remove(path: str, store: Store) -> None:
    """The branch and the transcripts stay."""
    repository = repository_of(path)
    Git(repository.git_dir).run("worktree", "remove", path)
    store.note_worktree(path, repository.git_dir, removed=True)
    store.unpin(path)


def _hidden_edits(git: Git) -> list[str]:
    """Edited files that `git status` leaves out, as they are assume-unchanged or skip-worktree."""
    edited = []
    for row in git.fields("ls-files", "-v", "--stage"):
        entry, _, path = row.partition("\t")
        tag, mode, blob, _ = entry.split()
        if tag == "H" or not mode.startswith("100"):  # Watched as usual, or a link or a submodule.
            continue
        if os.path.isfile(f"{git.directory}/{path}") and git.value("hash-object", "--", path) != blob:
            edited.append(path)
    return edited


def _branches(git: Git) -> list[str]:
    return (git.value("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or "").split()
