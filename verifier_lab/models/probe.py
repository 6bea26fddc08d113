"""Trying a server out: does it answer, does it have the model, and does that model really make tool calls?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.messages import Conversation, Exchange, Reply, Tool, Turn
from verifier_lab.common.text import listed
from verifier_lab.models.endpoint import Endpoint

MAX_NAMES = 12
MAX_TOKENS = 400  # a call takes about 30, and a model may think first
TOOL = Tool(
    "count_cells",
    "Count the cells on a slide.",
    {"type": "object", "properties": {"slide": {"type": "string"}}, "required": ["slide"]},
)
AGENT = AgentDefinition("the test", "", "Answer with the help of your tool.", (TOOL.name,))
FREE = Turn(AGENT, Conversation("Call count_cells on slide A7."), (TOOL,))
NO_CALL = ("call_as_text", "arguments", "tokens", "repetition")  # faults that say no more than that it made none


class SetupCheck(Struct, frozen=True):
    """One row of `doctor`. A warning costs only runs with a model."""

    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str


def probe(endpoint: Endpoint) -> Iterator[SetupCheck]:
    """It asks for two or three short replies. With no model named, it only lists the server's."""
    try:
        listing = _listing(endpoint)
        yield listing
        if endpoint.name and listing.state != "failed":
            yield _calling(replace(endpoint, max_tokens=min(endpoint.max_tokens, MAX_TOKENS)))
    except RunFailed as error:
        yield SetupCheck("Tool calls", "failed", str(error))


def _listing(endpoint: Endpoint) -> SetupCheck:
    try:
        names = endpoint.models()
    except RunFailed as error:
        # Some gateways have no list, and still answer.
        return SetupCheck(
            "Model server", "warning" if error.fault.kind == "protocol" and endpoint.name else "failed", str(error)
        )
    offered = listed(names, MAX_NAMES) or "no model"
    if endpoint.name and endpoint.name not in names:
        return SetupCheck("Model server", "warning", f"It does not list {endpoint.name}. It has: {offered}.")
    return SetupCheck("Model server", "ok", f"{endpoint.base_url} answers. It has: {offered}.")


def _calling(endpoint: Endpoint) -> SetupCheck:
    free = _why_no_call(endpoint, FREE)
    if free is None:
        return SetupCheck(
            "Tool calls", "ok", f"{endpoint.name} called a tool when it was asked to, and took its result."
        )
    forced = _why_no_call(endpoint, replace(FREE, must_call=FREE.tools))
    if forced is None:
        return SetupCheck(
            "Tool calls", "warning", f"{free} It made the call when forced, so run it with calls required."
        )
    return SetupCheck("Tool calls", "failed", f"Even forced, it made no call. {forced} Use another model or server.")


def _why_no_call(endpoint: Endpoint, turn: Turn) -> str | None:
    reply = _reply_to(endpoint, turn)
    if isinstance(reply, str):
        return reply
    if not any(call.name == TOOL.name for call in reply.calls):
        return f"{endpoint.name} answered without calling the tool."
    # Some servers refuse only the second request, which holds their own message.
    answered = Conversation(turn.conversation.prompt, [Exchange(call, "12", reply=reply) for call in reply.calls])
    _reply_to(endpoint, replace(FREE, conversation=answered))
    return None


def _reply_to(endpoint: Endpoint, turn: Turn) -> Reply | str:
    """The reply, or how the model spoiled it. A fault of the server is raised."""
    try:
        *_, reply = endpoint.reply(turn)
    except RunFailed as error:
        if error.fault.kind not in NO_CALL:
            raise
        return error.fault.cause
    assert isinstance(reply, Reply)
    return reply
