"""Memory, disk and processes. What is really used is measured, since Node, Go and NumPy reserve far more than that."""

import os
import resource
import signal
import sys
import time

from verifier_lab.confining.launcher import KILLED_BY, LIMIT_MET
from verifier_lab.confining.launcher.family import Family

GB = 1_000_000_000
SMALLEST_FILE = 4096  # an empty file takes room too
WALK_EVERY_S = 2.0
THREADS_PER_PROCESS = 16


class Limits:
    def __init__(self, folder: str, memory_gb: float, disk_gb: float, processes: int) -> None:
        self._folder, self._memory_gb, self._disk_gb, self._processes = folder, memory_gb, disk_gb, processes
        self._free_at_the_last_walk = self._free_space()
        self._next_walk = time.monotonic() + WALK_EVERY_S

    def set_in_the_kernel(self) -> None:
        """Wider limits, for what could happen between two looks of the keeper."""
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_FSIZE, int(2 * self._disk_gb * GB))
        if sys.platform == "linux":  # this one counts all of the user's threads
            with open("/proc/loadavg") as load:
                on_this_machine = int(load.read().split()[3].partition("/")[2])
            _lower(resource.RLIMIT_NPROC, on_this_machine + THREADS_PER_PROCESS * self._processes)

    def exceeded_by(self, family: Family, status: int | None = None) -> str | None:
        """A sentence that names the limit. `status` is that of a command which has just ended."""
        members = family.members()
        if len(members) > self._processes:
            return f"{LIMIT_MET}started more than {self._processes} processes."
        if family.has_more_memory_than(int(self._memory_gb * GB), members):
            return f"{LIMIT_MET}used more than {self._memory_gb:g} GB of memory."
        is_worth_a_walk = self._may_have_grown(by=self._disk_gb * GB / 20 if status is None else 0)
        is_too_large = is_worth_a_walk and self._disk_used(family.open_files(members)) > self._disk_gb * GB
        if is_too_large or status == KILLED_BY + signal.SIGXFSZ:
            return f"{LIMIT_MET}used more than {self._disk_gb:g} GB of disk."
        return None

    def _may_have_grown(self, by: float) -> bool:
        """Adding up a folder is slow, so the disk's free space says when it is worth doing."""
        taken = self._free_at_the_last_walk - self._free_space()
        return taken > by or time.monotonic() > self._next_walk

    def _disk_used(self, open_files: list[str]) -> int:
        began = time.monotonic()
        self._free_at_the_last_walk = self._free_space()
        sizes = {}  # by file, which may have several names
        named = [os.path.join(parent, name) for parent, *kinds in os.walk(self._folder) for name in kinds[0] + kinds[1]]
        for paths, is_open in ((named, False), (open_files, True)):
            for path in paths:
                try:
                    facts = os.stat(path, follow_symlinks=is_open)
                except OSError:
                    continue
                if not is_open or facts.st_nlink == 0:  # a temporary file often has no name
                    sizes[facts.st_dev, facts.st_ino] = max(facts.st_blocks * 512, SMALLEST_FILE)
        self._next_walk = time.monotonic() + max(WALK_EVERY_S, 50 * (time.monotonic() - began))
        return sum(sizes.values())

    def _free_space(self) -> int:
        try:
            disk = os.statvfs(self._folder)
        except OSError:  # the run is over, and its folder is gone
            return 0
        return disk.f_bfree * disk.f_frsize


def _lower(kind: int, most: int) -> None:
    now, _ = resource.getrlimit(kind)
    if now == resource.RLIM_INFINITY or most < now:
        resource.setrlimit(kind, (most, most))
