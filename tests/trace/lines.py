"""Small traces, written the way Claude Code writes them."""

import json

INIT = {"type": "system", "subtype": "init", "claude_code_version": "2.1.358"}
DONE = {"type": "result", "subtype": "success", "is_error": False, "result": "Done."}


def line(kind, content, lane=None, model="a-model", **fields):
    message = {"content": content} | ({"model": model} if kind == "assistant" else {})
    return {"type": kind, "message": message, "parent_tool_use_id": lane, **fields}


def says(text, lane=None, **fields):
    return line("assistant", [{"type": "text", "text": text}], lane, **fields)


def told(text, lane=None, **fields):
    return line("user", text, lane, **fields)


def call(id, name="Read", lane=None, arguments=None, **fields):
    return line("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments or {}}], lane, **fields)


def spawn(id, agent="helper", lane=None, prompt="Help.", **fields):
    return call(id, "Agent", lane, {"subagent_type": agent, "prompt": prompt}, **fields)


def result(id, content="ok", lane=None, is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}
    return line("user", [block], lane, **fields)


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, **fields}


def jsonl(*messages):
    """Bytes are taken as they are, so that a test can put a damaged line among sound ones."""
    lines = (m if isinstance(m, bytes) else json.dumps(m, ensure_ascii=False).encode() for m in messages)
    return b"".join(line + b"\n" for line in lines)


def calls_by_lane(trace):
    return {lane.id: [call.id for call in lane.tool_calls] for lane in trace.lanes}


RUN = [
    INIT,
    spawn("A", "analyst"),
    call("a1", "mcp__lab__measure", "A", {"slide": 'é 🔬 \u2028 "}{" \\'}),
    result("a1", "0.23", "A"),
    result("A", "Mild injury."),
    DONE,
]
