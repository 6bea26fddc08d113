"""`python launcher/__main__.py COMMAND...` runs COMMAND under the rules that one variable holds."""

import marshal
import os
import sys


def hand_to(nursery: str, request: bytes) -> int:
    """The nursery's fork takes this process's place, with its pipes. It ends the command if the connection closes."""
    import _signal  # type: ignore[import-not-found]
    import _socket

    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(nursery)
    pipes = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))
    connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, pipes)])
    connection.sendall(request)
    _signal.signal(_signal.SIGTERM, lambda *_: connection.shutdown(_socket.SHUT_WR))
    return (connection.recv(1) or b"\1")[0]


if __name__ == "__main__":
    if os.environ["VERIFIER_LAB_CONFINEMENT"] == "applied":
        # Claude Code puts its shell's launcher in front of a server's, and Seatbelt refuses to confine twice.
        os.execvp(sys.argv[1], sys.argv[1:])
    rules = marshal.loads(bytes.fromhex(os.environ["VERIFIER_LAB_CONFINEMENT"]))
    if rules["nursery"]:
        os._exit(hand_to(rules["nursery"], marshal.dumps((rules, sys.argv[1:], os.getcwd()))))
    sys.path.append(__file__.rsplit(os.sep, 4)[0])  # Python was started without its packages, to be quick
    from verifier_lab.confining.launcher import keeper

    os._exit(keeper.launch(rules, sys.argv[1:]))
