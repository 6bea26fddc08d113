"""Streamlit's own scripts and fonts, served from memory and compressed once.

A first visit fetches dozens of them. Read from disk for each of a room's browsers, they cost more than
all the pages do, and uncompressed they crowd a classroom's Wi-Fi.
"""

import asyncio
import gzip
import mimetypes
from pathlib import Path

import streamlit
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

BUILD = Path(streamlit.__file__).with_name("static")
HEADERS = {
    "Content-Encoding": "gzip",
    "Vary": "Accept-Encoding",
    "Cache-Control": "public, immutable, max-age=31536000",  # each name holds a hash of its content
}
TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows may have others on record


class StaticCache:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._files = {f"/{file.relative_to(BUILD).as_posix()}": file for file in BUILD.glob("static/*/*.*")}
        self._compressed: dict[Path, asyncio.Task[bytes]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        file = self._files.get(scope["path"]) if scope.get("method") == "GET" else None
        if file is None or "gzip" not in Headers(scope=scope).get("accept-encoding", ""):
            return await self.app(scope, receive, send)
        if file not in self._compressed:
            work = asyncio.to_thread(lambda: gzip.compress(file.read_bytes(), compresslevel=3))
            self._compressed[file] = asyncio.create_task(work)
        body = await asyncio.shield(self._compressed[file])
        media_type = TYPES.get(file.suffix) or mimetypes.guess_type(file.name)[0]
        return await Response(body, headers=HEADERS, media_type=media_type)(scope, receive, send)
