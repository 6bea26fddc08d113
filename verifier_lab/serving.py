"""Plain Python functions as MCP tools. Knows no scenario.

A tool's docstring is its description, and its annotations are its schema: write `Annotated[str, msgspec.Meta(
description=...)]` to describe an argument. Whatever goes wrong with a call, the caller gets one sentence.
"""

import argparse
import difflib
import inspect
import reprlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import anyio.to_thread
import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, TextContent, Tool

from verifier_lab.errors import BadInput, LabError

_TYPES_IN_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}


def make_server(name: str, tools: list[dict[str, Any]], instructions: str = "") -> MCPServer:
    """Each tool is `{"name": ..., "run": function}`. What the function returns is sent as compact JSON."""
    return _Server(name, {tool["name"]: tool["run"] for tool in tools}, instructions)


def serve(build_server: Callable[[Path], MCPServer], default_root: Path) -> None:
    """Serve on standard input and output until the client hangs up."""
    parser = argparse.ArgumentParser(description="An MCP server on stdio, for a client such as Claude Code to start.")
    parser.add_argument("--root", type=Path, default=default_root, metavar="DIR", help="the folder the tools work in")
    root = parser.parse_args().root
    if not root.is_dir():
        parser.exit(2, f"--root must be a folder, and {root} is not one.\n")
    with suppress(KeyboardInterrupt):
        build_server(root).run()


class _Server(MCPServer):
    """Checks arguments itself, because the SDK answers with a validator's dump and drops a misspelt name silently."""

    def __init__(self, name: str, functions: dict[str, Callable[..., Any]], instructions: str) -> None:
        super().__init__(name, instructions=instructions or None, log_level=None)  # None leaves logging alone
        self._functions = functions

    async def list_tools(self) -> list[Tool]:
        return [
            Tool(name=name, description=inspect.getdoc(function), input_schema=_input_schema(function))
            for name, function in self._functions.items()
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> CallToolResult:
        try:
            if name not in self._functions:
                raise BadInput(f"There is no tool {reprlib.repr(name)}: {_suggest(name, self._functions)}")
            function = self._functions[name]
            result = await anyio.to_thread.run_sync(partial(function, **_checked(name, function, arguments)))
        except LabError as error:
            raise ToolError(str(error)) from None
        except Exception as error:  # a bug: the SDK logs the traceback, and the caller sees none of it
            raise UnexpectedToolError(f"{name} failed unexpectedly ({type(error).__name__}).") from error
        return CallToolResult(content=[TextContent(type="text", text=msgspec.json.encode(result).decode())])


def _input_schema(function: Callable[..., Any]) -> dict[str, Any]:
    types = get_type_hints(function, include_extras=True)
    properties, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        properties[name] = _schema(types[name])
        if _is_required(parameter):
            required.append(name)
        elif parameter.default is not None:
            properties[name]["default"] = parameter.default
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _is_required(parameter: inspect.Parameter) -> bool:
    """Python wants a default after an optional argument. An empty string there still marks a required one."""
    return parameter.default in (parameter.empty, "")


def _schema(annotation: Any) -> dict[str, Any]:
    schema = msgspec.json.schema(annotation)
    match schema:
        case {"anyOf": [dict(only), {"type": "null"}], **rest}:  # "optional" is already said by `required`
            return only | rest
    return schema


def _checked(tool: str, function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    types = get_type_hints(function, include_extras=True)
    for name in arguments:
        if name not in parameters:
            raise BadInput(f"{tool} has no argument {reprlib.repr(name)}: {_suggest(name, parameters)}")
    checked = {}
    for name, parameter in parameters.items():
        if (value := arguments.get(name)) is None:
            if _is_required(parameter):
                raise BadInput(f"{tool} needs the argument {name}.")
            continue
        try:
            checked[name] = msgspec.convert(value, types[name], strict=False)
        except msgspec.ValidationError:
            raise BadInput(f"{name} must be {_in_words(_schema(types[name]))}, not {reprlib.repr(value)}.") from None
    return checked


def _in_words(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return "one of " + ", ".join(map(str, schema["enum"]))
    words = _TYPES_IN_WORDS.get(schema.get("type", ""), "as the tool's schema describes")
    return f"{words} (each item {_in_words(schema['items'])})" if schema.get("items") else words


def _suggest(wrong: str, names: Iterable[str]) -> str:
    names = list(names)
    close = [name for name in names if wrong in name] or difflib.get_close_matches(wrong, names, n=1)
    if len(close) == 1:
        return f"did you mean {close[0]}?"
    return f"choose from {', '.join(names)}." if names else "it takes none."
