"""A Python that has done its imports. A fresh one needs over a second for the MCP SDK, and tests start hundreds.

`server.py` imports everything once, and forks for each program. `client.py` takes the place of `python` on a command
line: the fork gets its arguments, variables, folder, streams and signals, and gives it the exit status.

The manual's commands, the installs, confined programs and the tests of what a run leaves behind use a fresh Python.
"""

import atexit
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from verifier_lab.agents.mcp_client import PythonServer

HERE = Path(__file__).parent


@cache
def warm_python(*, for_apps=False):
    """The words that take the place of `python`. One for apps has also built the lesson and the first scores."""
    folder = tempfile.TemporaryDirectory(dir="/tmp")  # a socket's path has to be short
    socket = f"{folder.name}/socket"
    variables = {"PATH": os.environ["PATH"], "HOME": folder.name, "VERIFIER_LAB_HOME": folder.name}
    variables |= {"VERIFIER_LAB_CLAUDE": "off", "OPENBLAS_NUM_THREADS": "1"}  # a fork takes no threads with it
    command = [sys.executable, "-m", "tests.warm.server", socket, "apps" if for_apps else "commands"]
    server = subprocess.Popen(
        command, cwd=HERE.parents[1], env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(folder.cleanup)
    atexit.register(server.wait)
    atexit.register(server.stdin.close)  # this comes first, and ends it
    assert server.stdout.readline() == b"ready\n"
    return client_of(socket)


def client_of(socket):
    return sys.executable, "-I", "-S", str(HERE / "client.py"), socket


def run_command(arguments, variables, cwd, stdin=""):
    command = [*warm_python(), "-m", "verifier_lab", *map(str, arguments)]
    return subprocess.run(command, env=variables, cwd=cwd, input=stdin, capture_output=True, text=True, timeout=120)


def warm_entry(server, folder, python=None, entry=PythonServer.entry):
    """In place of `PythonServer.entry`: the `server.py` that Claude Code starts."""
    usual = entry(server, folder)
    program, *arguments = python or warm_python()
    return usual | {"command": program, "args": [*arguments, *usual["args"][1:]]}
