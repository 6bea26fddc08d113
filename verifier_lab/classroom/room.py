"""A room of visitors on one machine. Each has a temporary folder, which goes when the app ends."""

import ipaddress
import re
import secrets
import shutil
import socket
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from verifier_lab.classroom.workspace import Limits, Workspace
from verifier_lab.errors import LabError

VISITOR_ID = re.compile(r"[0-9a-f]{32}")
MAX_VISITORS = 300
MAX_BYTES = 2 * 10**9  # for the whole room
IDLE_S = 4 * 3600  # longer than any class


def new_visitor_id() -> str:
    return secrets.token_hex(16)


@dataclass
class Classroom:
    folder: Path
    url: str
    _last_seen: dict[str, float] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def workspace(self, visitor_id: str) -> Workspace:
        if not VISITOR_ID.fullmatch(visitor_id):
            raise LabError("Your visitor cookie is damaged. Reload the page.")
        with self._lock:
            if visitor_id not in self._last_seen and len(self._last_seen) >= MAX_VISITORS:
                raise LabError(
                    f"This classroom is full, with {MAX_VISITORS} visitors. Ask the host for the lesson file."
                )
            self._last_seen[visitor_id] = time.monotonic()
        return Workspace(self.folder / visitor_id, Limits())

    def sweep(self) -> None:
        """Remove the work of those who left long ago, and then of the longest idle while the room holds too much."""
        with self._lock:
            longest_idle_first = sorted(self._last_seen.items(), key=lambda visitor: visitor[1])
        sizes = {visitor_id: _size_of(self.folder / visitor_id) for visitor_id, _ in longest_idle_first}
        for visitor_id, seen in longest_idle_first:
            if time.monotonic() - seen > IDLE_S or sum(sizes.values()) > MAX_BYTES:
                with self._lock:
                    del self._last_seen[visitor_id], sizes[visitor_id]
                shutil.rmtree(self.folder / visitor_id, ignore_errors=True)


def _size_of(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.rglob("*"))
    except OSError:  # its visitor is changing it; the next sweep will count it
        return 0


def local_addresses() -> list[str]:
    """This machine's addresses, the likeliest for a room first. They are read from its interfaces: nobody is asked."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name, ipaddress.IPv4Address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
    ]
    virtual = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "tailscale", "bridge")
    found.sort(key=lambda each: (each[1].is_loopback, each[1].is_link_local, each[0].lower().startswith(virtual)))
    return [str(address) for _, address in found]
