"""Calls of the C library that Python does not offer."""

import ctypes
import os

_library = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    widened = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = getattr(_library, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def give_up_roots_powers() -> None:
    """With them, a program could read another's variables or set the clock. Only passing over files' modes is kept."""
    version_3, this_process, override_modes = 0x20080522, 0, 0b110
    header = (ctypes.c_uint32 * 2)(version_3, this_process)
    powers = (ctypes.c_uint32 * 6)()
    call("capget", header, powers)
    call("capset", header, (ctypes.c_uint32 * 6)(powers[0] & override_modes, powers[1] & override_modes))


def adopt_orphans() -> None:
    """A process whose parent ends becomes this one's child, however it was started."""
    set_child_subreaper = 36
    call("prctl", set_child_subreaper, 1, 0, 0, 0)
