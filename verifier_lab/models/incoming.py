"""A model's message, put together from the chunks in which it arrives. One that is not whole and sound is a fault."""

import json
import re
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from verifier_lab.agents.faults import LARGER_MODEL, RunFailed, excerpt
from verifier_lab.agents.messages import Call, Piece, Reply, Tokens, Turn, json_object
from verifier_lab.models.chat import shown_names

MAX_CHARS_A_TOKEN = 20  # bounds a reply from a server that ignores `max_tokens`
LOOP_CHARS, LOOP_COUNT = 160, 4  # a model that has written its last 160 characters four times will not stop
THINKING = re.compile(r"\s*<think>(?P<thinking>.*?)(?:</think>(?P<text>.*)|\Z)", re.DOTALL)
CALL_MARKERS = r"<tool_call>|<function[=_]|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call"
LARGER_CONTEXT = "Start the server with a larger context, such as `-c 8192` for llama.cpp."
CUT_OFF = "Check that the server is still running, and try again."


class Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None


class Delta(Struct):
    content: str | None = None
    reasoning_content: str | None = None  # llama.cpp and LM Studio
    reasoning: str | None = None  # Ollama, vLLM and OpenRouter
    tool_calls: list[CallDelta] | None = None


class ChunkChoice(Struct):
    delta: Delta | None = None
    finish_reason: str | None = None


class ChunkUsage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Chunk(Struct):
    choices: list[ChunkChoice] | None = None
    usage: ChunkUsage | None = None


@dataclass
class _WrittenCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""


class Incoming:
    def __init__(self, turn: Turn, max_tokens: int, *, text_is_call: bool = False) -> None:
        self._agent, self._max_tokens, self._text_is_call = turn.agent.name, max_tokens, text_is_call
        self._full_names = {shown: full for full, shown in shown_names(turn).items()}
        self._content = self._reasoning = self._everything = ""
        self._calls: list[_WrittenCall] = []
        self._finish_reason: str | None = None
        self._tokens: Tokens | None = None
        self._shown = Piece()

    @property
    def may_be_one_call(self) -> bool:
        """False once it has begun a second call, has begun with words, or has ended with no call."""
        return len(self._calls) == 1 if self._calls else not (self._shown.text.strip() or self._finish_reason)

    def add(self, data: dict[str, Any]) -> Piece:
        """Take in a chunk, and return what is new in it."""
        self._check_length()  # before this chunk, so that all that has arrived has also been passed on
        try:
            chunk = msgspec.convert(data, Chunk)
        except msgspec.ValidationError as error:
            cause = f"The server's reply is not in the OpenAI format: {excerpt(str(error))}"
            raise RunFailed("protocol", cause, "Check that the address is that of its OpenAI API.") from None
        if chunk.usage:
            self._tokens = Tokens(chunk.usage.prompt_tokens, chunk.usage.completion_tokens)
        for choice in chunk.choices or ():
            self._finish_reason = choice.finish_reason or self._finish_reason
            self._add_delta(choice.delta or Delta())
        return self._news()

    def reply(self) -> Reply:
        self._check_ending()
        thinking, text = self._thinking_and_text()
        if self._text_is_call and not self._calls and (call := json_object(text)).get("name"):
            return Reply(
                "", (self._call(str(call["name"]), json.dumps(call.get("arguments", {}))),), thinking, self._tokens
            )
        calls = tuple(self._call(call.name, call.arguments) for call in self._calls)
        if not calls and self._writes_a_call(text):
            cause = f"The model wrote {self._agent}'s tool call as text, so no tool ran."
            fix = "Require calls (`--require-calls`), or give the server a chat template that supports tools."
            raise RunFailed("call_as_text", cause, fix)
        return Reply(text.strip(), calls, thinking.strip(), self._tokens)

    def _add_delta(self, delta: Delta) -> None:
        content, reasoning = delta.content or "", delta.reasoning_content or delta.reasoning or ""
        self._content += content
        self._reasoning += reasoning
        self._everything += content + reasoning
        for part in delta.tool_calls or ():
            function, call = part.function or Function(), self._call_for(part)
            given = function.arguments or ""
            arguments = given if isinstance(given, str) else json.dumps(given)
            call.name, call.arguments = call.name or function.name or "", call.arguments + arguments
            self._everything += arguments

    def _call_for(self, part: CallDelta) -> _WrittenCall:
        """Most servers number the calls of a message. Some give them only ids, and some number them all 0."""
        call = next((call for call in reversed(self._calls) if call.index == part.index), None)
        if call is None or (part.id and part.id != call.id and part.function and part.function.name):
            self._calls.append(call := _WrittenCall(part.index, part.id))
        return call

    def _thinking_and_text(self) -> tuple[str, str]:
        """A server that does not know the model leaves its thinking in the text."""
        if inline := THINKING.match(self._content):
            return self._reasoning + inline["thinking"], inline["text"] or ""
        return self._reasoning, self._content

    def _news(self) -> Piece:
        thinking, text = self._thinking_and_text()
        if "<think>".startswith(self._content.strip()):  # too early to tell
            text = ""
        text += "".join(f" {call.name} {call.arguments}" for call in self._calls)
        shown = self._shown
        if len(text) > len(shown.text):
            self._shown = Piece(text, shown.thinking)
            return Piece(text[len(shown.text) :])
        self._shown = Piece(shown.text, thinking)
        return Piece(thinking=thinking[len(shown.thinking) :])

    def _check_length(self) -> None:
        written = self._everything
        if len(written) >= LOOP_CHARS * LOOP_COUNT and written.count(written[-LOOP_CHARS:]) >= LOOP_COUNT:
            cause = f"The model kept repeating itself as {self._agent}, so it was ended."
            raise RunFailed("repetition", cause, "Try a higher temperature, or a larger model.")
        if len(written) > self._max_tokens * MAX_CHARS_A_TOKEN:
            raise self._too_long()

    def _check_ending(self) -> None:
        if self._finish_reason is None:
            raise RunFailed("cut_off", "The server's reply stopped before its end.", CUT_OFF)
        if self._finish_reason == "length":
            if self._tokens and self._tokens.written < self._max_tokens:
                raise RunFailed("context", f"The model's context was full before {self._agent} ended.", LARGER_CONTEXT)
            raise self._too_long()
        if self._finish_reason in ("content_filter", "error", "abort"):
            raise RunFailed("cut_off", f"The server ended the reply early ({self._finish_reason}).", CUT_OFF)

    def _too_long(self) -> RunFailed:
        thinking, text = self._thinking_and_text()
        cause = f"{self._agent} reached the limit of {self._max_tokens:,} tokens for one reply"
        if thinking.strip() and not text.strip():
            return RunFailed("tokens", f"{cause} while thinking.", "Turn thinking off, or raise `--max-tokens`.")
        return RunFailed("tokens", f"{cause}.", "Ask for a shorter answer, or raise `--max-tokens`.")

    def _call(self, name: str, arguments: str) -> Call:
        try:
            return Call(self._full_names.get(name, name), msgspec.json.decode(arguments or "{}", type=dict[str, Any]))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            cause = f"{self._agent} called {name[:80]} with arguments that are not a JSON object: {excerpt(arguments)}"
            raise RunFailed("arguments", cause, f"Run it again. {LARGER_MODEL}") from None

    def _writes_a_call(self, text: str) -> bool:
        names = "|".join(map(re.escape, self._full_names))
        as_json, as_code = rf"""["']name["']\s*:\s*["'](?:{names})["']""", rf"^\W*(?:{names})\(\s*(?:\w+\s*=|[\"'{{])"
        return bool(re.search("|".join([CALL_MARKERS, *([as_json, as_code] if names else [])]), text, re.MULTILINE))
