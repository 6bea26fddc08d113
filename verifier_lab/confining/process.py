"""A child process that cannot block its parent or outlive it: both pipes are drained, and its whole tree is ended."""

import os
import queue
import shutil
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

TREE_TAG = "VERIFIER_LAB_PROCESS_TREE"  # inherited by every descendant, so one whose parent has died is still found
CHUNK_BYTES = 1 << 16
STDERR_KEPT_BYTES = 2_000  # the cause of a failure is at the end
OUTPUT_KEPT_BYTES = 100_000  # of each end
POLL_S = 0.02
POLITE_WAIT_S = 2.0  # between asking a process to end and killing it


class Finished(NamedTuple):
    status: int | None  # None if it was ended
    output: str


def run_to_the_end(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    limit_s: float,
    stop: threading.Event | None = None,
    stdin: Path | None = None,
) -> Finished:
    """Its output and its errors come as one text, without the middle of a long one.

    A command that is given `stdin` answers it, so there the errors come last, and cannot get before the answer.
    """
    output = bytearray()
    deadline = time.monotonic() + limit_s

    def keep(chunk: bytes) -> None:
        output.extend(chunk)
        del output[OUTPUT_KEPT_BYTES:-OUTPUT_KEPT_BYTES]

    with Process(command, folder, variables, stdin or Path(os.devnull), one_stream=not stdin) as process:
        while process.exit_status is None and time.monotonic() < deadline and not (stop and stop.is_set()):
            keep(process.read(POLL_S) or b"")
        status = process.exit_status
    while chunk := process.read(0):  # its last output may come after it has ended
        keep(chunk)
    text = output.decode(errors="replace")
    return Finished(status, f"{text.rstrip()}\n{process.stderr}" if process.stderr else text)


class Process:
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        variables: Mapping[str, str],
        stdin: Path | None = None,
        *,
        echo: bool = False,
        one_stream: bool = False,
    ) -> None:
        """Without a file as `stdin`, it reads what `write` sends. With `echo`, its errors are shown here too.

        With `one_stream`, its errors come among its output, in the order in which they were written.
        """
        self._tag = uuid.uuid4().hex
        self._echo = echo
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._stderr = b""
        with stdin.open("rb") if stdin else nullcontext(subprocess.PIPE) as request:
            self._child = subprocess.Popen(
                [_program(command[0], variables), *command[1:]],
                cwd=folder,
                env={**variables, TREE_TAG: self._tag},
                stdin=request,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if one_stream else subprocess.PIPE,
                bufsize=0,
                start_new_session=True,  # Ctrl-C reaches the app alone, which then ends the run in good order
            )
        self._drains = [threading.Thread(target=drain, daemon=True) for drain in (self._drain_out, self._drain_err)]
        for thread in self._drains:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        tree = self._tree()
        self._end(tree, psutil.Process.terminate)
        self._end(tree | self._tree(), psutil.Process.kill)  # a member may have ignored that, or started another
        for thread in self._drains:
            thread.join(POLITE_WAIT_S)
        if self._child.stdin:
            self._child.stdin.close()

    @property
    def exit_status(self) -> int | None:
        return self._child.poll()

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def members(self) -> list[psutil.Process]:
        """The process and its descendants. A launcher often stands between it and the program."""
        with suppress(psutil.Error):
            first = psutil.Process(self._child.pid)
            return [first, *first.children(recursive=True)]
        return []

    def last_words(self) -> str:
        """Its errors, once it has ended."""
        self._drains[1].join(POLITE_WAIT_S)
        return self.stderr

    def write(self, data: bytes) -> None:
        assert self._child.stdin
        with suppress(OSError):  # it has ended, which `read` will say
            while data:
                data = data[self._child.stdin.write(data) :]

    def read(self, timeout: float) -> bytes | None:
        """The next piece of stdout: empty if none came in time, None once it has ended and the process too."""
        try:
            return self._chunks.get(timeout=timeout)
        except queue.Empty:
            ended = self.exit_status is not None and not self._drains[0].is_alive() and self._chunks.empty()
            return None if ended else b""

    def _drain_out(self) -> None:
        assert self._child.stdout
        with self._child.stdout as pipe:
            while chunk := pipe.read(CHUNK_BYTES):
                self._chunks.put(chunk)

    def _drain_err(self) -> None:
        if not self._child.stderr:
            return
        with self._child.stderr as pipe:
            while chunk := pipe.read(CHUNK_BYTES):
                self._stderr = (self._stderr + chunk)[-STDERR_KEPT_BYTES:]
                if self._echo:
                    with suppress(OSError, ValueError):
                        sys.stderr.write(chunk.decode(errors="replace"))

    def _end(self, tree: set[psutil.Process], how: Callable[[psutil.Process], None]) -> None:
        for member in tree:
            with suppress(psutil.Error):
                how(member)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(POLITE_WAIT_S)

    def _tree(self) -> set[psutil.Process]:
        tree = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                in_session = hasattr(os, "getsid") and os.getsid(process.pid) == self._child.pid
                if in_session or process.environ().get(TREE_TAG) == self._tag:
                    tree |= {process, *process.children(recursive=True)}
        return tree


def _program(name: str, variables: Mapping[str, str]) -> str:
    """Windows starts only an .exe by its bare name, and npm is `npm.cmd`."""
    if Path(name).name != name:
        return name
    return shutil.which(name, path=variables.get("PATH")) or name
