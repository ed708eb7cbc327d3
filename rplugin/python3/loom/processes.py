"""The process table: who lives, who holds a lock, and where a process runs."""

import os
from contextlib import suppress
from functools import cached_property

import psutil


class Processes:
    def __init__(self, proc: str = "/proc") -> None:
        self._proc = proc

    @cached_property
    def namespace(self) -> str:
        """This pid namespace as Linux names it, such as `pid:[4026531836]`; empty on other systems."""
        try:
            return os.readlink(f"{self._proc}/self/ns/pid")
        except OSError:
            return ""

    def lives(self, pid: int, *, ticks: str = "", started_by: float = 0) -> bool:
        """Whether `pid` still is the process that started at `ticks` after boot, or else by `started_by`."""
        try:
            if ticks and self.namespace:
                with open(f"{self._proc}/{pid}/stat", "rb") as file:
                    fields = file.read().rpartition(b")")[2].split()
                return fields[0] != b"Z" and fields[19].decode() == ticks
            process = psutil.Process(pid)
            reused = started_by and process.create_time() > started_by + 2
            return process.status() != psutil.STATUS_ZOMBIE and not reused
        except (OSError, psutil.Error, ValueError, IndexError, OverflowError):
            return False

    def lock_holders(self, paths: list[str]) -> dict[str, int] | None:
        """The pid that holds each locked file, found without touching a lock; None where that can't be."""
        try:
            with open(f"{self._proc}/locks") as file:
                rows = [line.split() for line in file]
        except OSError:
            return None
        locks = {row[5]: int(row[4]) for row in rows if row[1] == "FLOCK"}
        by_inode = {int(place.rpartition(":")[2]): pid for place, pid in locks.items()}
        holders = {}
        for path in paths:
            with suppress(OSError, psutil.Error):
                info = os.stat(path)
                place = f"{os.major(info.st_dev):02x}:{os.minor(info.st_dev):02x}:{info.st_ino}"
                if place in locks:
                    holders[path] = locks[place]
                # On btrfs and overlayfs the table names another device than stat does.
                elif (pid := by_inode.get(info.st_ino)) and _has_open(pid, path):
                    holders[path] = pid
        return holders

    def lineage(self, pid: int) -> list[int]:
        """The process and its ancestors, nearest first."""
        pids = []
        with suppress(psutil.Error):
            while pid > 1 and pid not in pids:
                pids.append(pid)
                pid = psutil.Process(pid).ppid()
        return pids

    def arguments(self, pid: int) -> list[str]:
        try:
            return psutil.Process(pid).cmdline()
        except psutil.Error:
            return []

    def cwd(self, pid: int) -> str:
        try:
            return psutil.Process(pid).cwd()
        except psutil.Error:
            return ""

    def tty(self, pid: int) -> str:
        try:
            return psutil.Process(pid).terminal() or ""
        except psutil.Error:
            return ""

    def running(self, program: str) -> dict[int, str]:
        """The directory of each process that is `program`, or an interpreter running it."""
        return {
            pid: self.cwd(pid)
            for pid in psutil.pids()
            if program in [_stem(word) for word in self.arguments(pid) if not word.startswith("-")][:2]
        }


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _has_open(pid: int, path: str) -> bool:
    return os.path.realpath(path) in (file.path for file in psutil.Process(pid).open_files())
