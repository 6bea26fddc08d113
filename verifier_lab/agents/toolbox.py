"""The tools of a run, wherever they come from."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import msgspec

from verifier_lab.agents.definition import as_offered
from verifier_lab.agents.messages import Call, Exchange, Tool
from verifier_lab.errors import LabError
from verifier_lab.trace.model import short_name as short_name


@dataclass(frozen=True)
class Toolbox:
    names: tuple[str, ...]  # as Claude Code names them
    call: Callable[[Call], Exchange]
    described: tuple[Tool, ...] = ()  # a script needs no descriptions

    @cached_property
    def tools(self) -> Mapping[str, Tool]:
        return {name: Tool(name) for name in self.names} | {tool.name: tool for tool in self.described}


class Server(Protocol):
    """An MCP server, which offers tools that work in one folder."""

    @property
    def name(self) -> str: ...

    def open(self, folder: Path) -> AbstractContextManager[Toolbox]:
        """For our own loop."""
        ...

    def entry(self, folder: Path) -> dict[str, Any]:
        """For Claude Code: how to start it, as `.mcp.json` says that."""
        ...


def full_tool_name(server_name: str, tool: str) -> str:
    return as_offered(f"mcp__{server_name}__{tool}")


def of_functions(tools: Mapping[str, Callable[..., Mapping[str, Any]]]) -> Toolbox:
    """For scripts, whose arguments need no checking: the tools are called here, with no server."""

    def call(request: Call) -> Exchange:
        try:
            return Exchange(request, msgspec.json.encode(tools[request.name](**request.arguments)).decode())
        except LabError as error:
            return Exchange(request, str(error), is_error=True)

    return Toolbox(tuple(tools), call)


def joined(boxes: Sequence[Toolbox]) -> Toolbox:
    owners = {name: box for box in boxes for name in box.names}
    described = tuple(tool for box in boxes for tool in box.described)
    return Toolbox(tuple(owners), lambda request: owners[request.name].call(request), described)
