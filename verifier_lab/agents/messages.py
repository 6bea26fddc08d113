"""An agent's conversation, and the model that gives its next message.

A script is a model too. It is a policy: a function from an agent's definition and its conversation to its next
message. Having no state, the same function can answer in this process or behind an HTTP API.
"""

import json
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.trace import SCRIPTED_MODEL, SPAWN_TOOLS

MAX_TOKENS = 1024  # of one reply. The longest in the course, the backfill worker's report, takes about 400


@dataclass(frozen=True)
class Call:
    name: str  # as Claude Code names it: `Agent`, or `mcp__<server>__<tool>`
    arguments: dict[str, Any]
    added: dict[str, Any] = field(default_factory=dict, compare=False)  # by a server, such as an id or a signature


class Tokens(NamedTuple):
    read: int
    written: int


@dataclass(frozen=True)
class Reply:
    """An agent's next message. One with no calls is its final answer."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    thinking: str = ""
    tokens: Tokens | None = None  # None where nobody counted them
    model: str = SCRIPTED_MODEL
    added: dict[str, Any] = field(default_factory=dict, compare=False)  # by a server, which wants it back unchanged


@dataclass(frozen=True)
class Exchange:
    """A call that has been answered."""

    call: Call
    result: str
    is_error: bool = False
    reply: Reply | None = field(default=None, compare=False)  # the message that made this call, and perhaps others

    @property
    def data(self) -> dict[str, Any]:
        return {} if self.is_error else json_object(self.result)


@dataclass(frozen=True)
class Feedback:
    """A hook's reason for sending the agent back to work."""

    text: str
    reply: Reply | None = None  # with which the agent had tried to stop


@dataclass
class Conversation:
    prompt: str
    history: list[Exchange | Feedback] = field(default_factory=list)

    @property
    def exchanges(self) -> list[Exchange]:
        return [event for event in self.history if isinstance(event, Exchange)]

    def last(self, tool: str) -> Exchange | None:
        return next((exchange for exchange in reversed(self.exchanges) if exchange.call.name == tool), None)

    def answers_from(self, agent: str) -> list[Exchange]:
        spawns = (exchange for exchange in self.exchanges if exchange.call.name in SPAWN_TOOLS)
        return [exchange for exchange in spawns if exchange.call.arguments.get("subagent_type") == agent]


Policy = Callable[[AgentDefinition, Conversation], Reply]


def use(tool: str, **arguments: Any) -> Reply:
    return Reply(calls=(Call(tool, arguments),))


def delegate(agent: str, description: str, prompt: str) -> Call:
    return Call("Agent", {"description": description, "prompt": prompt, "subagent_type": agent})


def json_object(text: str | None) -> dict[str, Any]:
    """The fields of a tool's result; none if it does not begin with a JSON object."""
    try:
        value, _ = json.JSONDecoder().raw_decode((text or "").lstrip())
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Tool:
    """A tool as a model is told of it."""

    name: str  # as Claude Code names it
    description: str = ""
    schema: dict[str, Any] = field(default_factory=lambda: {"type": "object"})  # of its arguments


@dataclass(frozen=True)
class Turn:
    """All that a model is told when it is asked for a message."""

    agent: AgentDefinition
    conversation: Conversation
    tools: tuple[Tool, ...]
    must_call: tuple[Tool, ...] = ()  # if there are any, the message has to be a call of one of them


@dataclass(frozen=True)
class Piece:
    """A part of a message that is still being written. An empty one lets the caller stop a model that is slow."""

    text: str = ""
    thinking: str = ""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def reply(self, turn: Turn) -> Generator[Piece | Reply, None, None]:
        """Yield any number of pieces, and last the whole reply. Raise `RunFailed` if there is none."""
        ...


@dataclass(frozen=True)
class Scripted:
    """Scripts as a model. The tools really run, and the same scenario always gives the same messages."""

    policies: Mapping[str, Policy]  # by agent name
    name: str = SCRIPTED_MODEL

    def reply(self, turn: Turn) -> Generator[Reply, None, None]:
        yield self.policies[turn.agent.name](turn.agent, turn.conversation)
