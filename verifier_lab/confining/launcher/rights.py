"""The command's process gives up its rights, for itself and for all that it starts."""

from __future__ import annotations

import os
from importlib.machinery import ExtensionFileLoader, ModuleSpec

from verifier_lab.confining.launcher import NAMESPACES, SEATBELT, seccomp, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

INTERNET_AND_ITS_ADDRESSES = (2, 10, 16)  # IPv4, IPv6 and netlink
# nono's own rule for an open network would open Unix sockets too.
INTERNET_ON_A_MAC = (
    "(allow system-socket)",
    '(allow network-outbound (remote ip "*:*"))',
    '(allow network-inbound (local ip "*:*"))',
    '(allow network-bind (local ip "*:*"))',
)


def keep_to_the_files_of(rules: dict[str, Any]) -> None:
    nono = _load(rules["library"])
    allowed = nono.CapabilitySet()
    for paths, mode in ((rules["read"], nono.AccessMode.READ), (rules["write"], nono.AccessMode.READ_WRITE)):
        for path in paths:
            if os.path.isdir(path):
                allowed.allow_path(_as_text(path), mode)
            elif os.path.exists(path):
                allowed.allow_file(_as_text(path), mode)
    if rules["way"] == SEATBELT:
        allowed.block_network()
        for rule in INTERNET_ON_A_MAC if rules["network"] else ():
            allowed.platform_rule(rule)
    else:
        system.give_up_roots_powers()
    nono.apply(allowed)


def socket_filter(rules: dict[str, Any]) -> seccomp.Filter:
    """Docker, ssh-agent and the desktop all take orders through a Unix socket, so none is ever opened."""
    calls = seccomp.Filter()
    if rules["network"] or rules["way"] == NAMESPACES:  # where the network is the command's own
        for kind in INTERNET_AND_ITS_ADDRESSES:
            calls.answer_if(seccomp.ALLOW, "socket", 0, kind)
    for connected in (1, 5):  # any other pair of sockets could still send to a named one
        calls.answer_if(seccomp.ALLOW, "socketpair", 1, connected, mask=0xF)
    calls.answer(seccomp.REFUSE, "socket", "socketpair")
    calls.answer(seccomp.NO_SUCH_CALL, "io_uring_setup")  # it makes calls that no filter sees
    return calls


def _as_text(path: str) -> str:
    """nono takes only names in UTF-8. On Linux a name may be any bytes, so such a file is named by its number."""
    is_utf_8 = path.encode(errors="replace").decode() == path
    return path if is_utf_8 else f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def _load(library: str) -> Any:
    """nono-py's compiled part alone. `import nono_py` would also load pydantic, which takes five times as long."""
    loader = ExtensionFileLoader("_nono_py", library)
    module = loader.create_module(ModuleSpec(loader.name, loader, origin=library))
    loader.exec_module(module)
    return module
