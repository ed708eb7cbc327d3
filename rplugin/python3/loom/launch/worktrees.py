"""Making and removing git worktrees."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count

from loom import files
from loom.errors import LoomError, failure_of
from loom.launch.carry import carry
from loom.launch.git import Git
from loom.paths import within
from loom.repository import Repository, find_repository
from loom.store import Store

_DRAFT = "loom-unfinished-"  # Starts the name of the folder in which a worktree is put together.
_MARK = "loom-unfinished"  # In a worktree's git directory until all is done, and locked by its maker.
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
        if self.is_unfinished(branch, path):
            return path
        for other in _branches(self._git):
            if within(branch, other) or within(other, branch):  # To git, `a/b` makes `a` a folder.
                clash = "already exists" if other == branch else "is in the way"
                raise LoomError(f"branch {other} {clash}; choose another name")
        if os.path.lexists(path):
            raise LoomError(f"folder {os.path.basename(path)} already exists; choose another name")
        return path

    def is_unfinished(self, branch: str, path: str) -> bool:
        """Whether an earlier run got all the files there, and has not done the rest."""
        if find_repository(path) != Repository(path, self.repository.git_dir):
            return False
        return os.path.exists(_mark(path)) and Git(path).value("branch", "--show-current") in (branch, "")

    def drafts(self, path: str) -> list[str]:
        """The folders in which earlier runs were cut off. They stay, as someone may have worked there."""
        places = map(os.path.split, filter(os.path.isdir, self.repository.checkouts()))
        start = os.path.join(os.path.dirname(path), _DRAFT)
        return [
            folder for folder, name in places if name == os.path.basename(path) and folder.startswith(start)
        ]

    @contextmanager
    def forking(self, branch: str, path: str, store: Store) -> Iterator[list[str]]:
        """Makes the worktree, or leaves nothing behind. Yields the nested repositories, which it lacks.

        A kill leaves no time to undo. So the worktree gets its place and its branch only once its files are
        whole, and until the caller's block has ended, another run may go on with it.
        """
        with ExitStack() as held:
            try:
                with ExitStack() as undo:
                    if self.is_unfinished(branch, path):
                        nested = []
                        held.enter_context(files.locked(_mark(path), wait=False))
                        self._open(branch, path, store, ExitStack())  # It may be in use: nothing is undone.
                    else:
                        nested = self._build(path, held, undo)
                        self._open(branch, path, store, undo)
                    undo.pop_all()
            except BlockingIOError:
                raise LoomError(f"{os.path.basename(path)} is still being made") from None
            except OSError as error:
                raise failure_of(error, "no worktree made") from error
            yield nested
            os.unlink(_mark(path))

    def _build(self, path: str, held: ExitStack, undo: ExitStack) -> list[str]:
        """Puts the files together in a draft, on no branch, and moves that to `path`."""
        parent, name = os.path.split(path)
        folder = tempfile.mkdtemp(prefix=_DRAFT, dir=parent)
        undo.callback(shutil.rmtree, folder, ignore_errors=True)
        draft = f"{folder}/{name}"
        undo.callback(self._git.value, "worktree", "remove", "--force", "--force", draft)
        self._git.run("worktree", "add", "--quiet", "--detach", "--no-checkout", draft, self._head)
        Git(draft).run("reset", "--quiet", "--hard", "--no-recurse-submodules")  # This runs no hook.
        nested = carry(self._git, Git(draft), self._head)
        held.enter_context(files.locked(_mark(draft)))
        self._git.run("worktree", "move", draft, parent)  # Refuses if `path` has been taken since.
        undo.callback(self._git.value, "worktree", "remove", "--force", "--force", path)
        os.rmdir(folder)
        undo.callback(os.rename, path, folder)  # Nor may it be half deleted in its place.
        return nested

    def _open(self, branch: str, path: str, store: Store, undo: ExitStack) -> None:
        """Gives the worktree its branch, and runs the hook, which may well record where it is."""
        git = Git(path)
        if not git.value("branch", "--show-current"):
            git.run(
                "-c", f"core.hooksPath={os.devnull}", "switch", "--quiet", "--no-track", "--create", branch
            )
            undo.callback(self._git.value, "update-ref", "-d", f"refs/heads/{branch}")
        hook = self._git.run("rev-parse", "--git-path", "hooks/post-checkout").removesuffix("\n")
        if os.access(hook := os.path.join(self.top, hook), os.X_OK):
            # As `git worktree add` runs it. An alias stands in for `git hook run`, which is new in 2.36.
            alias = f"alias.loom-hook=!unset GIT_DIR GIT_WORK_TREE; {shlex.quote(hook)}"
            git.run("-c", alias, "loom-hook", "0" * len(self._head), self._head, "1")
        store.unpin(path)  # An earlier worktree in this place may have left a pin.
        store.note_worktree(path, self.repository.git_dir, removed=False)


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


def _mark(worktree: str) -> str:
    return os.path.join(Git(worktree).run("rev-parse", "--absolute-git-dir").removesuffix("\n"), _MARK)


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
