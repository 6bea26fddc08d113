"""`python launcher.py COMMAND...` gives up its own rights for good, and then becomes COMMAND.

The rules come in one variable, which `confinement.py` writes. It starts before every confined program, so it imports
little: `json` and `typing` alone would double its time.
"""

from __future__ import annotations

import ctypes
import marshal
import os
import struct
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RULES = "VERIFIER_LAB_CONFINEMENT"
TREE_TAG = "VERIFIER_LAB_PROCESS_TREE"  # inherited by every descendant, so one whose parent has died is still found
NOT_FOUND = 127  # as a shell has it
SOCKET_CALL = {"x86_64": 41, "aarch64": 198}


def confine(rules: dict[str, Any]) -> None:
    nono = _load(rules["library"])
    allowed = nono.CapabilitySet()
    for paths, mode in ((rules["read"], nono.AccessMode.READ), (rules["write"], nono.AccessMode.READ_WRITE)):
        for path in paths:
            if os.path.isdir(path):
                allowed.allow_path(path, mode)
            elif os.path.exists(path):
                allowed.allow_file(path, mode)
    if sys.platform == "linux":
        _give_up_roots_powers()
    if not rules["network"]:
        allowed.block_network()
    if sys.platform == "linux" and not rules["network"]:
        nono.apply_seccomp(allowed)  # plain `apply` lets UDP through
        _refuse_unix_sockets()
    else:
        nono.apply(allowed)


def _load(library: str) -> Any:
    """nono-py's compiled part alone. `import nono_py` would also load pydantic, which takes five times as long."""
    loader = ExtensionFileLoader("_nono_py", library)
    module = loader.create_module(ModuleSpec(loader.name, loader, origin=library))
    loader.exec_module(module)
    return module


def _give_up_roots_powers() -> None:
    """With them, a program could read another's variables or set the clock. Only passing over files' modes is kept."""
    version_3, this_process, override_modes = 0x20080522, 0, 0b110
    header = (ctypes.c_uint32 * 2)(version_3, this_process)
    powers = (ctypes.c_uint32 * 6)()
    system = ctypes.CDLL(None)
    system.capget(header, powers)
    if system.capset(header, (ctypes.c_uint32 * 6)(powers[0] & override_modes, powers[1] & override_modes)):
        raise OSError("The system refused to drop capabilities.")


def _refuse_unix_sockets() -> None:
    """nono leaves them open on Linux, and Docker, ssh-agent and the desktop all take orders through one."""
    load_word, jump_if_equal, answer = 0x20, 0x15, 0x06
    steps = [
        (load_word, 0, 0, 0),  # which system call is it?
        (jump_if_equal, 0, 3, SOCKET_CALL[os.uname().machine]),
        (load_word, 0, 0, 16),  # its first argument
        (jump_if_equal, 0, 1, 1),  # AF_UNIX
        (answer, 0, 0, 0x00050001),  # "Operation not permitted"
        (answer, 0, 0, 0x7FFF0000),  # allowed
    ]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_seccomp = 22
    as_filter = ctypes.c_ulong(2)
    if ctypes.CDLL(None).prctl(set_seccomp, as_filter, struct.pack("HP", len(steps), ctypes.addressof(program))):
        raise OSError("The system refused a seccomp filter.")


def main(command: list[str]) -> None:
    rules = marshal.loads(bytes.fromhex(os.environ[RULES]))
    # The rules are passed on because Claude Code may put this launcher in front of a command that already has it.
    ours = {name: os.environ[name] for name in (RULES, TREE_TAG) if name in os.environ}
    confine(rules)
    try:
        os.execvpe(command[0], command, rules["variables"] | ours)
    except OSError as error:
        reason = "its program was not found" if isinstance(error, FileNotFoundError) else error.strerror
        print(f"{command[0]}: {reason}", file=sys.stderr)
        sys.exit(NOT_FOUND)


if __name__ == "__main__":
    main(sys.argv[1:])
