"""Starting the page's server. It listens on loopback, and its link holds a secret."""

import random
import socket
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from verifier_lab.course.homework.desk import Desk
from verifier_lab.course.homework.page.routes import LOOPBACK, MarkingPage
from verifier_lab.errors import LabError

GOODBYE_S = 3
PORTS = range(20_000, 30_000)  # below those that the system hands out, so ours is still free the next time
TRIES = 20


def serve(desk: Desk, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. `announce` is given the link."""
    secret, last_port = desk.store.page()
    listener = _listen(last_port)
    with closing(listener), suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small reply waits 40 ms
        port = listener.getsockname()[1]
        desk.store.keep_port(port)
        app = MarkingPage(desk, secret, port)
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=GOODBYE_S
        )
        announce(f"http://{LOOPBACK}:{port}/{secret}/")
        uvicorn.Server(config).run([listener])


def _listen(last_port: int) -> socket.socket:
    for port in filter(None, [last_port, *random.sample(PORTS, TRIES)]):
        with suppress(OSError):  # another program has it
            return socket.create_server((LOOPBACK, port))
    raise LabError("The marking page could not get a port on this computer. Your marks are saved.")
