"""Serving the workbench as a plain page, which costs no Streamlit session. A visitor's Python runs in their browser."""

import asyncio
import gzip
import hashlib
import html
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import contextmanager, suppress

import psutil
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from verifier_lab.common.fetching import missing
from verifier_lab.common.files import version_of
from verifier_lab.common.loading import load
from verifier_lab.course.workbench import PAGE_NAME, preparing
from verifier_lab.course.workbench.runtime import FETCHED
from verifier_lab.course.workbench.slides import undrawn, wanted_slides
from verifier_lab.errors import LabError

ADDRESS = f"/{PAGE_NAME}"
CHUNK_BYTES = 1 << 18  # or each of a room's connections would hold a copy of the whole page
NOTICE = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
{refresh}<link rel="icon" href="data:,"><title>Workbench · Verifier Lab</title>
<style>:root {{ color-scheme: light dark; font: 18px/1.4 system-ui; max-width: 40em; margin: 2em auto; }}</style>
<p role="status">{words}</p>{more}"""
FETCHING = "Python for the browser is being fetched. This happens once, and the levels will open by themselves."
DRAWING = "The levels' slides are being drawn. This happens once, and the levels will open by themselves."
FAILED = (
    "The levels need Python for the browser (15 MB), which could not be fetched. Connect the computer that runs the "
    "app to the network, and try again. Its terminal names the cause. The lesson and runs work without it."
)
TRY_AGAIN = '<p><a href="?again">Try again</a></p>'


class WorkbenchRoute:
    def __init__(self) -> None:
        self._preparing: subprocess.Popen[bytes] | None = None
        self._one_at_a_time = threading.Lock()
        self._built: tuple[Hashable, bytes, str] | None = None

    def prepare(self) -> None:
        """In a process of its own, which gives way to the app."""
        command = [sys.executable, "-P", "-m", preparing.__name__]
        self._preparing = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        with suppress(psutil.Error):
            psutil.Process(self._preparing.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))

    def close(self) -> None:
        if self._preparing:
            self._preparing.terminate()
            self._preparing.wait()

    def answer(self, request: Request) -> Response:
        with self._one_at_a_time:
            try:
                page = self._page()
            except LabError as error:
                return _notice(str(error), TRY_AGAIN)
            if page is None:
                return self._not_yet(request)
        content, tag = page
        headers = {"ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            headers["Content-Encoding"] = "gzip"
        else:
            content = gzip.decompress(content)
        return StreamingResponse(
            _in_chunks(content), headers=headers | {"Content-Length": str(len(content))}, media_type="text/html"
        )

    def _page(self) -> tuple[bytes, str] | None:
        """Compressed, with its tag. It is made again when the instructor edits the levels."""
        page = load("verifier_lab.course.workbench.page")  # now, so that the app starts without NumPy
        version = version_of(*page.sources())
        if self._built is None or self._built[0] != version:
            if missing(FETCHED) or undrawn():
                return None
            content = page.build_page()
            self._built = (
                version,
                gzip.compress(content, compresslevel=1),
                f'"{hashlib.sha256(content).hexdigest()[:24]}"',
            )
        return self._built[1:]

    def _not_yet(self, request: Request) -> Response:
        status = self._preparing.poll() if self._preparing else 0
        if status and "again" not in request.query_params:
            return _notice(FAILED, TRY_AGAIN)
        if status is not None:
            self.prepare()
        if "again" in request.query_params:  # or each refresh would try again
            return RedirectResponse(ADDRESS, 303)
        if missing(FETCHED):
            return _notice(FETCHING, "<progress></progress>", is_waiting=True)
        wanted = len(wanted_slides())
        return _notice(
            DRAWING, f'<progress value="{wanted - len(undrawn())}" max="{wanted}"></progress>', is_waiting=True
        )


@contextmanager
def workbench_route(*, classroom: bool) -> Iterator[Route]:
    """Nothing is fetched until the page is asked for, unless a class is about to ask."""
    route = WorkbenchRoute()
    with suppress(LabError):  # the page will say what is wrong with the course
        is_fetched = not missing(FETCHED)
        if (is_fetched and undrawn()) or (classroom and not is_fetched):
            route.prepare()
    try:
        yield Route(ADDRESS, route.answer)
    finally:
        route.close()


def _notice(words: str, more: str, *, is_waiting: bool = False) -> Response:
    refresh = '<meta http-equiv="refresh" content="2">' if is_waiting else ""
    return HTMLResponse(NOTICE.format(refresh=refresh, words=html.escape(words), more=more), 503)


async def _in_chunks(content: bytes) -> AsyncIterator[bytes]:
    for start in range(0, len(content), CHUNK_BYTES):
        yield content[start : start + CHUNK_BYTES]
        await asyncio.sleep(0)  # votes go on meanwhile
