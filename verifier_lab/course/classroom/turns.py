"""A queue for a room's clicks. Dozens of threads at once would spend their time on Python's lock."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Place(threading.local):
    ticket: int | None = None
    is_served = False


class Turns:
    """Threads go one by one, in the order in which each first asked.

    A click is one thread, and asks twice: for its callback, and to draw. It keeps its place, and so queues only once.
    """

    def __init__(self, longest_wait_s: float) -> None:
        self._longest_wait_s = longest_wait_s
        self._tickets = itertools.count()
        self._place = _Place()
        self._lock = threading.Lock()
        self._line: dict[int, threading.Event] = {}
        self._serving: int | None = None

    @property
    def waiting(self) -> int:
        return len(self._line)

    @contextmanager
    def take(self) -> Iterator[None]:
        """Whoever has waited too long goes ahead without a turn."""
        place = self._place
        called = threading.Event()
        if place.is_served:
            yield
            return
        with self._lock:
            place.ticket = ticket = next(self._tickets) if place.ticket is None else place.ticket
            self._line[ticket] = called
            self._call_next()
        try:
            called.wait(self._longest_wait_s)
            place.is_served = True
            yield
        finally:
            place.is_served = False
            with self._lock:
                self._line.pop(ticket, None)
                if self._serving == ticket:
                    self._serving = None
                self._call_next()

    def _call_next(self) -> None:
        if self._serving is None and self._line:
            self._serving = min(self._line)
            self._line.pop(self._serving).set()
