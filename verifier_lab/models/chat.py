"""An agent's turn as a request to the OpenAI chat API."""

import json
import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.messages import Feedback, Reply, Turn
from verifier_lab.agents.toolbox import short_name

MESSAGE_FIELDS = ("role", "content", "tool_calls", "tool_call_id")
# What a request can do without. The temperature comes last, since it alone changes what the model says.
OPTIONAL = (
    "stream_options",
    "parallel_tool_calls",
    "tool_choice",
    "max_tokens",
    "max_completion_tokens",
    "temperature",
)
# A model that thinks may refuse tools until it is told how much to think. Servers differ in the least that they allow.
EFFORTS = ("none", "minimal", "low")
FEWEST_IN_A_FULL_CONTEXT = 1_000  # tokens. The smallest usual context is 2,048
LARGER_CONTEXT = (
    "Start the server with a larger context: `-c 8192` for llama.cpp, or OLLAMA_CONTEXT_LENGTH=8192 for Ollama."
)


class Refused(RunFailed):
    """The server understood a request, and would not take it."""

    def __init__(self, cause: str, body: str) -> None:
        super().__init__("refused", cause, "Choose a model and a server that support tools.")
        self.body = body


def shown_names(turn: Turn) -> dict[str, str]:
    """What the model calls each tool: `check_report`, as the agent files do, unless two tools share that name."""
    uses = Counter(short_name(tool.name) for tool in turn.tools)
    return {tool.name: short_name(tool.name) if uses[short_name(tool.name)] == 1 else tool.name for tool in turn.tools}


def request_for(turn: Turn) -> dict[str, Any]:
    names = shown_names(turn)
    functions = [
        {"name": names[tool.name], "description": tool.description, "parameters": tool.schema} for tool in turn.tools
    ]
    tools = {"tools": [{"type": "function", "function": function} for function in functions]} if functions else {}
    return {"messages": _messages(turn), **tools}


def _messages(turn: Turn) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": turn.agent.body}] if turn.agent.body else []
    messages.append({"role": "user", "content": turn.conversation.prompt})
    last_reply: Reply | None = None
    tool_calls: list[dict[str, Any]] = []
    for number, event in enumerate(turn.conversation.history):
        if event.reply is None or event.reply is not last_reply:  # one message can make several calls
            last_reply = event.reply or Reply()
            tool_calls = []
            message = {"role": "assistant", "content": last_reply.text, **last_reply.added}
            messages.append(message if isinstance(event, Feedback) else message | {"tool_calls": tool_calls})
        if isinstance(event, Feedback):
            messages.append({"role": "user", "content": event.text})
            continue
        name = shown_names(turn).get(event.call.name, event.call.name)
        function = {"name": name, "arguments": json.dumps(event.call.arguments)}
        usual_id = f"call{number:05}"  # some chat templates insist on nine letters and digits
        tool_calls.append({"id": usual_id, "type": "function", "function": function, **event.call.added})
        result = f"Error: {event.result.removeprefix('Error: ')}" if event.is_error else event.result
        messages.append({"role": "tool", "tool_call_id": tool_calls[-1]["id"], "content": result})
    return messages


def without(request: dict[str, Any], refused: Collection[str]) -> dict[str, Any]:
    """The request as a server takes it that refuses these settings, or these fields of its own messages."""
    request = dict(request)
    if "max_tokens" in refused:
        request["max_completion_tokens"] = request["max_tokens"]
    request["messages"] = [_except(message, refused) for message in request["messages"]]
    if request.get("tool_choice") == "required":  # a call must not be left free in silence
        refused = set(refused) - {"tool_choice"}
    return _except(request, refused)


def named_in(refusal: str, request: dict[str, Any]) -> str | None:
    """The part of a request that the server names in its refusal, if the request can do without it."""
    added = [name for message in request["messages"] for name in message if name not in MESSAGE_FIELDS]
    settings = [name for name in OPTIONAL if request.get(name, "required") != "required"]
    return next((name for name in (*added, *settings) if re.search(rf"\b{re.escape(name)}\b", refusal)), None)


def next_effort(refusal: str, request: dict[str, Any]) -> str | None:
    """The `reasoning_effort` to try, if the refusal is about that and one is left."""
    if not re.search(r"reasoning[._]effort", refusal):
        return None
    sent = request.get("reasoning_effort")
    return next(iter(EFFORTS[EFFORTS.index(sent) + 1 :] if sent else EFFORTS), None)


def _except(fields: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def require_whole_prompt(turn: Turn, tokens_read: int) -> None:
    """A server whose context is full may drop the oldest messages in silence. Then it counts too few tokens."""
    before = 0
    new_texts = [turn.agent.body, turn.conversation.prompt]
    if history := turn.conversation.history:
        last_reply = history[-1].reply
        before = last_reply.tokens.read if last_reply and last_reply.tokens else 0
        since = [event for event in history if event.reply is last_reply]
        new_texts = [event.text if isinstance(event, Feedback) else event.result for event in since]
    at_least = before + sum(len(text.split()) for text in new_texts)  # no word takes less than a token
    if tokens_read < at_least and max(tokens_read, before) >= FEWEST_IN_A_FULL_CONTEXT:
        cause = f"The server read {tokens_read:,} tokens of at least {at_least:,}, so it dropped a part of the task."
        raise RunFailed("context", cause, LARGER_CONTEXT)


def call_format(turn: Turn) -> dict[str, Any]:
    """A `response_format` that allows only `{"name": ..., "arguments": ...}`, for a tool that must be called."""
    names = shown_names(turn)
    calls = [
        {
            "type": "object",
            "properties": {"name": {"const": names[tool.name]}, "arguments": tool.schema},
            "required": ["name", "arguments"],
            "additionalProperties": False,
        }
        for tool in turn.must_call
    ]
    schema = calls[0] if len(calls) == 1 else {"anyOf": calls}
    return {"type": "json_schema", "json_schema": {"name": "tool_call", "schema": schema}}
