"""Requests through the `openai` package. Every wait is bounded and can be ended, and every failure names its cause."""

import math
import queue
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from contextlib import asynccontextmanager, closing, suppress
from functools import cache, partial
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
import msgspec
import openai
from anyio.from_thread import start_blocking_portal

from verifier_lab.agents.faults import WAIT, RunFailed, excerpt
from verifier_lab.agents.live import silence_limit
from verifier_lab.models.chat import LARGER_CONTEXT, Refused
from verifier_lab.models.incoming import CUT_OFF

POLL_S = 0.05  # how soon Stop takes effect
CONNECT_S = 10.0
LIST_WAIT_S = 15.0
REPLY_PATIENCES = 5  # a whole reply may take this many times the limit on silence
RETRIES = 2  # the package waits and asks again after a 429, a 5xx or a refused connection
WAITS = 3  # for a 429 that gives its delay in its body, which the package does not read
LONGEST_WAIT_S = 90.0  # a limit for each minute is over by then
DELAY = re.compile(r"(?:try again in|retry in|retryDelay\W+) ?((?:[\d.]+ ?(?:ms|h|m|s))+)", re.IGNORECASE)
SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600}
MIN_KEY_CHARS = 8  # a shorter one is a placeholder such as "none", and removing it would damage ordinary words
# The package adds keys and headers from OPENAI_* variables, which are meant for another server.
SENT_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")
FULL_CONTEXT = re.compile(r"context[ _](?:size|length|window)|too many tokens|prompt is too long", re.IGNORECASE)
NO_SUCH_MODEL = re.compile(
    r"model.{0,120}(?:not[ _]found|not exist|not a valid)|(?:invalid|unknown) model", re.IGNORECASE
)
ABOUT_THE_KEY = re.compile(r"key|token|auth|credential", re.IGNORECASE)
ABOUT_TOOLS = re.compile(r"tool|response_format|parameter", re.IGNORECASE)
WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|head)", re.IGNORECASE)

Send = Callable[[Any], None]
_END = object()


class _Listed(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Listed] | None  # Ollama says null when it has no model


def stream_chat(base_url: str, key: str, request: dict[str, Any]) -> Generator[dict[str, Any], None, None]:
    """The chunks of one reply, with an empty one whenever there is a wait. Closing this ends the request."""

    async def ask(client: openai.AsyncOpenAI, send: Send) -> None:
        chunks = await _when_allowed(partial(client.chat.completions.create, **request, stream=True), send)
        async with chunks:
            if "event-stream" not in chunks.response.headers.get("content-type", "event-stream"):
                await chunks.response.aread()
                raise ValueError(chunks.response.text)
            async for chunk in chunks:
                send(chunk.to_dict(warnings=False))

    return _exchange(ask, base_url, key, silence_limit(), request["model"])


async def _when_allowed(start: Callable[[], Awaitable[Any]], send: Send) -> Any:
    for _ in range(WAITS):
        try:
            return await start()
        except openai.RateLimitError as error:
            delay_s = _delay_in(error.body)
            if delay_s is None or delay_s > LONGEST_WAIT_S:
                raise
        for _ in range(math.ceil(delay_s)):
            send({})  # this wait is no silence of the server's
            await anyio.sleep(1)
    return await start()


def _delay_in(body: object) -> float | None:
    """From "Please try again in 1m2.5s", or the like."""
    found = DELAY.search(str(body))
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|h|m|s)", found[1].lower()) if found else []
    return sum(float(number) * SECONDS_IN[unit] for number, unit in parts) if parts else None


def list_models(base_url: str, key: str) -> list[str]:
    async def ask(client: openai.AsyncOpenAI, send: Send) -> None:
        response = await client.with_options(max_retries=0).get("/models", cast_to=httpx2.Response)
        try:
            listed = msgspec.json.decode(response.content, type=_Listing | list[_Listed])
        except msgspec.DecodeError:
            raise ValueError(response.text) from None
        if isinstance(listed, _Listing):
            listed = listed.data or []
        send([model.id for model in listed])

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
            item = arrived.get(timeout=POLL_S)
            last_heard = time.monotonic()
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


def _words_of(body: object) -> str:
    """The message in the body of an error, however a server has wrapped it."""
    if isinstance(body, list) and body:
        return _words_of(body[0])
    if isinstance(body, dict):
        return _words_of(body.get("error") or body.get("message")) or str(body)
    return str(body or "")


def _explain(error: Exception, base_url: str, key: str, model: str) -> RunFailed:
    body = getattr(error, "body", None)
    said = _words_of(body) or str(error.__cause__ or error)
    if WEB_PAGE.match(said):
        said = "it sent a web page"
    said = excerpt(said.replace(key, "[key removed]") if len(key) >= MIN_KEY_CHARS else said)
    status = getattr(error, "status_code", None)
    check_address = "Check the address. It usually ends in /v1."
    if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        start = "Start the server, or correct the address."
        return RunFailed("unreachable", f"Nothing answers at {base_url}: {said}", start)
    if isinstance(error, openai.APIConnectionError | httpx2.TransportError):
        return RunFailed("cut_off", f"The connection broke before the reply ended: {said}", CUT_OFF)
    if status == 401 or (status == 403 and ABOUT_THE_KEY.search(said)):
        # The server's own words are left out, since they often quote a part of the key.
        cause = f"The server {'refused the key' if key else 'wants a key'} (HTTP {status})."
        return RunFailed("key", cause, "Give the right one in VERIFIER_LAB_API_KEY, or in the app's model settings.")
    if status == 402 or ("quota" in said.lower() and _delay_in(body) is None):
        return RunFailed("billing", f"The account cannot pay for the run: {said}", "Add credit, or use another key.")
    if status == 429:
        return RunFailed("rate_limit", f"The server limits requests (HTTP 429): {said}", f"{WAIT} Or use fewer jobs.")
    if FULL_CONTEXT.search(said):
        return RunFailed("context", f"The conversation does not fit the model's context: {said}", LARGER_CONTEXT)
    if model and NO_SUCH_MODEL.search(said):
        fix = f"Choose one of the names that `./run.sh doctor --base-url {base_url}` lists."
        return RunFailed("model", f"The server has no model {model}: {said}", fix)
    if status == 403:
        fix = "Check that your network, your region and your account may use this server and this model."
        return RunFailed("refused", f"The server forbids the request (HTTP 403): {said}", fix)
    is_wrong_path = status in (404, 405) and not ABOUT_TOOLS.search(said)  # a gateway says 404 when no model fits
    if not isinstance(error, openai.APIError) or (status and status < 400) or is_wrong_path:
        return RunFailed("protocol", f"{base_url} does not answer as an OpenAI API does: {said}", check_address)
    if status and status < 500:
        return Refused(f"The server refused the request (HTTP {status}): {said}", str(body))
    cause = f"The server failed{f' (HTTP {status})' if status else ''}: {said}"
    return RunFailed("server_error", cause, "Read the server's log. If it is loading or busy, wait and try again.")
