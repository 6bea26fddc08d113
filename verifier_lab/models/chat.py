"""An agent's turn as a request to the OpenAI chat API."""

import json
from collections import Counter
from typing import Any

from verifier_lab.agents.messages import Feedback, Turn
from verifier_lab.agents.toolbox import short_name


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
    return {"messages": _messages(turn, names), **tools}


def _messages(turn: Turn, names: dict[str, str]) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": turn.agent.body}] if turn.agent.body else []
    messages.append({"role": "user", "content": turn.conversation.prompt})
    for number, event in enumerate(turn.conversation.history):
        if isinstance(event, Feedback):
            messages += [{"role": "assistant", "content": event.answer}, {"role": "user", "content": event.text}]
            continue
        call_id = f"call{number:05}"  # some chat templates insist on nine letters and digits
        function = {"name": names.get(event.call.name, event.call.name), "arguments": json.dumps(event.call.arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        result = f"Error: {event.result.removeprefix('Error: ')}" if event.is_error else event.result
        messages.append({"role": "assistant", "content": event.said, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call_id, "content": result})
    return messages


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
