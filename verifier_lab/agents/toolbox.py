"""A scenario's MCP server, called from this process through the SDK's own client."""

import importlib.util
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from inspect import cleandoc
from pathlib import Path
from typing import Any

from verifier_lab.agents.policy import Call, Exchange
from verifier_lab.errors import LabError
from verifier_lab.loading import load

TOOL_TIMEOUT_S = 120  # the largest slide allowed takes a few seconds


@dataclass(frozen=True)
class Tool:
    """A tool as a model is told of it."""

    name: str  # as Claude Code names it
    description: str = ""
    schema: dict[str, Any] = field(default_factory=lambda: {"type": "object"})  # of its arguments


@dataclass(frozen=True)
class Toolbox:
    names: tuple[str, ...]  # as Claude Code names them
    call: Callable[[Call], Exchange]
    described: tuple[Tool, ...] = ()  # a script needs no descriptions

    @cached_property
    def tools(self) -> Mapping[str, Tool]:
        return {name: Tool(name) for name in self.names} | {tool.name: tool for tool in self.described}


def full_tool_name(server_name: str, tool: str) -> str:
    return f"mcp__{server_name}__{tool}"


def short_name(full_name: str) -> str:
    return full_name.split("__", 2)[-1] if full_name.startswith("mcp__") else full_name


def open_toolbox(server_file: Path, root: Path, *, as_process: bool = False) -> AbstractContextManager[Toolbox]:
    """Connect in this process, which takes milliseconds, or over stdio as Claude Code does."""
    load("verifier_lab.serving")  # Importing the MCP SDK takes a second, so a replay does not import it.
    from mcp import StdioServerParameters

    if not as_process:
        return connect(server_builder(server_file)(root))
    program, *arguments = server_command(server_file, root)
    return connect(StdioServerParameters(command=program, args=arguments))


@contextmanager
def connect(target: Any) -> Iterator[Toolbox]:
    """The tools of an MCP server object, or of a server that is to be started."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client
    from mcp.types import TextContent

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(target, read_timeout_seconds=TOOL_TIMEOUT_S)) as client,
    ):
        server_name = client.server_info.name if client.server_info else ""
        tools = {full_tool_name(server_name, tool.name): tool for tool in portal.call(client.list_tools).tools}

        def call(request: Call) -> Exchange:
            result = portal.call(client.call_tool, tools[request.name].name, request.arguments)
            text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
            return Exchange(request, text, result.is_error)

        described = tuple(Tool(name, cleandoc(t.description or ""), t.input_schema) for name, t in tools.items())
        try:
            yield Toolbox(tuple(tools), call, described)
            return
        except BaseException as error:
            raised = error  # raised again outside, or the client's task group would wrap it
    raise raised


def server_command(server_file: Path, root: Path) -> list[str]:
    # -P keeps the server's neighbours from shadowing the standard library.
    return [sys.executable, "-P", str(server_file), "--root", str(root)]


def server_builder(server_file: Path) -> Callable[[Path], Any]:
    try:
        return _load_builder(server_file, server_file.stat().st_mtime_ns)
    except Exception as error:  # the file is the user's to edit
        raise LabError(f"{server_file.name} could not be loaded: {error}.") from error


@lru_cache(maxsize=8)
def _load_builder(server_file: Path, modified: int) -> Callable[[Path], Any]:
    spec = importlib.util.spec_from_file_location("mcp_server_file", server_file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    builder: Callable[[Path], Any] = module.build_server
    return builder
