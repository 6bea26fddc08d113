"""The MCP SDK's server, with answers that an agent can act on: each error is one sentence, and JSON is compact."""

import argparse
import difflib
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.server.mcpserver.tools import Tool
from mcp.types import TextContent
from pydantic import ValidationError

from verifier_lab.errors import LabError

_TYPES_IN_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


class PlainServer(MCPServer):
    """Add tools as to any `MCPServer`. A tool that raises `LabError` gives the agent its sentence."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, log_level=None, **options)  # None leaves the host's logging alone

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        if name not in schemas:
            raise ToolError(f"There is no tool {reprlib.repr(name)}: {_suggest(name, schemas)}")
        known = schemas[name].get("properties", {})
        if unknown := [argument for argument in arguments if argument not in known]:  # the SDK would drop it in silence
            raise ToolError(f"{name} has no argument {reprlib.repr(unknown[0])}: {_suggest(unknown[0], known)}")
        given = {argument: value for argument, value in arguments.items() if value is not None}
        try:
            result = await super().call_tool(name, given, context)
        except ToolError as error:
            raise _translated(error, name, given, known) from error.__cause__
        for block in getattr(result, "content", ()):
            if isinstance(block, TextContent) and block.text.startswith("{\n"):
                with suppress(msgspec.DecodeError):
                    block.text = msgspec.json.format(block.text, indent=-1)
        return result


def serve(build_server: Callable[[Path], MCPServer], default_root: Path) -> None:
    """Serve on standard input and output until the client hangs up."""
    parser = argparse.ArgumentParser(description="An MCP server on stdio, for a client such as Claude Code to start.")
    parser.add_argument("--root", type=Path, default=default_root, metavar="DIR", help="the folder the tools work in")
    root = parser.parse_args().root
    if not root.is_dir():
        parser.exit(2, f"--root must be a folder, and {root} is not one.\n")
    with suppress(KeyboardInterrupt):
        build_server(root).run()


def make_server(name: str, tools: list[dict[str, Any]], instructions: str = "") -> MCPServer:
    """For course folders whose `server.py` lists `{"name": ..., "run": function}`, with msgspec's types."""
    return PlainServer(name, instructions=instructions or None, tools=[_tool(t["name"], t["run"]) for t in tools])


def _tool(name: str, function: Callable[..., Any]) -> Tool:
    @wraps(function)
    def as_json(**arguments: Any) -> str:
        return msgspec.json.encode(function(**arguments)).decode()

    tool = Tool.from_function(as_json, name, structured_output=False)
    for argument, hint in get_type_hints(function, include_extras=True).items():
        if argument != "return" and any(isinstance(each, msgspec.Meta) for each in getattr(hint, "__metadata__", ())):
            tool.parameters["properties"][argument] |= msgspec.json.schema(hint)
    return tool


def _translated(error: ToolError, tool: str, given: dict[str, Any], schemas: dict[str, Any]) -> ToolError:
    cause = error.__cause__
    if isinstance(cause, LabError):
        return ToolError(str(cause))
    if isinstance(error, UnexpectedToolError):  # a bug: the SDK logs the traceback, and the agent sees none of it
        return UnexpectedToolError(f"{tool} failed unexpectedly ({type(cause).__name__}).")
    if not isinstance(cause, ValidationError):
        return error
    name = str(cause.errors()[0]["loc"][0])
    if name not in given:
        return ToolError(f"{tool} needs the argument {name}.")
    return ToolError(f"{name} must be {_in_words(schemas[name])}, not {reprlib.repr(given[name])}.")


def _in_words(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return "one of " + ", ".join(map(str, sorted(schema["enum"], key=str)))
    words = _TYPES_IN_WORDS.get(schema.get("type", ""), "as the tool's schema describes")
    return f"{words} (each item {_in_words(schema['items'])})" if schema.get("items") else words


def _suggest(wrong: str, names: Iterable[str]) -> str:
    names = list(names)
    close = [name for name in names if wrong in name] or difflib.get_close_matches(wrong, names, n=1)
    if len(close) == 1:
        return f"did you mean {close[0]}?"
    return f"choose from {', '.join(names)}." if names else "it takes none."
