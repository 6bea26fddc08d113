"""A model is whatever gives an agent's next message. A script is one, and so is a language model on a server."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.policy import Conversation, Reply
from verifier_lab.agents.toolbox import Tool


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
