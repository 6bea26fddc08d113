"""A user's Python file, run in a confined process of its own.

An endless loop can then be ended, and the file sees only its own folder and what it is handed.
"""

import errno
import json
import math
import os
import pickle
import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from verifier_lab.confining import user_host
from verifier_lab.confining.confinement import Confinement, limit_named_in
from verifier_lab.confining.launcher import KILLED_BY
from verifier_lab.confining.process import Process
from verifier_lab.errors import BadInput, LabError

CALL_LIMIT_S = 10.0
POLL_S = 0.05
PAUSE_S = 0.5  # a longer gap between two polls means that this program was paused, or that the machine slept
GRADING_PATIENCE = 5  # in grading, time without a processor counts one fifth, since the machine may be busy
KILLED = (-9, -signal.SIGTERM, KILLED_BY + 9, KILLED_BY + signal.SIGTERM)  # as when the machine runs out of memory
DISK_FULL = (os.strerror(errno.ENOSPC), "disk is full", "Disk quota exceeded")


class _Unfinished(Exception):
    """The process gave no answer, and its file may be the cause."""


class UserCode:
    def __init__(
        self,
        path: Path,
        *,
        call_limit_s: float | None = None,
        total_limit_s: float = math.inf,
        grading: bool = False,
        confinement: Confinement | None = None,
        folder: Path | None = None,
    ) -> None:
        """It may write in `folder`. Without one, it gets an empty folder that is removed afterwards.

        In `grading` it prints nothing, a call that gets no answer is made once more, and the machine's own trouble
        is told apart from the file's.
        """
        self.path = path.absolute()
        self._grading = grading
        self._folder = folder
        self.trouble = ""  # the machine's, if it has had any
        self._patience = GRADING_PATIENCE if grading else 1
        self._call_limit_s = call_limit_s or CALL_LIMIT_S
        self._total_limit_s = total_limit_s
        given = confinement or Confinement()
        neighbours = [] if Path.home().resolve().is_relative_to(self.path.parent.resolve()) else [self.path.parent]
        self._confinement = replace(given, read=(*given.read, *neighbours, self.path))  # it may be a link
        self._process: Process | None = None
        self._members: list[psutil.Process] = []
        self._spent_s, self._last_used, self._failure = 0.0, -math.inf, ""
        self._lock = threading.Lock()
        self._running = ExitStack()
        weakref.finalize(self, self._running.close)

    def close(self) -> None:
        self._running.close()
        self._process = None

    def call(self, function: Callable[..., Any], *arguments: object, supply: Callable[[], object] | None = None) -> Any:
        """Run our own `function(module, fetch, *arguments)` over there. Its `fetch()` returns `supply()`.

        Raises `BadInput` if the file does not load, runs too long or ends Python. It is then not tried again.
        Raises `LabError` if the trouble is the machine's.
        """
        with self._lock:
            if self._failure:
                raise BadInput(self._failure)
            try:
                reply = self._reply_to((function, arguments), supply, again=self._grading)
            except (OSError, LabError) as error:
                self.trouble = f"This machine could not run {self.path.name}: {str(error).removesuffix('.')}."
                raise LabError(self.trouble) from None
            if "error" in reply:
                self._failure = str(reply["error"])
                self.close()
                raise BadInput(self._failure)
            return reply.get("result")

    def _reply_to(self, message: object, supply: Callable[[], object] | None, *, again: bool) -> dict[str, Any]:
        has_started = False
        try:
            process = self._started()
            has_started = True
            reply = self._exchange(process, message)
            while "wants" in reply:
                reply = self._exchange(process, _supplied(supply))
        except _Unfinished as unfinished:
            was_killed = self._process is not None and self._process.exit_status in KILLED
            self.close()
            if again:
                return self._reply_to(message, supply, again=False)
            if self._grading and not has_started:
                raise LabError("Python did not start") from None
            if self._grading and was_killed:
                raise LabError("it was killed twice, perhaps for lack of memory") from None
            return {"error": str(unfinished)}
        except BaseException:  # it is in the middle of a call
            self.close()
            raise
        if self._grading and any(words in str(reply) for words in DISK_FULL):
            raise LabError("the disk is full")
        return reply

    def _started(self) -> Process:
        if not self._process or time.time() - self._last_used > user_host.IDLE_LIMIT_S:
            self.close()
            folder = self._folder or Path(
                self._running.enter_context(TemporaryDirectory(prefix="verifier-lab-", ignore_cleanup_errors=True))
            )
            longest_s = self._call_limit_s * self._patience
            command = [sys.executable, "-P", "-u", "-m", user_host.__name__, str(self.path), str(longest_s)]
            is_one_of_many = self._folder is not None and not self._grading  # a judge is started for each run
            launch = self._confinement.launch(command, folder, imports=user_host.__name__ if is_one_of_many else "")
            process = Process(launch.command, folder, launch.variables, echo=not self._grading)
            self._process = self._running.enter_context(process)
            self._members = []
            self._exchange(process, None)  # it answers before it loads the file
            self._members = process.members() if self._grading else []
        return self._process

    def _exchange(self, process: Process, message: object) -> dict[str, Any]:
        received, used_s = b"", 0.0
        then = time.monotonic()
        processor_then = _processor_s(self._members)
        process.write(pickle.dumps(message))
        while not received.endswith(b"\n"):
            if used_s > self._call_limit_s:
                limit = f"{self._call_limit_s:g} seconds"
                raise _Unfinished(f"{self.path.name} did not finish in {limit}: look for an endless loop.")
            if self._spent_s + used_s > self._total_limit_s:
                return {"error": f"{self.path.name} is too slow: it used its {self._total_limit_s:g} seconds in all."}
            chunk = process.read(POLL_S)
            if not chunk and process.exit_status is not None:
                if met := limit_named_in(process.last_words()):
                    return {"error": f"{self.path.name} did not finish. {met} Look for an endless loop."}
                raise _Unfinished(f"{self.path.name} ended Python with status {process.exit_status}.")
            received += chunk or b""
            now = time.monotonic()
            processor_now = _processor_s(self._members)
            waited_s = min(now - then, PAUSE_S)
            worked_s = min(processor_now - processor_then, waited_s)  # several threads count as one
            used_s += max(worked_s, waited_s / self._patience)
            then, processor_then = now, processor_now
        self._spent_s += used_s
        self._last_used = time.time()
        try:
            return dict(json.loads(received))  # never a pickle, which could run code here
        except (ValueError, TypeError):
            return {"error": f"{self.path.name} wrote to a file that is not its own."}


def _processor_s(members: list[psutil.Process]) -> float:
    with suppress(psutil.Error):
        return sum(times.user + times.system for times in (member.cpu_times() for member in members))
    return 0.0


def _supplied(supply: Callable[[], object] | None) -> object:
    try:
        return supply() if supply else None
    except BadInput as error:
        return error
