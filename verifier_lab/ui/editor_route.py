"""Serving the editor's script. If it is missing, it is fetched while the app already answers."""

import gzip
import hashlib
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import click
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from verifier_lab import editor
from verifier_lab.common.fetching import missing
from verifier_lab.errors import LabError
from verifier_lab.ui.static_cache import HEADERS

ADDRESS = f"/editor/{hashlib.sha256(f'{editor.PACKAGES}{editor.WRAPPER}'.encode()).hexdigest()[:16]}.js"
FETCHING = "The editor is being fetched. Until it comes, you can write in this plain box."
FAILED = (
    "The editor could not be fetched, so this is a plain box. Your text is kept. To get the editor, "
    "connect the computer that runs the app to the network, and start the app again. Its terminal names the cause."
)


@contextmanager
def editor_route() -> Iterator[Route]:
    fetching = None
    if missing(editor.PACKAGES):
        fetching = subprocess.Popen([sys.executable, "-P", "-m", editor.__name__], stdin=subprocess.DEVNULL)

    def answer(_: Request) -> Response:
        is_fetching = fetching is not None and fetching.poll() is None
        if not missing(editor.PACKAGES):
            try:
                return Response(_compressed(), headers=HEADERS, media_type="text/javascript")
            except LabError as error:
                click.echo(error, err=True)
        return PlainTextResponse(FETCHING if is_fetching else FAILED, 503)

    try:
        yield Route(ADDRESS, answer)
    finally:
        if fetching:
            fetching.terminate()
            fetching.wait()


@cache
def _compressed() -> bytes:
    return gzip.compress(editor.script().encode(), compresslevel=6)
