"""Starts `verifier-lab` in a real process without importing the large libraries again each time.

One process imports them, and forks for each command. Verifier Lab itself is imported afresh in the fork.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

PRELOADED = ("click", "jinja2", "mcp.client.stdio", "mcp.server", "msgspec", "numpy", "openai", "PIL.Image", "yaml")
TIME_LIMIT_S = 120


class Commands:
    def __init__(self):
        self._folder = tempfile.gettempdir()  # a test may point that elsewhere, to see what is left behind
        variables = {"PATH": os.environ["PATH"], "OPENBLAS_NUM_THREADS": "1"}  # a fork takes no threads with it
        self._server = subprocess.Popen(
            [sys.executable, "-P", __file__], env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, arguments, variables, cwd, stdin):
        with tempfile.TemporaryDirectory(dir=self._folder) as streams:
            Path(streams, "0").write_text(stdin)
            print(json.dumps([arguments, variables, cwd, streams], default=str), file=self._server.stdin, flush=True)
            status = int(self._server.stdout.readline())
            return subprocess.CompletedProcess(arguments, status, *(Path(streams, name).read_text() for name in "12"))

    def close(self):
        self._server.communicate()


def become_the_command(arguments, variables, cwd, streams):
    signal.alarm(TIME_LIMIT_S)
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(cwd)
    sys.path[:0] = filter(None, variables.get("PYTHONPATH", "").split(os.pathsep))
    for number, mode in enumerate((os.O_RDONLY, os.O_WRONLY | os.O_CREAT, os.O_WRONLY | os.O_CREAT)):
        os.dup2(os.open(f"{streams}/{number}", mode), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = ["verifier-lab", *arguments]
    runpy.run_module("verifier_lab", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        else:
            become_the_command(*json.loads(line))
            break
