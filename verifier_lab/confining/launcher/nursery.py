"""A Python that has done a slow import once, and forks for each launch. A score starts the same server many times.

`python -m ...nursery LISTENER MODULES` serves until its input ends. It has none of the user's variables, and reads a
launch only after it has forked, so no program finds a trace of another.
"""

import atexit
import gc
import importlib
import marshal
import os
import runpy
import select
import socket
import struct
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from typing import Any, NoReturn

from verifier_lab.confining.launcher import keeper


def serve(listener: socket.socket, modules: str) -> None:
    gc.disable()
    for module in (*modules.split(), "pkgutil"):  # runpy needs that one
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as caller:
            _, user, _ = struct.unpack("iII", caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
            if user == os.geteuid() and not os.fork():
                listener.close()
                _launch_for(caller)
        _collect_children(os.WNOHANG)
    _collect_children(0)


def _launch_for(caller: socket.socket) -> NoReturn:
    try:
        for number, stream in enumerate(socket.recv_fds(caller, 1, 3)[1]):
            os.dup2(stream, number)
            os.close(stream)
        with caller.makefile("rb") as request:
            rules, command, folder = marshal.load(request)
        os.chdir(folder)
        caller.send(bytes([keeper.launch(rules, command, caller.fileno(), _run_python)]))
    finally:
        os._exit(0)


def _run_python(command: list[str], variables: dict[str, Any]) -> None:
    """Do what `python FILE` or `python -P -u -m MODULE` would, for a MODULE with a `main`.

    Returns only if that takes a new Python.
    """
    is_module = command[1:4] == ["-P", "-u", "-m"]
    own = [] if is_module else [os.path.dirname(os.path.realpath(command[1]))]
    own += variables["PYTHONPATH"].split(os.pathsep)
    names = {name.partition(".")[0] for folder in own if os.path.isdir(folder) for name in os.listdir(folder)}
    would_hide_a_loaded_module = names & sys.modules.keys() - {"verifier_lab"}
    if would_hide_a_loaded_module or any(name.startswith("PYTHON") for name in variables.keys() - {"PYTHONPATH"}):
        return
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # the keeper's files
    os.environ.clear()
    os.environ.update(variables)
    sys.path[:0] = own
    tempfile.tempdir = None  # which an import may have set
    sys.argv = command[4:] if is_module else command[1:]
    status: object = 0
    try:
        if is_module:
            sys.modules[sys.argv[0]].main()
        else:
            runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:
        status = traceback.format_exc()
    _end_as_python_does(status)


def _end_as_python_does(status: object) -> NoReturn:
    if not isinstance(status, int):
        print(status, file=sys.stderr)
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status if isinstance(status, int) else 1)


def _collect_children(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
