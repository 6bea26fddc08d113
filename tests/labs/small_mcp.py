"""As much of the SDK's `MCPServer` as the example lab uses. A confined program is always a fresh Python, and this
starts much sooner than the SDK. It is for tests whose subject is not the server."""

import json
import sys


class MCPServer:
    def __init__(self, name, **_):
        self.name, self.tools = name, {}

    def tool(self, **_):
        return lambda function: self.tools.setdefault(function.__name__, function)

    def run(self):
        for request in map(json.loads, sys.stdin):
            if "id" in request:
                result = self.answer(request["method"], request.get("params"))
                reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
                print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)

    def answer(self, method, given):
        if method == "initialize":
            about = {"name": self.name, "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        if method == "tools/list":
            return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in self.tools]}
        if method == "tools/call":
            value = self.tools[given["name"]](**given.get("arguments", {}))
            return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}
        return None
