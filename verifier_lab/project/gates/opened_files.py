"""Which of some files are opened while a command runs. Linux tells this, through inotify, and changes no file."""

import ctypes
import glob
import os
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

# From <sys/inotify.h>.
OPENED, EVENTS_WERE_LOST, DO_NOT_FOLLOW_LINKS, ONLY_ONCE = 0x20, 0x4000, 0x0200_0000, 0x8000_0000
EVENT = struct.Struct("iIII")  # the number of the watch, what happened, and two fields that are empty for a file


class Watch:
    """It sees every program on this machine, by whichever path or link that reaches a file."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self._names: dict[int, str] = {}
        self._events = -1
        self._is_complete = False
        if sys.platform == "linux":
            self._system = ctypes.CDLL(None)
            self._events = self._system.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            self._is_complete = self._events >= 0 and all(
                self._add(path, name) for name in names for path in _forms_of(folder / name)
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._events >= 0:
            os.close(self._events)

    def opened(self) -> set[str] | None:
        """The names of those that were opened, or None if this system cannot tell."""
        found = set()
        with suppress(BlockingIOError):  # there are no more events
            while self._is_complete:
                for number, what, _, _ in EVENT.iter_unpack(os.read(self._events, 1024 * EVENT.size)):
                    if what & EVENTS_WERE_LOST:
                        self._is_complete = False
                    elif what & OPENED:
                        found.add(self._names[number])
        return found if self._is_complete else None

    def _add(self, path: Path, name: str) -> bool:
        wanted = ctypes.c_uint32(OPENED | DO_NOT_FOLLOW_LINKS | ONLY_ONCE)
        number: int = self._system.inotify_add_watch(self._events, os.fsencode(path), wanted)
        self._names[number] = name
        return number >= 0


def _forms_of(path: Path) -> list[Path]:
    """Python opens only the compiled form of a file that it has imported before."""
    compiled = path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc") if path.suffix == ".py" else ()
    return [each for each in (path, *compiled) if each.is_file()]
