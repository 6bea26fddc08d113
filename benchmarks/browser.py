"""The app as `./run.sh` starts it, and a browser to look at it with."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
START_WAIT_S = 60


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    started: float
    answered_s: float
    log: Path  # what it printed

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def chromium() -> Iterator[Browser]:
    names = os.environ.get("VERIFIER_LAB_BROWSER", ""), "chromium", "chromium-headless-shell"
    program = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@contextmanager
def running_app(
    *arguments: str, program: tuple[str, ...] = (str(ROOT / "run.sh"), "app", "--port")
) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as home, (log := Path(home, "log")).open("w") as output:
        variables = {**os.environ, "VERIFIER_LAB_CLAUDE": "off", "VERIFIER_LAB_HOME": home}
        started = time.perf_counter()
        with subprocess.Popen([*program, str(port), *arguments], env=variables, stdout=output) as process:
            try:
                while not _answers(port):
                    if process.poll() is not None or time.perf_counter() - started > START_WAIT_S:
                        raise RuntimeError("The app did not start.")
                    time.sleep(0.02)
                yield Server(process.pid, port, started, time.perf_counter() - started, log)
            finally:
                process.terminate()


def _answers(port: int) -> bool:
    with suppress(OSError):
        connection = HTTPConnection("127.0.0.1", port, timeout=START_WAIT_S)
        connection.request("GET", "/_stcore/health")
        return connection.getresponse().status == 200
    return False
