"""Starting and ending the web server. On its own it serves this machine alone; as a classroom, the local network."""

import asyncio
import errno
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

import click
import segno
import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from streamlit.web.bootstrap import load_config_options

from verifier_lab.agents.runs import stop_all_runs
from verifier_lab.common.course import STREAMLIT_CONFIG, course_folder, home_folder, shipped_course
from verifier_lab.common.files import MAX_SETTINGS_BYTES, read_text
from verifier_lab.course.classroom.room import FOLDER, Classroom, local_addresses
from verifier_lab.course.classroom.workspace import Limits, Workspace
from verifier_lab.course.workbench import PAGE_NAME
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs import Lab
from verifier_lab.project.opening import load_lab, remember
from verifier_lab.trace import printable
from verifier_lab.ui import visitor
from verifier_lab.ui.access import AccessCheck
from verifier_lab.ui.editor_route import editor_route
from verifier_lab.ui.housekeeping import keep_house, share_one_heap, warm_up_pages, warm_up_tools
from verifier_lab.ui.moved import Forwarding
from verifier_lab.ui.static_cache import StaticCache
from verifier_lab.ui.voting import VotingRoutes
from verifier_lab.ui.workbench_route import workbench_route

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
        _open_on(load_lab(lab), classroom=classroom)
    listen_on = address or (EVERY_ADDRESS if classroom else LOOPBACK)
    reachable_at = local_addresses() if listen_on == EVERY_ADDRESS else [listen_on]
    hosts = ["localhost", LOOPBACK, *reachable_at]
    options = _options()
    with ExitStack() as cleanup:
        room = cleanup.enter_context(closing(Classroom(home_folder() / FOLDER))) if classroom else None
        listeners = [_listen(listen_on, port, room.port if room else None)]
        port = listeners[0].getsockname()[1]
        url = f"http://localhost:{port}"
        if room:
            if listen_on not in (LOOPBACK, EVERY_ADDRESS):
                listeners.append(_listen(LOOPBACK, port))
            machine = socket.gethostname().lower()
            hosts += [machine, f"{machine}.local"]
            visitor.classroom = room
            url = f"http://{LOOPBACK}:{port}/lead/{room.key}"
            _open_room(room, reachable_at, port)
            options |= {"server.maxUploadSize": Limits().upload_bytes // 10**6}
            options |= {"client.showErrorDetails": "none"}  # a traceback would show the host's paths

        @asynccontextmanager
        async def lifespan(_: st.App) -> AsyncIterator[None]:
            click.echo(f"{'Your link, to lead the class:' if room else 'Verifier Lab is at'} {url}  (Ctrl-C ends it)")
            if open_browser and sys.stdout.isatty():
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            chores = asyncio.create_task(keep_house())
            yield
            chores.cancel()
            await asyncio.to_thread(stop_all_runs)

        load_config_options(options | {"server.address": listen_on, "server.port": port, "server.allowedHosts": hosts})
        middleware = [Middleware(AccessCheck, hosts=hosts, classroom=room), Middleware(StaticCache)]
        middleware.append(Middleware(Forwarding))
        routes = [cleanup.enter_context(editor_route()), cleanup.enter_context(workbench_route(classroom=classroom))]
        voting = VotingRoutes(room).routes() if room else []
        app = st.App(course_folder() / "app.py", routes=[*routes, *voting], middleware=middleware, lifespan=lifespan)
        cleanup.callback(stop_all_runs)
        config = uvicorn.Config(
            app, log_level="warning", ws_per_message_deflate=False, timeout_graceful_shutdown=GOODBYE_S
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run(listeners)


def _open_on(lab: Lab, *, classroom: bool) -> None:
    visitor.opening_lab = lab.folder
    remember(lab)
    starts = lab.starts()
    if classroom and starts:  # a visitor cannot allow a lab
        click.echo(printable(f"Visitors can run the lab {lab.name}, which starts: {', '.join(starts)}."))
        Workspace(home_folder()).allow(lab)


def _open_room(room: Classroom, addresses: list[str], port: int) -> None:
    if room.port not in (None, port):
        click.echo(f"This class was on port {room.port}, and is now on {port}. Students need the new link.")
    if room.port:
        click.echo(f"Carrying on with the class in {room.folder}. {room.contents()} To remove it: end-class.")
    if room.polls.rounds():
        click.echo(f"Your link asks whether to carry on with lecture {room.polls.lecture()} or to begin a new one.")
    room.serve_at(addresses[0], port)
    warm_up_pages()  # before the room arrives all at once
    warm_up_tools()
    segno.make(f"{room.url}/vote").terminal(compact=True, border=2)
    click.echo(f"Students vote at {room.url}/vote, and the whole app is at {room.url}")
    click.echo(f"The levels, which run on the students' own devices, are at {room.url}/{PAGE_NAME}")
    if others := [address for address in addresses[1:] if address != LOOPBACK]:
        click.echo(f"If they cannot reach it, start again with --address and one of: {', '.join(others)}")


def _options() -> dict[str, Any]:
    """The theme is the course's own. The rest keeps the app private and quick, so it comes with the code."""
    options = _options_in(shipped_course() / STREAMLIT_CONFIG)
    own = course_folder() / STREAMLIT_CONFIG
    if own.exists():
        options |= {name: value for name, value in _options_in(own).items() if name.startswith("theme.")}
    return options


def _options_in(path: Path) -> dict[str, Any]:
    """Streamlit would find this file only from inside the course folder."""

    def flat(table: dict[str, Any], prefix: str) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for name, value in table.items():
            options |= flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        return options

    try:
        return flat(tomllib.loads(read_text(path, MAX_SETTINGS_BYTES)), "")
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is damaged: {error}.") from None


def _listen(address: str, wanted: int | None, preferred: int | None = None) -> socket.socket:
    ports = [wanted] if wanted else [preferred, *USUAL_PORTS]
    for port in filter(None, ports):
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
