"""The first thing a request meets. It turns away other sites' pages, and says who in a classroom is asking."""

import ipaddress
import secrets
from collections.abc import Sequence
from typing import Literal

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from verifier_lab.course.classroom.room import VISITOR_ID, Classroom, new_visitor_id

VISITOR_COOKIE, KEY_COOKIE = "verifier_lab_visitor", "verifier_lab_key"
COOKIE_DAYS = 200  # a term
ROLE_HEADER = "x-verifier-lab-role"  # set here, in place of any that a browser sent

# A leader has the instructor's key. The key can be overheard on the network, so a host is a leader on this machine.
Role = Literal["visitor", "leader", "host"]


class AccessCheck:
    def __init__(self, app: ASGIApp, hosts: Sequence[str], classroom: Classroom | None) -> None:
        self.app, self.hosts, self.classroom = app, hosts, classroom

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        host = request.headers.get("host", "").lower()
        # Streamlit checks the Host of WebSockets only, and judges a foreign Origin by asking an outside server.
        same_site = request.headers.get("origin", f"http://{host}").lower() == f"http://{host}"
        if host.rsplit(":", 1)[0] not in self.hosts or not same_site:
            refusal = PlainTextResponse("Open Verifier Lab at the address it printed when it started.", 403)
            return await (refusal if scope["type"] == "http" else WebSocketClose(1008))(scope, receive, send)
        if not self.classroom:
            return await self.app(scope, receive, send)
        MutableHeaders(scope=scope)[ROLE_HEADER] = role_of(request, self.classroom)

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if message["status"] == 304 or headers.get("content-type", "").startswith("text/html"):
                    headers.append("set-cookie", cookie(VISITOR_COOKIE, visitor_id(request) or new_visitor_id()))
            await send(message)

        return await self.app(scope, receive, send_with_cookie)


def role_of(request: HTTPConnection, classroom: Classroom) -> Role:
    if not is_key(request.cookies.get(KEY_COOKIE, ""), classroom):
        return "visitor"
    try:
        return "host" if request.client and ipaddress.ip_address(request.client.host).is_loopback else "leader"
    except ValueError:  # a proxy on this machine passed on something that is no address
        return "leader"


def is_key(given: str, classroom: Classroom) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), classroom.key.encode())


def visitor_id(request: HTTPConnection) -> str | None:
    given = request.cookies.get(VISITOR_COOKIE, "")
    return given if VISITOR_ID.fullmatch(given) else None


def cookie(name: str, value: str) -> str:
    return f"{name}={value}; Path=/; Max-Age={COOKIE_DAYS * 24 * 3600}; HttpOnly; SameSite=Lax"
