"""What the page may ask for. No handler waits for anything between reading and saving, so requests never overlap."""

import mimetypes
import secrets
from pathlib import Path

import msgspec
from msgspec import Struct
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from verifier_lab.course.homework.desk import Desk, OutOfDate
from verifier_lab.course.homework.page.view import View
from verifier_lab.course.homework.sheet import Sheet
from verifier_lab.errors import BadInput, LabError

LOOPBACK = "127.0.0.1"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src 'self' data:"
)
HEADERS = {
    "content-security-policy": f"{POLICY}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",  # a link in a student's PDF must not pass the secret on
    "cache-control": "no-store",
}
SHOWN_BY_THE_BROWSER = ("application/pdf", "image/png", "image/jpeg")  # any other file is only downloaded


class Entry(Struct):
    field: str
    text: str
    seen: str


class MarkingPage:
    def __init__(self, desk: Desk, secret: str, port: int) -> None:
        self.desk, self.view = desk, View(desk)
        self._opening = f"/{secret}/".encode()
        self._hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
        routes = [
            Route("/", self.frame),
            Route("/views/{place}", self.place),
            Route("/hand-ins/{key:int}/entries", self.enter, methods=["POST"]),
            Route("/files/{digest}/{name}", self.file),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ]
        self._app = Starlette(routes=[Mount(f"/{secret}", routes=routes)])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Another site's page knows no secret. If its name is made to lead here, its Host gives it away too."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *((k.encode(), v.encode()) for k, v in HEADERS.items())]
            await send(message)

        headers = Request(scope).headers
        host = headers.get("host", "")
        is_ours = host in self._hosts and headers.get("origin", f"http://{host}") == f"http://{host}"
        if is_ours and secrets.compare_digest(scope["raw_path"][: len(self._opening)], self._opening):
            await self._app(scope, receive, send_with_headers)
        else:
            await PlainTextResponse("Open the link that `grade` printed.", 403)(scope, receive, send_with_headers)

    async def frame(self, request: Request) -> Response:
        return HTMLResponse(self.view.frame())

    async def place(self, request: Request) -> Response:
        return JSONResponse(self.view.place(request.path_params["place"]))

    async def enter(self, request: Request) -> Response:
        try:
            entry = msgspec.json.decode(await request.body(), type=Entry)
        except (msgspec.DecodeError, UnicodeError):
            raise HTTPException(400, "That is not an entry.") from None
        key = self._sheet(request).key
        refusal, is_out_of_date = "", False
        try:
            self.desk.enter(key, entry.field, entry.text, entry.seen)
        except BadInput as error:
            refusal, is_out_of_date = str(error), isinstance(error, OutOfDate)
        except LabError as error:  # such as a full disk. The page keeps the entry, and sends it again
            raise HTTPException(503, str(error)) from None
        answer = self.view.after_entry(self.desk.sheets[key], entry.field)
        return JSONResponse(answer | {"refusal": refusal, "isOutOfDate": is_out_of_date})

    async def file(self, request: Request) -> Response:
        content = self.desk.store.content(request.path_params["digest"])
        if content is None:
            raise HTTPException(404, "There is no such file.")
        kind, _ = mimetypes.guess_type(request.path_params["name"])
        if kind in SHOWN_BY_THE_BROWSER:
            return Response(content, media_type=kind)
        return Response(content, headers={"content-disposition": "attachment"}, media_type="application/octet-stream")

    def _sheet(self, request: Request) -> Sheet:
        if sheet := self.desk.sheets.get(request.path_params["key"]):
            return sheet
        raise HTTPException(404, "There is no such hand-in.")
