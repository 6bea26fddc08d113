"""An agent's conversation, and the policies that stand in for a model in a scripted run.

A policy is a stateless function from an agent's definition and its conversation so far to its next message. Having no
state, the same function can answer in this process or behind an HTTP API.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.trace import SCRIPTED_MODEL, SPAWN_TOOLS


@dataclass(frozen=True)
class Call:
    name: str  # as Claude Code names it: `Agent`, or `mcp__<server>__<tool>`
    arguments: dict[str, Any]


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


@dataclass(frozen=True)
class Exchange:
    """A call that has been answered."""

    call: Call
    result: str
    is_error: bool = False
    said: str = field(default="", compare=False)  # the agent's words before the call

    @property
    def data(self) -> dict[str, Any]:
        return {} if self.is_error else json_object(self.result)


@dataclass(frozen=True)
class Feedback:
    """A hook's reason for sending the agent back to work."""

    text: str
    answer: str = ""  # with which the agent had tried to stop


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
