"""Starting a nursery (see `launcher/nursery.py`) when it is first needed. It ends with this program."""

import atexit
import socket
import subprocess
import sys
import threading
import uuid

from verifier_lab.confining import toolchain

_running: dict[str, tuple[subprocess.Popen[bytes], str]] = {}
_starting = threading.Lock()


def nursery_with(modules: str) -> str:
    """Its address. There is none on macOS, where the system's own libraries do not survive a fork."""
    if sys.platform != "linux":
        return ""
    with _starting:
        if modules not in _running or _running[modules][0].poll() is not None:
            _running[modules] = _start(modules)
        return _running[modules][1]


def _start(modules: str) -> tuple[subprocess.Popen[bytes], str]:
    address = f"\0verifier-lab-{uuid.uuid4().hex}"  # a socket with no file, so none is left behind
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-u",
                "-m",
                "verifier_lab.confining.launcher.nursery",
                str(listener.fileno()),
                modules,
            ],
            cwd="/",
            env=toolchain.variables(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,  # so that Python takes its forks' output for pipes, which they are
            stderr=subprocess.STDOUT,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    return process, address


@atexit.register
def _end_all() -> None:
    for process, _ in _running.values():
        try:
            process.communicate(timeout=1)
        except subprocess.TimeoutExpired:
            process.kill()
