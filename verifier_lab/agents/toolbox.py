"""A scenario's MCP server, called from this process through the SDK's own client."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from verifier_lab.agents.policy import Call, Exchange
from verifier_lab.errors import LabError
from verifier_lab.loading import load

TOOL_TIMEOUT_S = 120  # the largest slide allowed takes a few seconds


@dataclass(frozen=True)
class Toolbox:
    names: tuple[str, ...]  # as Claude Code names them
    call: Callable[[Call], Exchange]


def full_tool_name(server_name: str, tool: str) -> str:
    return f"mcp__{server_name}__{tool}"


@contextmanager
def open_toolbox(server_file: Path, root: Path, *, as_process: bool = False) -> Iterator[Toolbox]:
    """Connect in this process, which takes milliseconds, or over stdio as Claude Code does."""
    load("verifier_lab.serving")  # and with it the SDK, whose second of importing a replay should not pay
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters
    from mcp.types import TextContent

    if as_process:
        program, *arguments = server_command(server_file, root)
        target = StdioServerParameters(command=program, args=arguments)
    else:
        target = server_builder(server_file)(root)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(target, read_timeout_seconds=TOOL_TIMEOUT_S)) as client,
    ):
        server_name = client.server_info.name if client.server_info else ""
        tools = {full_tool_name(server_name, tool.name): tool.name for tool in portal.call(client.list_tools).tools}

        def call(request: Call) -> Exchange:
            result = portal.call(client.call_tool, tools[request.name], request.arguments)
            text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
            return Exchange(request, text, result.is_error)

        try:
            yield Toolbox(tuple(tools), call)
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
