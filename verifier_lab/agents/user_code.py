"""A user's Python file, run in a confined process of its own.

An endless loop can then be ended, and the file sees only its own folder and what it is handed.
"""

import json
import math
import pickle
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from verifier_lab.agents import user_host
from verifier_lab.agents.process import Process
from verifier_lab.common.confinement import Confinement
from verifier_lab.errors import BadInput

CALL_LIMIT_S = 10.0
POLL_S = 0.05


class UserCode:
    def __init__(
        self,
        path: Path,
        *,
        call_limit_s: float | None = None,
        total_limit_s: float = math.inf,
        quiet: bool = False,
        confinement: Confinement | None = None,
        folder: Path | None = None,
    ) -> None:
        """It may write in `folder`. Without one, it gets an empty folder that is removed afterwards."""
        self.path, self._quiet, self._folder = path.absolute(), quiet, folder
        self._call_limit_s, self._total_limit_s = call_limit_s or CALL_LIMIT_S, total_limit_s
        given = confinement or Confinement()
        neighbours = [] if Path.home().resolve().is_relative_to(self.path.parent.resolve()) else [self.path.parent]
        self._confinement = replace(given, read=(*given.read, *neighbours, self.path))  # it may be a link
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
        if not self._process or time.time() - self._last_used > user_host.IDLE_LIMIT_S:
            self.close()
            folder = self._folder or Path(
                self._running.enter_context(TemporaryDirectory(prefix="verifier-lab-", ignore_cleanup_errors=True))
            )
            command = [sys.executable, "-P", "-u", "-m", user_host.__name__, str(self.path), str(self._call_limit_s)]
            launch = self._confinement.launch(command, folder)
            process = Process(launch.command, folder, launch.variables, echo=not self._quiet)
            self._process = self._running.enter_context(process)
        return self._process

    def _exchange(self, process: Process, message: object) -> dict[str, Any]:
        started, received = time.monotonic(), b""
        allowed_s = min(self._call_limit_s, self._total_limit_s - self._spent_s)
        process.write(pickle.dumps(message))
        while not received.endswith(b"\n"):
            if time.monotonic() - started > allowed_s:
                limit = f"{allowed_s:g} seconds"
                if allowed_s < self._call_limit_s:
                    limit = f"{self._total_limit_s:g} in all"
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
