"""A model's message, put together from the chunks in which it arrives. One that is not whole and sound is a fault."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct

from verifier_lab.agents.faults import LARGER_MODEL, RunFailed, excerpt
from verifier_lab.agents.messages import Call, Piece, Reply, Tokens, Turn, json_object
from verifier_lab.models.chat import LARGER_CONTEXT, require_whole_prompt, shown_names

MAX_CHARS_A_TOKEN = 20  # bounds a reply from a server that ignores `max_tokens`
LOOP_CHARS, LOOP_COUNT = 160, 4  # a model that has written its last 160 characters four times will not stop
THINKING = re.compile(r"\s*<think>(?P<thinking>.*?)(?:</think>(?P<text>.*)|\Z)", re.DOTALL)
CALL_MARKERS = r"<tool_call>|<function[=_]|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call"
CUT_OFF = "Check that the server is still running, and try again."
STREAMED = re.compile(r"text|summary|thinking|reasoning(_content|_text)?")  # fields whose words come bit by bit


class OutOfTokensWhileThinking(RunFailed):
    """The same request may succeed with a higher limit."""


class Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None


class Delta(Struct):
    content: str | list[dict[str, Any]] | None = None
    reasoning_content: str | None = None  # llama.cpp and LM Studio
    reasoning: str | None = None  # Ollama, vLLM and OpenRouter
    tool_calls: list[dict[str, Any]] | None = None


class ChunkChoice(Struct):
    delta: dict[str, Any] | None = None
    finish_reason: str | None = None


class WrittenTokens(Struct):
    reasoning_tokens: int | None = None


class ChunkUsage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    completion_tokens_details: WrittenTokens | None = None


class Chunk(Struct):
    choices: list[ChunkChoice] | None = None
    usage: ChunkUsage | None = None


@dataclass
class _WrittenCall:
    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""
    added: dict[str, Any] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return bool(self.name and json_object(self.arguments)) or self.arguments.strip() == "{}"


class Incoming:
    def __init__(self, turn: Turn, max_tokens: int, *, text_is_call: bool = False) -> None:
        self._turn, self._agent = turn, turn.agent.name
        self._max_tokens, self._text_is_call = max_tokens, text_is_call
        self._full_names = {shown: full for full, shown in shown_names(turn).items()}
        self._content = self._reasoning = self._everything = ""
        self._parts: list[dict[str, Any]] = []  # the content again, for a server that sends it as a list
        self._added: dict[str, Any] = {}
        self._calls: list[_WrittenCall] = []
        self._finish_reason: str | None = None
        self._tokens: Tokens | None = None
        self._thought_unseen = False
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
            for choice in chunk.choices or ():
                self._finish_reason = choice.finish_reason or self._finish_reason
                self._add_delta(choice.delta or {})
        except msgspec.ValidationError as error:
            raise _not_understood(str(error)) from None
        if (usage := chunk.usage) and usage.prompt_tokens:
            # Some servers count thinking only in the total.
            stated = usage.completion_tokens or 0
            written = max(stated, (usage.total_tokens or 0) - usage.prompt_tokens)
            details = usage.completion_tokens_details
            self._tokens = Tokens(usage.prompt_tokens, written)
            self._thought_unseen = written > stated or bool(details and details.reasoning_tokens)
        return self._news()

    def reply(self) -> Reply:
        if self._tokens and not self._text_is_call:  # for that, a server may leave the tools out of its prompt
            require_whole_prompt(self._turn, self._tokens.read)
        self._check_ending()
        thinking, text = self._thinking_and_text()
        if self._text_is_call and not self._calls and (call := json_object(text)).get("name"):
            written = _WrittenCall(None, None, str(call["name"]), json.dumps(call.get("arguments", {})))
            return Reply("", (self._call(written),), thinking, self._tokens, added=self._added)
        calls = tuple(map(self._call, self._calls))
        if not calls and self._writes_a_call(text):
            cause = f"The model wrote {self._agent}'s tool call as text, so no tool ran."
            fix = "Require calls (`--require-calls`), or give the server a chat template that supports tools."
            raise RunFailed("call_as_text", cause, fix)
        if any(part.get("type") != "text" for part in self._parts):
            self._added["content"] = self._parts
        return Reply(text.strip(), calls, thinking.strip(), self._tokens, added=self._added)

    def _add_delta(self, fields: dict[str, Any]) -> None:
        delta = msgspec.convert(fields, Delta)
        _add_to(self._added, fields, but=("role", "content", "tool_calls"))
        parts = [{"type": "text", "text": delta.content}] if isinstance(delta.content, str) else delta.content or []
        _add_items(self._parts, [part for part in parts if part.get("text") != ""])
        content = _words_in(parts)
        reasoning = delta.reasoning_content or delta.reasoning or ""
        reasoning += "".join(_words_in(part.get("thinking")) for part in parts)
        self._content += content
        self._reasoning += reasoning
        self._everything += content + reasoning
        for part in delta.tool_calls or ():
            self._add_to_a_call(part)

    def _add_to_a_call(self, fields: dict[str, Any]) -> None:
        part = msgspec.convert(fields, CallDelta)
        function = part.function or Function()
        name, given = function.name or "", function.arguments or ""
        arguments = given if isinstance(given, str) else json.dumps(given)
        call = self._call_continued_by(part, name, arguments)
        if call is None:
            call = _WrittenCall(part.index, part.id)
            self._calls.append(call)
        if arguments.strip() and call.arguments == "{}":  # some servers open every call with empty arguments
            call.arguments = ""
        call.id = call.id or part.id
        call.name = call.name or name
        call.arguments += arguments
        _add_to(call.added, fields, but=("index", "id", "type", "function"))
        self._everything += arguments

    def _call_continued_by(self, part: CallDelta, name: str, arguments: str) -> _WrittenCall | None:
        """None if the piece begins a call. Its index is only a hint: servers omit it, repeat it or change it."""
        same_id = [call for call in self._calls if part.id and call.id == part.id]
        same_index = [call for call in self._calls if call.index == part.index]
        candidates = same_id or same_index or self._calls
        if not candidates:
            return None
        call = candidates[-1]
        is_marked_as_new = not same_id and bool(part.id and call.id)
        if name and call.name:
            has_own_index = not same_id and not same_index and part.index is not None
            is_new = name != call.name or is_marked_as_new or has_own_index or (call.is_whole and arguments.strip())
            return None if is_new else call
        if call.is_whole and is_marked_as_new:  # its name is yet to come
            return None
        unfinished = [each for each in self._calls if not each.is_whole]
        return unfinished[-1] if call.is_whole and arguments.strip() and unfinished else call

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
            if self._tokens and self._tokens.written < self._max_tokens and not self._thought_unseen:
                raise RunFailed("context", f"The model's context was full before {self._agent} ended.", LARGER_CONTEXT)
            raise self._too_long()
        if self._finish_reason in ("content_filter", "error", "abort"):
            raise RunFailed("cut_off", f"The server ended the reply early ({self._finish_reason}).", CUT_OFF)

    def _too_long(self) -> RunFailed:
        thinking, text = self._thinking_and_text()
        cause = f"{self._agent} reached the limit of {self._max_tokens:,} tokens for one reply"
        if thinking.strip() or self._thought_unseen or not (text.strip() or self._calls):
            fix = "Turn thinking off, or raise `--max-tokens`."
            return OutOfTokensWhileThinking("tokens", f"{cause} while thinking.", fix)
        return RunFailed("tokens", f"{cause}.", "Ask for a shorter answer, or raise `--max-tokens`.")

    def _call(self, call: _WrittenCall) -> Call:
        if not call.name:
            raise _not_understood("a tool call has no name")
        try:
            arguments = msgspec.json.decode(call.arguments.strip() or "{}", type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            cause = f"{self._agent} called {call.name[:80]} with arguments that are not a JSON object"
            raise RunFailed(
                "arguments", f"{cause}: {excerpt(call.arguments)}", f"Run it again. {LARGER_MODEL}"
            ) from None
        added = call.added | {"id": call.id} if call.id else call.added
        return Call(self._full_names.get(call.name, call.name), arguments, added)

    def _writes_a_call(self, text: str) -> bool:
        patterns = [CALL_MARKERS]
        names = "|".join(map(re.escape, self._full_names))
        if names:
            as_json = rf"""["']name["']\s*:\s*["'](?:{names})["']"""
            as_code = rf"^\W*(?:{names})\(\s*(?:\w+\s*=|[\"'{{])"
            patterns += [as_json, as_code]
        return bool(re.search("|".join(patterns), text, re.MULTILINE))


def _not_understood(why: str) -> RunFailed:
    cause = f"The server's reply is not in the OpenAI format: {excerpt(why)}"
    return RunFailed("protocol", cause, "Check that the address is that of its OpenAI API.")


def _words_in(content: object) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def _add_to(whole: dict[str, Any], piece: dict[str, Any], but: tuple[str, ...] = ()) -> None:
    """Join fields whose meaning only the server knows, as they would stand in a message that was not streamed."""
    for name, value in piece.items():
        old = whole.get(name)
        if name in but or value in (None, "", []):
            continue
        if isinstance(value, list):
            whole[name] = old if isinstance(old, list) else []
            _add_items(whole[name], value)
        elif isinstance(value, dict) and isinstance(old, dict):
            _add_to(old, value)
        elif isinstance(value, str) and isinstance(old, str) and STREAMED.fullmatch(name):
            whole[name] = old + value
        else:
            whole[name] = value


def _add_items(whole: list[Any], pieces: list[Any]) -> None:
    for piece in pieces:
        if whole and _continues(whole[-1], piece):
            _add_to(whole[-1], piece)
        else:
            whole.append(piece)


def _continues(item: object, piece: object) -> bool:
    if not isinstance(item, dict) or not isinstance(piece, dict) or not any(map(STREAMED.fullmatch, item)):
        return False
    return all(piece.get(name) in (None, item.get(name)) for name in ("type", "index", "id"))
