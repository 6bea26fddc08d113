"""An MCP server with one tool for each kind of result that the specification has."""

import json
import os
import sys
from pathlib import Path

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
TEXT = {"type": "text", "text": "3 tests FAILED"}
LINK = {"type": "resource_link", "uri": "file:///log.txt", "name": "log"}
RESULTS = {
    "files.read": {"content": [TEXT]},
    "two_texts": {"content": [TEXT, TEXT]},
    "nothing": {"content": []},
    "structured": {"content": [], "structuredContent": {"failed": 3, "note": "é"}},
    "structured_and_text": {"content": [TEXT], "structuredContent": {"failed": 3}},
    "structured_error": {"content": [TEXT], "structuredContent": {"failed": 3}, "isError": True},
    "resource": {"content": [{"type": "resource", "resource": {"uri": "file:///log.txt", "text": "3 tests FAILED"}}]},
    "link": {"content": [LINK | {"description": "3 tests FAILED"}]},
    "folder": {"content": [{"type": "text", "text": str(os.environ.get("CLAUDE_PROJECT_DIR") == str(Path.cwd()))}]},
    "as_an_sdk_sends_text": {"content": [TEXT], "structuredContent": {"result": TEXT["text"]}},
    "image": {"content": [TEXT, {"type": "image", "data": PIXEL, "mimeType": "image/png"}]},
    "audio": {"content": [{"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}]},
    "blob": {"content": [{"type": "resource", "resource": {"uri": "file:///a.bin", "blob": "AAAA"}}]},
    "structured_and_link": {"content": [TEXT, LINK], "structuredContent": {"failed": 3}},
}


def answer(method, parameters):
    if method == "initialize":
        about = {"name": "all", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in RESULTS]}
    return RESULTS[parameters["name"]] if method == "tools/call" else None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
