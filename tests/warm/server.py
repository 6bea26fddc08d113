"""`python -m tests.warm.server SOCKET commands|apps` forks for each client, until its own input ends."""

import gc
import importlib
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from functools import partialmethod

import verifier_lab
from tests.warm import client_of, warm_entry
from verifier_lab.agents.mcp_client import PythonServer

LIBRARIES = ("charset_normalizer", "mcp.client.stdio", "openai")  # which Verifier Lab imports late
NOT_FOR_COMMANDS = ("verifier_lab.__main__", "verifier_lab.confining.launcher.", "verifier_lab.ui")


def import_everything():
    modules = [module.name for module in pkgutil.walk_packages(verifier_lab.__path__, "verifier_lab.")]
    for name in (*LIBRARIES, *modules):
        if not name.startswith(NOT_FOR_COMMANDS):
            importlib.import_module(name)


def get_ready_for_apps():
    from verifier_lab.course.classroom import workspace
    from verifier_lab.ui import hosting, housekeeping  # noqa: F401

    housekeeping.warm_up_lesson()
    housekeeping.warm_up_pages()
    workspace.PROJECTOR_PAUSE_S = 0  # no audience has to follow


def fork_for_a_client(listener):
    """Returns only in a fork, with its client's connection."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.setsid()  # Ctrl-C reaches a program through its client alone
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return connection
        connection.close()
    os._exit(0)


def look_after(program, connection, from_the_client):
    def pass_on_signals():
        with suppress(OSError):
            while number := from_the_client.read(1):
                os.kill(program, number[0])
            os.kill(program, signal.SIGKILL)  # as the client was

    threading.Thread(target=pass_on_signals, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
    with suppress(OSError):
        connection.send(str(status).encode())
    os._exit(0)


def become(arguments, variables, folder, streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    tempfile.tempdir = None
    sys.path[:0] = filter(None, variables.get("PYTHONPATH", "").split(os.pathsep))
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


def main(address, purpose):
    gc.disable()
    import_everything()
    if purpose == "apps":
        get_ready_for_apps()
    else:
        PythonServer.entry = partialmethod(warm_entry, python=client_of(address))
    gc.freeze()
    gc.enable()
    listener = socket.create_server(address, family=socket.AF_UNIX)
    print("ready", flush=True)

    connection = fork_for_a_client(listener)
    streams = socket.recv_fds(connection, 1, 3)[1]
    from_the_client = connection.makefile("rb")
    request = marshal.load(from_the_client)
    if program := os.fork():
        for stream in streams:
            os.close(stream)
        look_after(program, connection, from_the_client)
    from_the_client.close()
    connection.close()
    become(*request, streams)


main(*sys.argv[1:])
