"""A model is whatever gives an agent's next message. A script is one, and so is a language model on a server."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Protocol

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.policy import Conversation, Policy, Reply
from verifier_lab.agents.toolbox import Tool
from verifier_lab.trace import SCRIPTED_MODEL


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
