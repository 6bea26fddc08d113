"""Where there are no namespaces, the kernel asks the keeper about each call that could change what lies outside.

The keeper opens the file itself, sees where it lies, and makes the change. If it only said yes, the program could name
another file in the meantime.
"""

import ctypes
import errno
import os
import socket
import struct

from verifier_lab.confining.launcher import seccomp
from verifier_lab.confining.launcher.family import Family
from verifier_lab.confining.launcher.seccomp import ASK, NO_SUCH_CALL, REFUSE, UNSUPPORTED, Filter
from verifier_lab.confining.launcher.system import call

# The arguments of each call: `at` is an open file or folder, and `path` leads on from it.
ON_FILES = {
    "chmod": "path mode",
    "fchmod": "at mode",
    "fchmodat": "at path mode",
    "fchmodat2": "at path mode flags",
    "chown": "path user group",
    "lchown": "path user group",
    "fchown": "at user group",
    "fchownat": "at path user group flags",
    "utimensat": "at path times flags",
    "truncate": "path length",
}
SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")  # each names its target first
ATTRIBUTES = [
    name for name in seccomp.CALLS if "xattr" in name or name == "file_setattr"
]  # one of them holds who may read a file
SHARED_BY_NUMBER = [name for name in seccomp.CALLS if name.startswith(("shm", "sem", "msg", "mq_"))]
ON_A_PROCESS = ["prlimit", *(name for name in seccomp.CALLS if name.startswith("sched_"))]  # 0 is the caller
FROM_HERE, NO_FOLLOW = -100, 0x100
RECEIVE, SEND, GO_ON = 0xC0502100, 0xC0182101, 1
QUESTION = struct.Struct("QIIiIQ6q")
LONGEST_PATH = 4096
LANDLOCK_WITH_SIGNALS = 6


def _add_rules(rules: Filter) -> None:
    rules.answer(ASK, *ON_FILES)
    rules.answer(UNSUPPORTED, *ATTRIBUTES)  # as some disks do, so programs expect it
    rules.answer(REFUSE, "utime", "utimes", "futimesat")
    rules.answer(NO_SUCH_CALL, "openat2")  # a filter cannot see its flags
    for name, flags in (("open", 1), ("openat", 2)):  # old kernels let this empty a file that may only be read
        rules.answer_if(REFUSE, name, flags, os.O_TRUNC | os.O_RDONLY, mask=os.O_TRUNC | os.O_ACCMODE)
        rules.answer_if(REFUSE, name, flags, os.O_TRUNC | os.O_ACCMODE, mask=os.O_TRUNC | os.O_ACCMODE)
    for name in ON_A_PROCESS:
        rules.answer_if(seccomp.ALLOW, name, 0, 0)
    for name, all_of_a_user in (("setpriority", 2), ("ioprio_set", 3)):
        rules.answer_if(REFUSE, name, 0, all_of_a_user)
        rules.answer_if(seccomp.ALLOW, name, 1, 0)
    rules.answer(REFUSE, *ON_A_PROCESS, "setpriority", "ioprio_set", *SHARED_BY_NUMBER)
    if _landlock_version() < LANDLOCK_WITH_SIGNALS:
        rules.answer(ASK, *SIGNALS)
        rules.answer(NO_SUCH_CALL, "pidfd_send_signal")
        for name, order in (("fcntl", 8), ("fcntl", 15), ("ioctl", 0x8901), ("ioctl", 0x8902)):
            rules.answer_if(REFUSE, name, 1, order)  # each names a process that a file should signal


def _landlock_version() -> int:
    create_ruleset, only_the_version = 444, 1
    return call("syscall", create_ruleset, None, 0, only_the_version)


class Referee:
    """Made before the command's process is, so that the command can hand over the kernel's questions."""

    def __init__(self, writable: list[str], family: Family) -> None:
        self._writable = [os.path.realpath(path) for path in writable if os.path.isdir(path) or os.path.isfile(path)]
        self._family = family
        self._names = {seccomp.number_of(name): name for name in (*ON_FILES, *SIGNALS)}
        self._keepers_end, self._commands_end = socket.socketpair()

    def take_questions_of(self, rules: Filter) -> None:
        """In the command's process."""
        _add_rules(rules)
        questions = rules.install(listening=True)
        socket.send_fds(self._commands_end, [b"."], [questions])
        os.close(questions)

    def take_over(self) -> list[int]:
        """In the keeper: the file of questions. There is none if the command could not be confined."""
        self._commands_end.close()
        return socket.recv_fds(self._keepers_end, 1, 1)[1]

    def answer(self, questions: int) -> None:
        question = ctypes.create_string_buffer(QUESTION.size)
        try:
            call("ioctl", questions, RECEIVE, question)
        except OSError:  # the caller has ended
            return
        ticket, caller, _, number, _, _, *arguments = QUESTION.unpack(question.raw)
        name = self._names[number]
        failure, flags = 0, 0
        try:
            if name in SIGNALS:
                self._require_in_the_family(_as_int(arguments[0]))
                flags = GO_ON
            else:
                given = dict(zip(ON_FILES[name].split(), arguments, strict=False))
                self._change_file(caller, {"flags": NO_FOLLOW if name == "lchown" else 0} | given)
        except OSError as error:
            failure = error.errno or errno.EPERM
        try:
            call("ioctl", questions, SEND, struct.pack("QqiI", ticket, 0, -failure, flags))
        except OSError:
            return

    def _require_in_the_family(self, target: int) -> None:
        """0 is the caller's own group, and below -1 is another. Only the family has the command's session."""
        if target == 0:
            return
        members = self._family.members()
        if target < -1 and -target in map(_group_of, members):
            return
        if target > 0 and any(os.path.exists(f"/proc/{member}/task/{target}") for member in members):
            return
        raise OSError(errno.EPERM if target == -1 or os.path.exists(f"/proc/{abs(target)}") else errno.ESRCH, "")

    def _change_file(self, caller: int, given: dict[str, int]) -> None:
        opened = _open(caller, given)
        try:
            file = f"/proc/self/fd/{opened}"
            place = os.readlink(file)
            if not any(f"{place}/".startswith(f"{folder.rstrip('/')}/") for folder in self._writable):
                raise OSError(errno.EPERM, "")
            if "mode" in given:
                os.chmod(file, given["mode"] & 0o7777)
            elif "user" in given:
                os.chown(file, _as_int(given["user"]), _as_int(given["group"]))
            elif "length" in given:
                os.truncate(file, given["length"])
            else:
                times = _read(caller, given["times"], 32) if given["times"] else None
                call("utimensat", FROM_HERE, file.encode(), times, 0)
        finally:
            os.close(opened)


def _open(caller: int, given: dict[str, int]) -> int:
    """The file that a call names, found as its caller would find it."""
    at = _as_int(given.get("at", FROM_HERE))
    start = f"/proc/{caller}/cwd" if at == FROM_HERE else f"/proc/{caller}/fd/{at}"
    path = os.fsdecode(_read(caller, given["path"], LONGEST_PATH).partition(b"\0")[0]) if given.get("path") else ""
    if not path:
        return os.open(start, os.O_PATH)
    if path.startswith("/proc/self/"):  # the C library reaches a file that way
        path = f"/proc/{caller}/{path.removeprefix('/proc/self/')}"
    return os.open(os.path.join(start, path), os.O_PATH | (os.O_NOFOLLOW if given["flags"] & NO_FOLLOW else 0))


def _read(caller: int, address: int, size: int) -> bytes:
    memory = os.open(f"/proc/{caller}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address).ljust(size, b"\0")
    finally:
        os.close(memory)


def _group_of(process: int) -> int | None:
    try:
        return os.getpgid(process)
    except ProcessLookupError:
        return None


def _as_int(argument: int) -> int:
    """The kernel reads only the lower half of an argument that is a C `int`."""
    return ctypes.c_int(argument).value
