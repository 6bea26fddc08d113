"""A server on loopback that speaks the OpenAI chat API. No model is behind it: a test says what it answers."""

import json
import select
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from msgspec.structs import replace

from verifier_lab.agents.messages import Call, Conversation, Exchange, Feedback
from verifier_lab.agents.scenario import MAIN
from verifier_lab.agents.toolbox import full_tool_name, short_name
from verifier_lab.models import Cast, Endpoint

MODEL = "stand-in"
HANG = object()  # in place of a chunk: send nothing more until the client hangs up


class Refusal(NamedTuple):
    status: int
    message: str


class Page(NamedTuple):
    """Anything that is no stream."""

    status: int
    kind: str
    body: str


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def ending(reason="stop", written=10):
    return [delta(reason), {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": written}}]


def says(text, reason="stop"):
    return [*(delta(content=text[start : start + 7]) for start in range(0, len(text), 7)), *ending(reason)]


def call_chunks(name, arguments, index=0):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    opening = {"index": index, "id": f"id{index}", "type": "function", "function": {"name": name, "arguments": ""}}
    halves = [{"index": index, "function": {"arguments": half}} for half in (text[:9], text[9:])]
    return [delta(tool_calls=[part]) for part in (opening, *halves)]


def calls(name, arguments):
    return [*call_chunks(name, arguments), *ending("tool_calls")]


def in_turn(*answers):
    """The first answer for the first request, and so on. The last one repeats."""
    waiting = list(answers)
    return lambda request: waiting.pop(0) if waiting[1:] else waiting[0]


def by_script(scenario):
    """Answer as the scenario's policies would, from nothing but the request."""

    def full(name):
        return name if name == "Agent" else full_tool_name(scenario.workplace.servers[0].name, name)

    def answer(request):
        messages = request["messages"]
        system = messages[0]["content"] if messages[0]["role"] == "system" else None
        known = [agent for agent in scenario.agents if agent.body == system]
        agent = known[0] if known else MAIN if system is None else scenario.agents[-1]
        first, *rest = messages[system is not None :]
        conversation = Conversation(first["content"])
        for told in rest:
            if told["role"] == "assistant":
                asked = {call["id"]: call["function"] for call in told.get("tool_calls", ())}
                continue
            if told["role"] == "user":
                conversation.history.append(Feedback(told["content"]))
                continue
            function, result = asked.pop(told["tool_call_id"]), told["content"]
            call = Call(full(function["name"]), json.loads(function["arguments"]))
            conversation.history.append(Exchange(call, result.removeprefix("Error: "), result.startswith("Error: ")))
        tools = tuple(full(tool["function"]["name"]) for tool in request.get("tools", ()))
        reply = scenario.policies[agent.name](replace(agent, tools=tools), conversation)
        chunks = [part for n, c in enumerate(reply.calls) for part in call_chunks(short_name(c.name), c.arguments, n)]
        return [*chunks, *ending("tool_calls")] if chunks else says(reply.text)

    return answer


class StandIn(ThreadingHTTPServer):
    """`answer` is a function from a request to a `Refusal`, a `Page`, raw bytes or a list of chunks."""

    request_queue_size = 64

    def __init__(self, answer=None, key=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.key = answer, key
        self.listing = Page(200, "application/json", json.dumps({"data": [{"id": MODEL}, {"id": "other"}]}))
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--base-url", self.url, "--model", MODEL]
        self.requests, self.headers_seen = [], []
        self.hanging, self.hung_up = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def cast(self, plays="verifier", calls_required=False, **settings):
        return Cast(Endpoint(self.url, MODEL, **settings), plays, calls_required)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self._admitted("/v1/models"):
            self._send(*self.server.listing)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self._admitted("/v1/chat/completions"):
            return
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if isinstance(answer, Refusal):
            self._json(answer.status, {"error": {"message": answer.message}})
            return
        if isinstance(answer, Page):
            self._send(*answer)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in [answer] if isinstance(answer, bytes) else answer:
                if chunk is HANG:
                    self.server.hanging.set()
                    if select.select([self.connection], [], [], 60)[0]:
                        self.server.hung_up.set()
                    return
                self.wfile.write(chunk if isinstance(chunk, bytes) else f"data: {json.dumps(chunk)}\n\n".encode())

    def _admitted(self, path):
        self.server.headers_seen.append(dict(self.headers))
        if self.server.key and self.headers.get("Authorization") != f"Bearer {self.server.key}":
            self._json(401, {"error": {"message": f"Wrong key: {self.headers.get('Authorization')}"}})
        elif self.path != path:
            self._json(404, {"error": {"message": "File Not Found"}})
        else:
            return True
        return False

    def _json(self, status, body):
        self._send(status, "application/json", json.dumps(body))

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
