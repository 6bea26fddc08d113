"""A world of the command's own: every other folder is read-only, and no other process or network is in sight."""

import os
import struct

from verifier_lab.confining.launcher.system import call

MOUNTS, QUEUES, USERS, PROCESSES, NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
BIND, RECURSIVE, PRIVATE, HARMLESS = 0x1000, 0x4000, 0x40000, 0b1110  # the last: no set-id, device or program
READ_ONLY = 1


def enter(*, with_network: bool) -> None:
    """The next child of this process is the first process of the new world. When it ends, all the others end."""
    user, group = os.geteuid(), os.getegid()
    call("unshare", USERS | PROCESSES | QUEUES | (0 if with_network else NETWORK))
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    if not with_network:
        _start_loopback()


def protect_all_but(writable: list[str]) -> None:
    here = os.getcwd()
    own = [os.fsencode(path) for path in writable if os.path.isdir(path) or os.path.isfile(path)]
    call("unshare", MOUNTS)
    call("mount", None, b"/", None, RECURSIVE | PRIVATE, None)
    call("mount", b"proc", b"/proc", b"proc", HARMLESS, None)
    for path in own:
        call("mount", path, path, None, BIND | RECURSIVE, None)
    _change_mount(b"/", add=READ_ONLY)
    for path in own:
        try:  # noqa: SIM105 - contextlib is slow to import
            _change_mount(path, remove=READ_ONLY)
        except PermissionError:  # it was read-only before
            pass
    os.chdir(here)  # which is a new mount now


def _change_mount(path: bytes, add: int = 0, remove: int = 0) -> None:
    mount_setattr, from_here, with_those_below = 442, -100, 0x8000
    change = struct.pack("4Q", add, remove, 0, 0)
    call("syscall", mount_setattr, from_here, path, with_those_below, change, len(change))


def _start_loopback() -> None:
    """So that tests can talk to a server that they start themselves."""
    internet, datagrams, set_flags, is_up = 2, 2, 0x8914, 1
    socket = call("socket", internet, datagrams, 0)
    call("ioctl", socket, set_flags, struct.pack("16sH22x", b"lo", is_up))
    os.close(socket)
