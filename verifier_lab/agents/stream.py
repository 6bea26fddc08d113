"""Writing stream-json: the lines that Claude Code would print for each step of an agent."""

from collections.abc import Iterator
from typing import Any

from verifier_lab.agents.messages import Call, Piece, Reply

HOOK_PREFIX = "Stop hook feedback:\n"

Line = dict[str, Any]


def init(server_names: list[str], tools: list[str]) -> Line:
    servers = [{"name": name, "status": "connected"} for name in server_names]
    return {"type": "system", "subtype": "init", "tools": tools, "mcp_servers": servers}


def piece(lane: str | None, part: Piece) -> Line:
    """Words that are still being written. They come again, whole, in a later line."""
    kind, text = ("thinking", part.thinking) if part.thinking else ("text", part.text)
    event = {"type": "content_block_delta", "delta": {"type": f"{kind}_delta", kind: text}}
    return {"type": "stream_event", "event": event, "parent_tool_use_id": lane}


def words(lane: str | None, reply: Reply) -> Iterator[Line]:
    for kind, text in (("thinking", reply.thinking), ("text", reply.text)):
        if text:
            yield _assistant(lane, reply, {"type": kind, kind: text})


def tool_use(lane: str | None, reply: Reply, call_id: str, call: Call) -> Line:
    return _assistant(lane, reply, {"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments})


def tool_result(lane: str | None, call_id: str, content: str, *, is_error: bool) -> Line:
    return _line(
        "user", lane, {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}
    )


def feedback(lane: str | None, reason: str) -> Line:
    line = _line("user", lane, {"type": "text", "text": HOOK_PREFIX + reason})
    return line | {"hook_feedback": {"event": "Stop", "text_at": len(HOOK_PREFIX)}}


def result(answer: str) -> Line:
    return {"type": "result", "subtype": "success", "is_error": False, "result": answer}


def _assistant(lane: str | None, reply: Reply, block: dict[str, Any]) -> Line:
    return _line("assistant", lane, block, model=reply.model)


def _line(role: str, lane: str | None, block: dict[str, Any], **fields: str) -> Line:
    return {"type": role, "message": {"role": role, "content": [block], **fields}, "parent_tool_use_id": lane}
