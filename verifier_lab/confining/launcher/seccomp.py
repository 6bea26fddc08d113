"""A filter on system calls, for what Landlock does not govern."""

import ctypes
import errno
import os
import struct

from verifier_lab.confining.launcher.system import call

# The kernel's name for each kind of processor, and the number of each call on it. arm64 lacks the oldest calls.
PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
CALLS = {
    **{"socket": (41, 198), "socketpair": (53, 199), "io_uring_setup": (425, 425), "seccomp": (317, 277)},
    **{"open": (2, None), "openat": (257, 56), "openat2": (437, 437), "truncate": (76, 45)},
    **{"chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452)},
    **{"chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54)},
    **{"utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88)},
    **{"setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463)},
    **{"removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16), "removexattrat": (466, 466)},
    **{"kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424)},
    **{"rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240), "prlimit": (302, 261)},
    **{"setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setaffinity": (203, 122)},
    **{"sched_setparam": (142, 118), "sched_setscheduler": (144, 119), "sched_setattr": (314, 274)},
    **{"shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "mq_open": (240, 180), "mq_unlink": (241, 181)},
    **{"semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192)},
    **{"msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187)},
    **{"fcntl": (72, 25), "ioctl": (16, 29), "file_setattr": (469, 469)},
}
ALLOW, ASK, FAIL = 0x7FFF0000, 0x7FC00000, 0x50000
REFUSE, NO_SUCH_CALL, UNSUPPORTED = FAIL | errno.EPERM, FAIL | errno.ENOSYS, FAIL | errno.EOPNOTSUPP
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_Step = tuple[int, int, int, int]  # what to do, how many steps to skip if so and if not, and a value


def number_of(name: str) -> int | None:
    return CALLS[name][PROCESSORS[os.uname().machine][0]]


class Filter:
    """The first rule that fits a call gives the answer. A call that fits none is allowed."""

    def __init__(self) -> None:
        # A program could use another processor's numbers for the same calls, so those are refused.
        processor, other_numbers = PROCESSORS[os.uname().machine][1], 0x40000000
        self._steps: list[_Step] = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, processor), (_RETURN, 0, 0, NO_SUCH_CALL)]
        self._steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, other_numbers), (_RETURN, 0, 0, NO_SUCH_CALL)]

    def answer(self, answer: int, *names: str) -> None:
        for name in names:
            self._add(name, [(_RETURN, 0, 0, answer)])

    def answer_if(self, answer: int, name: str, argument: int, value: int, mask: int = 0xFFFFFFFF) -> None:
        load = (_LOAD, 0, 0, 16 + 8 * argument)
        self._add(name, [load, (_AND, 0, 0, mask), (_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, answer)])

    def install(self, *, listening: bool) -> int:
        """With `listening`, it returns the file from which the calls that get ASK are read."""
        steps = [*self._steps, (_RETURN, 0, 0, ALLOW)]
        program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        set_filter, new_listener = 1, 8
        described = struct.pack("HP", len(steps), ctypes.addressof(program))
        return call("syscall", number_of("seccomp"), set_filter, new_listener if listening else 0, described)

    def _add(self, name: str, steps: list[_Step]) -> None:
        number = number_of(name)
        if number is not None:
            self._steps += [(_LOAD, 0, 0, 0), (_IF_EQUAL, 0, len(steps), number), *steps]
