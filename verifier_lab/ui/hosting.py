"""Starting and ending the web server. On its own it serves this machine alone; as a classroom, the local network."""

import asyncio
import ctypes
import errno
import gc
import importlib
import os
import socket
import sys
import tempfile
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import click
import streamlit as st
from starlette.middleware import Middleware

from verifier_lab.agents.runs import stop_all_runs
from verifier_lab.classroom import Classroom, local_addresses
from verifier_lab.course import course_folder, shipped_course
from verifier_lab.errors import BadInput, LabError
from verifier_lab.ui import visitor
from verifier_lab.ui.doorkeeper import Doorkeeper
from verifier_lab.workspace import Limits

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = "0.0.0.0"
USUAL_PORTS = range(8501, 8521)
HOUSEKEEPING_S = 20
WARM_UP_DELAY_S = 4  # after the first page has been painted
SLOW_IMPORTS = ("verifier_lab.ui.pages.run", "mcp.server", "verifier_lab.ui.pages.workbench")


def serve(port: int | None, *, classroom: bool, address: str | None, open_browser: bool) -> None:
    listen_on = address or (EVERY_ADDRESS if classroom else LOOPBACK)
    port = _free_port(listen_on, port)
    reachable_at = local_addresses() if listen_on == EVERY_ADDRESS else [listen_on]
    hosts = ["localhost", LOOPBACK, *reachable_at]
    options = _shipped_options() | {"server.address": listen_on, "server.port": port, "logger.hideWelcomeMessage": True}
    url = f"http://{reachable_at[0] if classroom else 'localhost'}:{port}"
    with ExitStack() as cleanup:
        if classroom:
            name = socket.gethostname().lower()
            hosts += [name, f"{name}.local"]
            os.environ["VERIFIER_LAB_CLAUDE"] = "off"  # a second lock, behind the workspace's own
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="verifier-lab-classroom-"))
            visitor.classroom = Classroom(Path(folder), url)
            options |= {"server.maxUploadSize": Limits().upload_bytes // 10**6, "server.maxMessageSize": 25}
            options |= {"client.showErrorDetails": "none"}  # a traceback would show the host's paths
            _warm_up()  # before the room arrives all at once

        @asynccontextmanager
        async def lifespan(_: st.App) -> AsyncIterator[None]:
            _announce(url, reachable_at[1:] if classroom else None)
            if open_browser and sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=(url + "/join" * classroom,), daemon=True).start()
            chores = asyncio.create_task(_keep_house())
            yield
            chores.cancel()
            await asyncio.to_thread(stop_all_runs)

        doorkeeper = Middleware(Doorkeeper, hosts=hosts, gives_cookies=classroom)
        app = st.App(course_folder() / "app.py", middleware=[doorkeeper], lifespan=lifespan)
        cleanup.callback(stop_all_runs)
        with suppress(KeyboardInterrupt):
            app.run(config=options | {"server.allowedHosts": hosts})


def _shipped_options() -> dict[str, Any]:
    """`.streamlit/config.toml`, which Streamlit would find only from inside the course folder."""

    def flat(table: dict[str, Any], prefix: str) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for name, value in table.items():
            options |= flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        return options

    return flat(tomllib.loads((shipped_course() / ".streamlit/config.toml").read_text(encoding="utf-8")), "")


def _free_port(address: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            socket.create_server((address, port)).close()
            return port
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise BadInput(f"{address} is not an IPv4 address of this machine.") from None
    taken = f"Port {wanted} is" if wanted else f"Ports {USUAL_PORTS[0]} to {USUAL_PORTS[-1]} are"
    raise LabError(f"{taken} in use or not allowed. Choose another with --port.")


def _announce(url: str, other_addresses: list[str] | None) -> None:
    if other_addresses is not None:
        import segno

        segno.make(url).terminal(compact=True, border=2)
        if others := [address for address in other_addresses if address != LOOPBACK]:
            click.echo(f"If students cannot reach it, start again with --address and one of: {', '.join(others)}")
    click.echo(f"Verifier Lab is at {url}  (Ctrl-C ends it)")


def _warm_up() -> None:
    for module in SLOW_IMPORTS:
        importlib.import_module(module)
    gc.freeze()  # modules live for ever, so collections need not look at them again


async def _keep_house() -> None:
    await asyncio.sleep(WARM_UP_DELAY_S)
    if not visitor.classroom:
        await asyncio.to_thread(_warm_up)
    while True:
        await asyncio.sleep(HOUSEKEEPING_S)
        if visitor.classroom:
            await asyncio.to_thread(visitor.classroom.sweep)
        gc.collect()
        if sys.platform == "linux":
            with suppress(AttributeError):  # glibc keeps freed memory until asked; other C libraries lack the call
                ctypes.CDLL(None).malloc_trim(0)
