"""A student's Python file, run in a process of its own.

An endless loop can then be ended, and the file sees only what it is handed. This is not a sandbox: it runs as the user.
"""

import faulthandler
import json
import math
import os
import pickle
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from verifier_lab.agents.process import Process, without_key
from verifier_lab.common.loading import load_file
from verifier_lab.errors import BadInput

CALL_LIMIT_S = 10.0
IDLE_LIMIT_S = 60.0
GRACE_S = 5.0  # the process also ends itself, this much later, in case its parent was killed
POLL_S = 0.05


class UserCode:
    def __init__(self, path: Path, *, total_limit_s: float = math.inf, quiet: bool = False) -> None:
        self.path, self._total_limit_s, self._quiet = path.absolute(), total_limit_s, quiet
        self._process: Process | None = None
        self._spent_s, self._last_used, self._failure = 0.0, -math.inf, ""
        self._lock, self._running = threading.Lock(), ExitStack()
        weakref.finalize(self, self._running.close)

    def close(self) -> None:
        self._running.close()
        self._process = None

    def call(self, function: Callable[..., Any], *arguments: object, supply: Callable[[], object] | None = None) -> Any:
        """Run our own `function(module, fetch, *arguments)` over there. Its `fetch()` returns `supply()`.

        Raises `BadInput` if the file does not load, runs too long or ends Python. It is then not tried again.
        """
        with self._lock:
            if self._failure:
                raise BadInput(self._failure)
            try:
                reply = self._exchange(self._started(), (function, arguments))
                while "wants" in reply and self._process:
                    reply = self._exchange(self._process, _supplied(supply))
            except BaseException:  # it is in the middle of a call
                self.close()
                raise
            if "error" in reply:
                self._failure = str(reply["error"])
                self.close()
                raise BadInput(self._failure)
            return reply.get("result")

    def _started(self) -> Process:
        if not self._process or time.time() - self._last_used > IDLE_LIMIT_S:
            self.close()
            command = [sys.executable, "-P", "-u", "-m", __name__, str(self.path)]
            variables = without_key(os.environ)
            process = Process(command, self.path.parent if self._quiet else Path(), variables, echo=not self._quiet)
            self._process = self._running.enter_context(process)
        return self._process

    def _exchange(self, process: Process, message: object) -> dict[str, Any]:
        started, received = time.monotonic(), b""
        allowed_s = min(CALL_LIMIT_S, self._total_limit_s - self._spent_s)
        process.write(pickle.dumps(message))
        while not received.endswith(b"\n"):
            if time.monotonic() - started > allowed_s:
                limit = f"{CALL_LIMIT_S:g} seconds" if allowed_s == CALL_LIMIT_S else f"{self._total_limit_s:g} in all"
                return {"error": f"{self.path.name} did not finish in {limit}: look for an endless loop."}
            if not (chunk := process.read(POLL_S)) and process.exit_status is not None:
                return {"error": f"{self.path.name} ended Python with status {process.exit_status}."}
            received += chunk or b""
        self._spent_s, self._last_used = self._spent_s + time.monotonic() - started, time.time()
        try:
            return dict(json.loads(received))  # never a pickle, which could run code here
        except (ValueError, TypeError):
            return {"error": f"{self.path.name} wrote to a file that is not its own."}


def _supplied(supply: Callable[[], object] | None) -> object:
    try:
        return supply() if supply else None
    except BadInput as error:
        return error


def _serve(path: Path) -> None:
    # The pipes move aside, so that print() goes to standard error and input() does not wait.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    nowhere = os.open(os.devnull, os.O_WRONLY)

    def receive() -> Any:
        faulthandler.dump_traceback_later(IDLE_LIMIT_S + GRACE_S, exit=True, file=nowhere)
        try:
            message = pickle.load(requests)
        except EOFError:
            os._exit(0)
        faulthandler.dump_traceback_later(CALL_LIMIT_S + GRACE_S, exit=True, file=nowhere)
        return message

    def fetch() -> Any:
        print(json.dumps({"wants": True}), file=replies, flush=True)
        if isinstance(supplied := receive(), BadInput):
            raise supplied
        return supplied

    module = None
    while True:
        function, arguments = receive()
        try:
            module = module or load_file(path)
            reply = {"result": function(module, fetch, *arguments)}
        except BadInput as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
