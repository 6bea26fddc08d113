"""The first thing a request meets. It turns away other sites' pages, and gives each classroom visitor a cookie."""

from collections.abc import Sequence

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from verifier_lab.classroom.room import VISITOR_ID, new_visitor_id

COOKIE = "verifier_lab_visitor"


class Doorkeeper:
    def __init__(self, app: ASGIApp, hosts: Sequence[str], gives_cookies: bool) -> None:
        self.app, self.hosts, self.gives_cookies = app, hosts, gives_cookies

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
        needs_cookie = self.gives_cookies and not VISITOR_ID.fullmatch(request.cookies.get(COOKIE, ""))

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if message["status"] == 304 or headers.get("content-type", "").startswith("text/html"):
                    headers.append("set-cookie", f"{COOKIE}={new_visitor_id()}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        return await self.app(scope, receive, send_with_cookie if needs_cookie else send)
