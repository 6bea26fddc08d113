"""The routes of a class's votes. They are plain Starlette, so a phone costs one socket and no Streamlit session."""

import asyncio
import codecs
import gzip
import io
import itertools
import secrets
import sqlite3
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import segno
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from verifier_lab.board.assets import script, styles
from verifier_lab.course.classroom.polls import Question, VoteClosed, rounds_of
from verifier_lab.course.classroom.room import Classroom
from verifier_lab.errors import BadInput, LabError
from verifier_lab.ui.access import KEY_COOKIE, cookie, is_key, role_of, visitor_id
from verifier_lab.views.exporting import export_lesson
from verifier_lab.views.lesson import lesson_version

HEARTBEAT_S = 10  # a browser that hears nothing for longer connects again
GATHER_S = 0.1  # the projector is told of a burst of votes at once
MAX_BODY_BYTES = 50_000
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Vote · Verifier Lab</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>{}</style><main class="lab ballot"><noscript>Voting needs JavaScript.</noscript></main><script>{}</script>"""

Body = TypeVar("Body")
Number = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Vote(msgspec.Struct):
    round: Number
    choice: Number


class Order(msgspec.Struct):
    """The projector sends the whole question, so the phones are asked just what the room sees."""

    action: Literal["begin", "carry on", "open", "close", "reveal"]
    asked: Question | None = None
    round: Number | None = None


class NotAllowed(LabError):
    """Only the instructor's link can lead."""


class VotingRoutes:
    def __init__(self, room: Classroom) -> None:
        self._room, self._polls = room, room.polls
        self._phones: set[asyncio.Event] = set()
        self._projectors: set[asyncio.Event] = set()
        self._connected_voters: list[str] = []
        self._current = self._current_rounds()
        # After a start, only the instructor can tell whether the stored rounds are this lecture's or the last one's.
        self._is_waiting = bool(self._current)
        self._server = secrets.token_hex(4)
        self._serials = itertools.count()

    def routes(self) -> list[BaseRoute]:
        page = PAGE.format(styles(("base", "room")), script(("dom", "following", "ballot")))
        return [
            Route("/vote", lambda _: HTMLResponse(page, headers={"Cache-Control": "no-cache"})),
            Route("/lead/{key}", _explained(self._sign_in)),
            Route("/class/lesson", _explained(self._lesson_page)),
            Route("/class/vote", _explained(self._vote), methods=["POST"]),
            Route("/class/lead", _explained(self._lead), methods=["POST"]),
            Route("/class/votes.csv", _explained(self._download)),
            WebSocketRoute("/class/phone", self._follow_as_phone),
            WebSocketRoute("/class/projector", self._follow_as_projector),
        ]

    async def _sign_in(self, request: Request) -> Response:
        """The key moves into a cookie, so that the projector's address bar does not show it."""
        if not is_key(request.path_params["key"], self._room):
            raise NotAllowed("This is not the link of this class. Use the one that the app printed when it started.")
        return RedirectResponse("/", 303, {"set-cookie": cookie(KEY_COOKIE, self._room.key)})

    async def _vote(self, request: Request) -> Response:
        voter = visitor_id(request)
        if not voter:
            raise NotAllowed("Voting needs a cookie. Allow cookies for this page, and reload it.")
        vote = await _body(request, Vote)
        self._polls.vote(voter, vote.round, vote.choice)
        _wake(self._projectors)
        return JSONResponse(self._for_phone(voter))

    async def _lead(self, request: Request) -> Response:
        self._require_leader(request)
        order = await _body(request, Order)
        if order.action == "carry on":
            self._is_waiting = False
        elif order.action == "begin":
            self._polls.begin_lecture()
            for voter in set(self._connected_voters):
                self._join(voter)
            self._is_waiting = False
        elif order.action == "close":
            self._polls.close(order.round)
        elif not order.asked:
            raise BadInput("The request names no question. Reload the page.")
        elif order.action == "open":
            self._polls.open(order.asked)
        else:
            self._polls.reveal(order.asked)
        self._current = self._current_rounds()
        self._room.is_voting = not self._is_waiting and any(each["state"] == "open" for each in self._current)
        _wake(self._phones | self._projectors)
        return JSONResponse(self._for_projector())

    async def _lesson_page(self, request: Request) -> Response:
        if self._room.is_voting:  # the lesson holds the answer
            return RedirectResponse("/vote", 303)
        page = await asyncio.to_thread(lambda: _zipped_lesson(lesson_version()))
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return HTMLResponse(gzip.decompress(page))
        return HTMLResponse(page, headers={"Content-Encoding": "gzip", "Vary": "Accept-Encoding"})

    async def _download(self, request: Request) -> Response:
        self._require_leader(request)
        as_file = {"Content-Disposition": 'attachment; filename="votes.csv"'}
        return Response(codecs.BOM_UTF8 + self._polls.as_csv().encode(), headers=as_file, media_type="text/csv")

    async def _follow_as_phone(self, socket: WebSocket) -> None:
        voter = visitor_id(socket)
        if not voter:
            await socket.close(1008)
            return
        self._join(voter)
        _wake(self._projectors)
        self._connected_voters.append(voter)
        try:
            await _keep_told(socket, lambda: self._for_phone(voter), self._phones)
        finally:
            self._connected_voters.remove(voter)

    def _join(self, voter: str) -> None:
        with suppress(LabError, sqlite3.Error):  # a vote will be told why
            self._polls.join(voter)

    async def _follow_as_projector(self, socket: WebSocket) -> None:
        if role_of(socket, self._room) == "visitor":
            await socket.close(1008)
        else:
            await _keep_told(socket, self._for_projector, self._projectors)

    def _require_leader(self, request: Request) -> None:
        if role_of(request, self._room) == "visitor":
            raise NotAllowed("Only the instructor's link can do this.")

    def _current_rounds(self) -> list[dict[str, Any]]:
        rounds = self._polls.rounds()
        return rounds_of(rounds[-1], rounds) if rounds else []

    def _for_phone(self, voter: str) -> dict[str, Any]:
        mine = self._polls.choice_of(voter, self._current[-1]["id"]) if self._current else None
        return self._numbered(rounds=self._current, mine=mine)

    def _for_projector(self) -> dict[str, Any]:
        polls = self._polls
        return self._numbered(lecture=polls.lecture(), joined=polls.joined(), rounds=polls.rounds(), **self._invitation)

    def _numbered(self, **state: object) -> dict[str, Any]:
        """Updates come by WebSocket and by HTTP. The serial number lets a browser drop late ones of this server."""
        return state | {"waiting": self._is_waiting, "server": self._server, "serial": next(self._serials)}

    @cached_property
    def _invitation(self) -> dict[str, str]:
        url = f"{self._room.url}/vote"
        return {"url": url, "code": segno.make(url).svg_data_uri(border=2, light="#fff", omitsize=True)}


def _wake(listeners: set[asyncio.Event]) -> None:
    for changed in listeners:
        changed.set()


async def _keep_told(socket: WebSocket, state: Callable[[], dict[str, Any]], listeners: set[asyncio.Event]) -> None:
    """Send the whole state at every change. A browser that was away then needs nothing that it missed."""
    await socket.accept()
    changed = asyncio.Event()
    listeners.add(changed)
    gone = asyncio.create_task(socket.receive())  # a browser sends nothing but its goodbye
    gone.add_done_callback(lambda _: changed.set())
    try:
        while not gone.done():
            changed.clear()
            await socket.send_text(msgspec.json.encode(state()).decode())
            await asyncio.sleep(GATHER_S)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), HEARTBEAT_S)
    except (WebSocketDisconnect, RuntimeError):  # it left in the middle of a message
        pass
    finally:
        gone.cancel()
        listeners.discard(changed)


async def _body(request: Request, shape: type[Body]) -> Body:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise BadInput("The request is too long.")
    try:
        return msgspec.json.decode(body, type=shape)
    except (ValueError, msgspec.DecodeError) as error:
        raise BadInput(f"The request cannot be read: {error}.") from None


def _explained(endpoint: Callable[[Request], Awaitable[Response]]) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except LabError as error:
            return PlainTextResponse(str(error), {NotAllowed: 403, VoteClosed: 409}.get(type(error), 400))
        except sqlite3.Error as error:
            return PlainTextResponse(f"The instructor's computer could not save this: {error}.", 500)

    return answer


@lru_cache(maxsize=1)
def _zipped_lesson(version: Hashable) -> bytes:
    page = io.BytesIO()
    export_lesson(page, with_text=True, in_class=True)  # the class is shown the same lesson in the app
    return gzip.compress(page.getvalue())
