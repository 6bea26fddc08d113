"""Requests through the `openai` package. Every wait is bounded and can be ended, and every failure names its cause."""

import queue
import re
import time
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import asynccontextmanager, closing, suppress
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from anyio.from_thread import start_blocking_portal

from verifier_lab.agents.faults import WAIT, RunFailed, excerpt
from verifier_lab.agents.live import silence_limit
from verifier_lab.models.incoming import CUT_OFF, LARGER_CONTEXT

POLL_S = 0.05  # how soon Stop takes effect
CONNECT_S = 10.0
LIST_WAIT_S = 15.0
REPLY_PATIENCES = 5  # a whole reply may take this many times the limit on silence
RETRIES = 2  # the package waits and asks again after a 429, a 5xx or a refused connection
MIN_KEY_CHARS = 8  # a shorter one is a placeholder such as "none", and removing it would damage ordinary words
# The package adds keys and headers from OPENAI_* variables, which are meant for another server.
SENT_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")
FULL_CONTEXT = re.compile(r"context[ _](?:size|length|window)|too many tokens|prompt is too long", re.IGNORECASE)
NO_SUCH_MODEL = re.compile(
    r"model.{0,120}(?:not[ _]found|not exist|not a valid)|(?:invalid|unknown) model", re.IGNORECASE
)

Send = Callable[[Any], None]
_END = object()


def stream_chat(base_url: str, key: str, request: dict[str, Any]) -> Generator[dict[str, Any], None, None]:
    """The chunks of one reply, with an empty one whenever there is a wait. Closing this ends the request."""

    async def ask(client: openai.AsyncOpenAI, send: Send) -> None:
        chunks = await client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})
        async with chunks:
            if "event-stream" not in chunks.response.headers.get("content-type", "event-stream"):
                raise ValueError("it is not a stream of events")
            async for chunk in chunks:
                send(chunk.to_dict(warnings=False))

    return _exchange(ask, base_url, key, silence_limit(), request["model"])


def list_models(base_url: str, key: str) -> list[str]:
    async def ask(client: openai.AsyncOpenAI, send: Send) -> None:
        send([str(model.id) for model in (await client.with_options(max_retries=0).models.list()).data])

    with closing(_exchange(ask, base_url, key, min(LIST_WAIT_S, silence_limit()), "")) as answers:
        return [name for answer in answers for name in answer]


def _exchange(ask: Any, base_url: str, key: str, patience: float, model: str) -> Generator[Any, None, None]:
    """A blocked socket cannot be interrupted, so the request runs as a task, which can be cancelled at any moment."""
    arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()

    async def work() -> None:
        try:
            async with _connect(base_url, key) as client:
                await ask(client, arrived.put)
            arrived.put(_END)
        except Exception as error:
            arrived.put(_explain(error, base_url, key, model))

    with start_blocking_portal() as portal:
        task = portal.start_task_soon(work)
        try:
            yield from _follow(arrived, patience)
        finally:
            task.cancel()


def _follow(arrived: queue.SimpleQueue[Any], patience: float) -> Generator[Any, None, None]:
    started = last_heard = time.monotonic()
    allow_more = "Check the server, or allow more seconds with VERIFIER_LAB_TIMEOUT."
    while True:
        item: Any = {}
        with suppress(queue.Empty):
            item, last_heard = arrived.get(timeout=POLL_S), time.monotonic()
        if item is _END:
            return
        if isinstance(item, RunFailed):
            raise item
        if time.monotonic() - last_heard > patience:
            raise RunFailed("hang", f"The server sent nothing for {patience:g} seconds.", allow_more)
        if time.monotonic() - started > patience * REPLY_PATIENCES:
            raise RunFailed("hang", f"One reply took over {patience * REPLY_PATIENCES:g} seconds.", allow_more)
        yield item


@asynccontextmanager
async def _connect(base_url: str, key: str) -> AsyncIterator[openai.AsyncOpenAI]:
    async def set_headers(request: httpx2.Request) -> None:
        for name in [name for name in request.headers if name.lower() not in SENT_HEADERS]:
            del request.headers[name]
        if key:
            request.headers["Authorization"] = f"Bearer {key}"

    http = httpx2.AsyncClient(
        verify=_certificates(),
        trust_env=urlsplit(base_url).hostname not in ("localhost", "127.0.0.1", "::1"),  # no proxy can reach these
        follow_redirects=False,  # or the key would go wherever the server points
        event_hooks={"request": [set_headers]},
    )
    timeout = httpx2.Timeout(None, connect=CONNECT_S)
    async with openai.AsyncOpenAI(
        base_url=base_url, api_key="set in the hook", http_client=http, timeout=timeout, max_retries=RETRIES
    ) as client:
        yield client


@cache
def _certificates() -> SSLContext:
    return httpx2.create_ssl_context()


def _explain(error: Exception, base_url: str, key: str, model: str) -> RunFailed:
    body = getattr(error, "body", None)
    said = str(body.get("message", body) if isinstance(body, dict) else body or error.__cause__ or error)
    said = excerpt(said.replace(key, "[key removed]") if len(key) >= MIN_KEY_CHARS else said)
    status = getattr(error, "status_code", None)
    check_address = "Check the address. It usually ends in /v1."
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        start = "Start the server, or correct the address."
        return RunFailed("unreachable", f"Nothing answers at {base_url}: {said}", start)
    if isinstance(error, openai.APIConnectionError | httpx2.TransportError):
        return RunFailed("cut_off", f"The connection broke before the reply ended: {said}", CUT_OFF)
    if status in (401, 403):
        # The server's own words are left out, since they often quote a part of the key.
        cause = f"The server {'refused the key' if key else 'wants a key'} (HTTP {status})."
        return RunFailed("key", cause, "Give the right one in VERIFIER_LAB_API_KEY, or in the app's model settings.")
    if status == 402 or "quota" in said.lower():
        return RunFailed("billing", f"The account cannot pay for the run: {said}", "Add credit, or use another key.")
    if status == 429:
        return RunFailed("rate_limit", f"The server limits requests (HTTP 429): {said}", f"{WAIT} Or use fewer jobs.")
    if FULL_CONTEXT.search(said):
        return RunFailed("context", f"The conversation does not fit the model's context: {said}", LARGER_CONTEXT)
    if model and NO_SUCH_MODEL.search(said):
        fix = f"Choose one of the names that `./run.sh doctor --base-url {base_url}` lists."
        return RunFailed("model", f"The server has no model {model}: {said}", fix)
    if not isinstance(error, openai.APIError) or (status and (status < 400 or status in (404, 405))):
        return RunFailed("protocol", f"{base_url} does not answer as an OpenAI API does: {said}", check_address)
    if status and status < 500:
        fix = "Change what it names. The model and the server must support tools."
        return RunFailed("refused", f"The server refused the request (HTTP {status}): {said}", fix)
    cause = f"The server failed{f' (HTTP {status})' if status else ''}: {said}"
    return RunFailed("server_error", cause, "Read the server's log. If it is loading or busy, wait and try again.")
