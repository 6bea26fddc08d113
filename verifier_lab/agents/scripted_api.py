"""The scripted policies behind a small Messages API on loopback, so the real Claude Code can run with no model."""

import json
import os
import re
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from typing import Any, Self

from msgspec.structs import replace

from verifier_lab.agents import relay
from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.faults import Fault, RunFailed
from verifier_lab.agents.messages import Call, Conversation, Exchange, Feedback, Policy, Reply
from verifier_lab.agents.scenario import MAIN, Scenario
from verifier_lab.agents.stream import HOOK_PREFIX
from verifier_lab.trace import SCRIPTED_MODEL, SPAWN_TOOLS, unwrap_hand_back

REMINDER = re.compile(r"\s*<system-reminder>.*?</system-reminder>\s*", re.DOTALL)
INHERITED = ("PATH", "SYSTEMROOT")  # Windows cannot start a program without the second


class ScriptedApi:
    """`with ScriptedApi(scenario) as api:` serves until the block ends; start Claude Code with `api.environment`."""

    def __init__(self, *scenarios: Scenario) -> None:
        self.scenarios = list(scenarios)
        self.environment: dict[str, str] = {}
        self.fault: Fault | None = None  # of a script, which Claude Code would blame on the API
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        home = self._cleanup.enter_context(TemporaryDirectory(prefix="scripted-home-", ignore_cleanup_errors=True))
        server = self._cleanup.enter_context(_Server(self))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self._cleanup.callback(server.shutdown)
        # Nothing of the user's: no login, no settings, and nowhere to go but here.
        self.environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | {
            "HOME": home,
            "USERPROFILE": home,
            "CLAUDE_CODE_TMPDIR": home,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def respond(self, request: dict[str, Any]) -> tuple[int, str]:
        """The HTTP status and body for one request to `/v1/messages`."""
        # Claude Code adds a deferred placeholder to the list, which no agent can call.
        tools = tuple(tool["name"] for tool in request.get("tools", ()) if not tool.get("defer_loading"))
        conversation = _conversation(request["messages"])
        agent, policy = self._who_is_asking(_text(request.get("system", "")), conversation.prompt)
        try:
            reply = policy(replace(agent, tools=tools), conversation)
        except RunFailed as error:
            self.fault = error.fault
            return 400, json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": str(error)}})
        spawn_tool = next((tool for tool in tools if tool in SPAWN_TOOLS), "Agent")
        events = _events(reply, spawn_tool)
        return 200, "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)

    def _who_is_asking(self, system: str, prompt: str) -> tuple[AgentDefinition, Policy]:
        """A subagent is known by its body, since two may share their tools; the main agent, by its request."""
        matches = [(a, s.policies[a.name]) for s in self.scenarios for a in s.agents if a.body in system]
        if matches:
            return max(matches, key=lambda match: len(match[0].body))
        for verifier in filter(None, (scenario.verifier for scenario in self.scenarios)):
            if prompt.startswith(relay.ASK.format(verifier)):
                return MAIN, partial(relay.pass_it_on, verifier)
        scenario = next((s for s in self.scenarios if s.request.strip() == prompt), self.scenarios[0])
        return MAIN, scenario.policies[MAIN.name]


class _Server(ThreadingHTTPServer):
    def __init__(self, api: ScriptedApi) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api = api


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        wanted = self.path.split("?")[0] == "/v1/messages"
        status, body = self.server.api.respond(json.loads(request)) if wanted else (404, "{}")
        with suppress(ConnectionError):  # a stopped run hangs up
            self.send_response(status)
            self.send_header("Content-Type", "text/event-stream" if status == 200 else "application/json")
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content: str | list[dict[str, Any]]) -> str:
    return "\n".join(block.get("text", "") for block in _blocks(content))


def _conversation(messages: list[dict[str, Any]]) -> Conversation:
    """The conversation as a policy would have seen it in this process: without what Claude Code adds."""
    conversation = Conversation("")
    calls: dict[str, Call] = {}
    for message in messages:
        for block in _blocks(message["content"]):
            if block["type"] == "tool_use":
                calls[block["id"]] = Call(block["name"], block["input"])
            elif block["type"] == "tool_result":
                call = calls[block["tool_use_id"]]
                text = REMINDER.sub("", _text(block.get("content", "")))
                result = unwrap_hand_back(text) if call.name in SPAWN_TOOLS else text
                conversation.history.append(Exchange(call, result, block.get("is_error", False)))
            elif block["type"] == "text" and message["role"] == "user":
                if HOOK_PREFIX in block["text"]:
                    reason = block["text"].partition(HOOK_PREFIX)[2].removesuffix("</system-reminder>")
                    conversation.history.append(Feedback(reason.strip()))
                elif not conversation.prompt:
                    conversation.prompt = REMINDER.sub("", block["text"]).strip()
    return conversation


def _events(reply: Reply, spawn_tool: str) -> Iterator[dict[str, Any]]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex[:20]}", "type": "message", "role": "assistant", "model": SCRIPTED_MODEL}
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}}
    blocks: list[tuple[dict[str, Any], dict[str, Any]]] = []
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for call in reply.calls:
        name = spawn_tool if call.name in SPAWN_TOOLS else call.name
        start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:20]}", "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}
