"""Starting and ending the web server. On its own it serves this machine alone; as a classroom, the local network."""

import asyncio
import errno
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
import uvicorn
from starlette.middleware import Middleware
from streamlit.web.bootstrap import load_config_options

from verifier_lab.agents.runs import stop_all_runs
from verifier_lab.classroom.room import Classroom, local_addresses
from verifier_lab.classroom.workspace import Limits, Workspace
from verifier_lab.common.course import course_folder, home_folder, shipped_course
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import load_lab
from verifier_lab.trace import printable
from verifier_lab.ui import visitor
from verifier_lab.ui.doorkeeper import Doorkeeper
from verifier_lab.ui.housekeeping import keep_house, share_one_heap, warm_up_pages, warm_up_tools
from verifier_lab.ui.static_cache import StaticCache

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = "0.0.0.0"
USUAL_PORTS = range(8501, 8521)
BACKLOG = 1024  # a room opens six connections a browser, all at once
GOODBYE_S = 3  # a browser that does not hang up must not keep the app, and its runs, alive


def serve(
    port: int | None, *, classroom: bool, address: str | None, open_browser: bool, lab: str | None = None
) -> None:
    share_one_heap()
    if lab:
        visitor.opening_lab = (opened := load_lab(lab)).folder
        if classroom and opened.starts():  # a visitor cannot allow a lab, and in a classroom everyone is one
            click.echo(
                printable(f"Visitors can run the lab {opened.name}, which starts: {', '.join(opened.starts())}.")
            )
            Workspace(home_folder()).allow(opened)
    listen_on = address or (EVERY_ADDRESS if classroom else LOOPBACK)
    listener = _listen(listen_on, port)
    port = listener.getsockname()[1]
    reachable_at = local_addresses() if listen_on == EVERY_ADDRESS else [listen_on]
    hosts = ["localhost", LOOPBACK, *reachable_at]
    options = _shipped_options() | {"server.address": listen_on, "server.port": port}
    url = f"http://{reachable_at[0] if classroom else 'localhost'}:{port}"
    with ExitStack() as cleanup:
        if classroom:
            name = socket.gethostname().lower()
            hosts += [name, f"{name}.local"]
            os.environ["VERIFIER_LAB_CLAUDE"] = "off"  # a second lock, behind the workspace's own
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="verifier-lab-classroom-"))
            visitor.classroom = Classroom(Path(folder), url)
            options |= {"server.maxUploadSize": Limits().upload_bytes // 10**6}
            options |= {"client.showErrorDetails": "none"}  # a traceback would show the host's paths
            warm_up_pages()  # before the room arrives all at once
            warm_up_tools()

        @asynccontextmanager
        async def lifespan(_: st.App) -> AsyncIterator[None]:
            _announce(url, reachable_at[1:] if classroom else None)
            if open_browser and sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=(url + "/join" * classroom,), daemon=True).start()
            chores = asyncio.create_task(keep_house())
            yield
            chores.cancel()
            await asyncio.to_thread(stop_all_runs)

        doorkeeper = Middleware(Doorkeeper, hosts=hosts, gives_cookies=classroom)
        load_config_options(options | {"server.allowedHosts": hosts})
        app = st.App(course_folder() / "app.py", middleware=[doorkeeper, Middleware(StaticCache)], lifespan=lifespan)
        cleanup.callback(stop_all_runs)
        config = uvicorn.Config(
            app, log_level="warning", ws_per_message_deflate=False, timeout_graceful_shutdown=GOODBYE_S
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _shipped_options() -> dict[str, Any]:
    """`.streamlit/config.toml`, which Streamlit would find only from inside the course folder."""

    def flat(table: dict[str, Any], prefix: str) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for name, value in table.items():
            options |= flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        return options

    return flat(tomllib.loads((shipped_course() / ".streamlit/config.toml").read_text(encoding="utf-8")), "")


def _listen(address: str, wanted: int | None) -> socket.socket:
    for port in [wanted] if wanted else USUAL_PORTS:
        try:
            listener = socket.create_server((address, port), backlog=BACKLOG)
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise BadInput(f"{address} is not an IPv4 address of this machine.") from None
        else:
            # Connections inherit this. Without it each small reply waits 40 ms, and a first visit needs dozens.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    taken = f"Port {wanted} is" if wanted else f"Ports {USUAL_PORTS[0]} to {USUAL_PORTS[-1]} are"
    raise LabError(f"{taken} in use or not allowed. Choose another with --port.")


def _announce(url: str, other_addresses: list[str] | None) -> None:
    if other_addresses is not None:
        import segno

        segno.make(url).terminal(compact=True, border=2)
        if others := [address for address in other_addresses if address != LOOPBACK]:
            click.echo(f"If students cannot reach it, start again with --address and one of: {', '.join(others)}")
    click.echo(f"Verifier Lab is at {url}  (Ctrl-C ends it)")
