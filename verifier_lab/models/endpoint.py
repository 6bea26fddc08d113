"""A language model behind an OpenAI-compatible server: llama.cpp, Ollama, LM Studio, vLLM or a gateway."""

import os
import threading
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.messages import MAX_TOKENS, Piece, Reply, Turn
from verifier_lab.common.loading import load
from verifier_lab.errors import BadInput
from verifier_lab.models import chat
from verifier_lab.models.incoming import Incoming, OutOfTokensWhileThinking

MAX_TEMPERATURE = 2.0
TOKENS_WITH_THINKING = 16_384


def key_from_environment() -> str:
    return os.environ.get("VERIFIER_LAB_API_KEY", "").strip()


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    name: str  # of the model, as the server lists it
    temperature: float = 0.0
    max_tokens: int = MAX_TOKENS
    api_key: str = field(default_factory=key_from_environment, repr=False)
    _forcing_failed: threading.Event = field(default_factory=threading.Event, init=False, repr=False, compare=False)
    _refused: set[str] = field(default_factory=set, init=False, repr=False, compare=False)  # parts of a request
    _needed: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)  # further settings

    def __post_init__(self) -> None:
        object.__setattr__(self, "base_url", checked_address(self.base_url))
        if not 0 <= self.temperature <= MAX_TEMPERATURE:
            raise BadInput(f"The temperature must be from 0 to {MAX_TEMPERATURE:g}, not {self.temperature}.")
        if self.max_tokens < 1:
            raise BadInput(f"The limit on tokens must be 1 or more, not {self.max_tokens}.")
        if not (self.api_key.isascii() and self.api_key.isprintable()):
            raise BadInput("The key holds a character that no key has. Copy it again.")

    @property
    def settings(self) -> dict[str, Any]:
        """What the user asked for. It is saved with a run, and the address and the key are not."""
        return {"temperature": float(self.temperature), "max_tokens": self.max_tokens}

    @property
    def settings_sent(self) -> dict[str, Any]:
        """The same, as this server takes them."""
        sent = chat.without(self.settings | self._needed | {"messages": []}, self._refused)
        del sent["messages"]
        return sent

    def models(self) -> list[str]:
        """The names that the server lists."""
        names: list[str] = _client().list_models(self.base_url, self.api_key)
        return names

    def reply(self, turn: Turn) -> Generator[Piece | Reply, None, None]:
        """Thinking counts against the limit on tokens. If it uses up the usual one, the model gets more room."""
        may_get_more = self._limit == MAX_TOKENS
        try:
            yield from self._reply(turn)
        except OutOfTokensWhileThinking as first:
            if not may_get_more:
                raise
            self._needed["max_tokens"] = TOKENS_WITH_THINKING
            try:
                yield from self._reply(turn)
            except RunFailed as second:
                if second.fault.kind not in ("context", "refused"):
                    raise
                self._needed.pop("max_tokens", None)  # this server has no such room
                raise first from None

    @property
    def _limit(self) -> int:
        return int(self._needed.get("max_tokens", self.max_tokens))

    def _reply(self, turn: Turn) -> Generator[Piece | Reply, None, None]:
        request = {"model": self.name, **self.settings, **self._needed, "stream_options": {"include_usage": True}}
        request |= chat.request_for(turn)
        if turn.must_call:
            yield from self._forced_call(turn, request)
        else:
            yield from self._ask(request, Incoming(turn, self._limit))

    def _forced_call(self, turn: Turn, request: dict[str, Any]) -> Generator[Piece | Reply, None, None]:
        """Use the server's own way to force one call until it is seen to fail. From then on, allow only JSON."""
        if not self._forcing_failed.is_set():
            try:
                if reply := (yield from self._forced_by_server(turn, request)):
                    yield reply
                    return
            except chat.Refused:
                pass  # some servers refuse `tool_choice`
            self._forcing_failed.set()
        as_json = {"tool_choice": "none", "response_format": chat.call_format(turn)}
        yield from self._ask(request | as_json, Incoming(turn, self._limit, text_is_call=True))

    def _forced_by_server(self, turn: Turn, request: dict[str, Any]) -> Generator[Piece, None, Reply | None]:
        """None if the model talks, repeats a tool, or starts a second call before the first has a result."""
        incoming = Incoming(turn, self._limit)
        with closing(self._ask(request | {"tool_choice": "required", "parallel_tool_calls": False}, incoming)) as parts:
            while isinstance(part := next(parts), Piece):
                if not incoming.may_be_one_call:
                    return None
                yield Piece(thinking=part.thinking)  # not its text, which may yet be thrown away
        return part if any(part.calls[0].name == tool.name for tool in turn.must_call) else None

    def _ask(self, request: dict[str, Any], incoming: Incoming) -> Generator[Piece | Reply, None, None]:
        """If the server refuses a part that the request can do without, ask again without it."""
        refused = set(self._refused)
        effort: dict[str, str] = {}
        while True:
            sent = chat.without(request | effort, refused)
            try:
                with closing(_client().stream_chat(self.base_url, self.api_key, sent)) as chunks:
                    for chunk in chunks:
                        if chunk:  # only now is it known that the changes help
                            self._refused.update(refused)
                            self._needed.update(effort)
                        yield incoming.add(chunk)
                break
            except chat.Refused as refusal:
                if part := chat.named_in(refusal.body, sent):
                    refused.add(part)
                elif level := chat.next_effort(refusal.body, sent):
                    effort = {"reasoning_effort": level}
                else:
                    raise
        yield incoming.reply()


def checked_address(address: str) -> str:
    """The address without a last slash. It is never quoted in an error, since a key may have been pasted into it."""
    address = address.strip().rstrip("/").removesuffix("/chat/completions")
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.username or parts.password or parts.query or parts.fragment:
            raise BadInput("The address must hold no key, `@`, `?` or `#`. A key goes in VERIFIER_LAB_API_KEY.")
        plain = address.isprintable() and " " not in address
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return address
    raise BadInput("The server's address must look like http://127.0.0.1:8080/v1.")


def _client() -> Any:
    return load("verifier_lab.models.client")  # Importing `openai` takes a second, so a scripted run does not.
