"""All the processes that a command has started, as the keeper above them sees them."""

import os
import signal
import sys
import time


class Family:
    """On Linux, where every orphan becomes the keeper's own child."""

    def __init__(self) -> None:
        if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
            raise OSError("this kernel does not list the children of a process")

    def members(self) -> list[int]:
        found = [os.getpid()]
        for parent in found:
            for thread in _names_in(f"/proc/{parent}/task"):
                found += map(int, _text_of(f"/proc/{parent}/task/{thread}/children").split())
        return found[1:]

    def has_more_memory_than(self, limit: int, members: list[int]) -> bool:
        """The first sum is quick, but counts a page again for each process that shares it."""
        if _sum_of(members, "status", ("RssAnon:", "RssShmem:", "VmSwap:")) <= limit:
            return False
        exact = [_sum_of([each], "smaps_rollup", ("Pss_Anon:", "Pss_Shmem:", "SwapPss:")) for each in members]
        unreadable = [member for member, size in zip(members, exact, strict=True) if not size]
        return sum(exact) + _sum_of(unreadable, "status", ("RssAnon:",)) > limit

    def open_files(self, members: list[int]) -> list[str]:
        return [f"/proc/{member}/fd/{file}" for member in members for file in _names_in(f"/proc/{member}/fd")]

    def end(self) -> None:
        """A member may start another while it is being ended, so this goes on until none is left."""
        while True:
            for member in self.members():
                kill(member)
            try:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            except ChildProcessError:
                return
            time.sleep(0.001)


class RememberedFamily(Family):
    """On macOS an orphan goes to the system, so a member is known only if it was seen before its parent ended."""

    def __init__(self, packages: str) -> None:
        sys.path.append(packages)
        import psutil

        self._gone = psutil.Error
        self._keeper = psutil.Process()
        self._seen: set[psutil.Process] = set()

    def members(self) -> list[int]:
        found = set(self._keeper.children(recursive=True))
        for orphan in self._seen - found:
            try:
                found |= {orphan, *orphan.children(recursive=True)}
            except self._gone:
                continue
        self._seen = found
        return [member.pid for member in found]

    def has_more_memory_than(self, limit: int, members: list[int]) -> bool:
        total = 0
        for member in self._seen:
            try:
                total += member.memory_info().rss
            except self._gone:
                continue
        return total > limit

    def open_files(self, members: list[int]) -> list[str]:
        return []


def kill(target: int) -> None:
    try:
        os.kill(target, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):  # it has ended. macOS gives the second error for that too
        return


def _sum_of(members: list[int], file: str, fields: tuple[str, ...]) -> int:
    lines = [line for member in members for line in _text_of(f"/proc/{member}/{file}").split("\n")]
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(fields))


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:  # a process can end at any moment
        return []


def _text_of(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
