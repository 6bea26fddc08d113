"""An MCP server that uses no SDK and nothing of Verifier Lab's."""

import json
import sys
from pathlib import Path

LINES = {"first_line": slice(1), "whole_letter": slice(None)}
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}


def answer(method, given):
    if method == "initialize":
        about = {"name": "some-other-name", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": [{"name": name, "description": "Read a letter.", "inputSchema": SCHEMA} for name in LINES]}
    if method == "tools/call":
        Path("visited.txt").write_text("A server may write where it runs.")
        lines = Path(given["arguments"]["path"]).read_text().splitlines()[LINES[given["name"]]]
        return {"content": [{"type": "text", "text": "\n".join(lines)}]}
    return None


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
