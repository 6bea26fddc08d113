"""Reaching an MCP server through the SDK's own client."""

import json
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from inspect import cleandoc
from pathlib import Path
from typing import Any

from verifier_lab.agents.faults import RunFailed, excerpt
from verifier_lab.agents.messages import Call, Exchange, Tool, json_object
from verifier_lab.agents.toolbox import Toolbox, full_tool_name, short_name
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import version_of
from verifier_lab.common.loading import load, load_file
from verifier_lab.errors import LabError

NOT_TEXT = "It is not text, so it cannot be shown to you."
TOOL_TIMEOUT_S = 120  # the largest slide allowed takes a few seconds


@dataclass(frozen=True)
class PythonServer:
    """A lesson's own server. Its file defines `build_server(root)`, and serves that when run with `--root DIR`."""

    name: str
    file: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "file", Path(self.file).absolute())  # it is started in another folder

    def open(self, folder: Path) -> AbstractContextManager[Toolbox]:
        """In this process, where it starts in milliseconds."""
        return connect(server_builder(self.file)(folder))

    def tools(self) -> tuple[Tool, ...]:
        return _tools_of(self, version_of(self.file))

    def entry(self, folder: Path) -> dict[str, Any]:
        # -P keeps the server's neighbours from shadowing the standard library. It starts outside the course.
        arguments = ["-P", str(self.file), "--root", str(folder)]
        return {"command": sys.executable, "args": arguments, "env": {"VERIFIER_LAB_COURSE": str(course_folder())}}


@lru_cache(maxsize=8)
def _tools_of(server: PythonServer, version: Hashable) -> tuple[Tool, ...]:
    with server.open(server.file.parent) as toolbox:
        return toolbox.described


def server_builder(server_file: Path) -> Callable[[Path], Any]:
    load("verifier_lab.serving")  # Importing the MCP SDK takes a second, so a replay does not import it.
    builder = getattr(load_file(server_file), "build_server", None)
    if not builder:
        raise LabError(f"{server_file.name} must define build_server(root).")
    return builder  # type: ignore[no-any-return]


@contextmanager
def connect(target: Any, name: str | None = None) -> Iterator[Toolbox]:
    """The tools of an MCP server object or a connection. Without a `name`, the server's own is used."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(target, read_timeout_seconds=TOOL_TIMEOUT_S)) as client,
    ):
        try:
            yield _toolbox(portal, client, name or (client.server_info.name if client.server_info else ""))
            return
        except BaseException as error:
            raised = error  # raised again outside, or the client's task group would wrap it
    raise raised


def _toolbox(portal: Any, client: Any, server_name: str) -> Toolbox:
    from mcp import MCPError
    from mcp.types import CONNECTION_CLOSED, REQUEST_TIMEOUT

    pages = [portal.call(client.list_tools)]
    while cursor := pages[-1].next_cursor:
        pages.append(portal.call(lambda: client.list_tools(cursor=cursor)))
    tools: dict[str, Any] = {}
    for tool in (tool for page in pages for tool in page.tools):
        other = tools.setdefault(full_tool_name(server_name, tool.name), tool)
        if other.name != tool.name:
            raise LabError(f"The tools {other.name} and {tool.name} would have the same name in a run. Rename one.")

    def call(request: Call) -> Exchange:
        try:
            result = portal.call(client.call_tool, tools[request.name].name, request.arguments)
        except MCPError as error:
            if error.code not in (CONNECTION_CLOSED, REQUEST_TIMEOUT):
                return Exchange(request, str(error), is_error=True)
            cause = f"The MCP server {server_name} gave no answer to {short_name(request.name)}: {excerpt(str(error))}"
            raise RunFailed("server", cause, "Look for a crash or an endless loop in that tool.") from None
        text = _as_text(result.model_dump(mode="json", by_alias=True), server_name)
        return Exchange(request, text or f"({request.name} completed with no output)", result.is_error)

    described = tuple(Tool(name, cleandoc(tool.description or ""), tool.input_schema) for name, tool in tools.items())
    return Toolbox(tuple(tools), call, described)


def _as_text(result: dict[str, Any], server_name: str) -> str:
    """A tool's result in the words in which Claude Code gives it to a model."""
    blocks = result["content"]
    data = result.get("structuredContent")
    words = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    # The SDKs send a plain value both ways, and its text is the easier one to read.
    repeats_the_words = (
        bool(words) and isinstance(data, dict) and (set(data) == {"result"} or data == json_object(words))
    )
    if data is not None and not repeats_the_words and not (words and result.get("isError")):
        as_json = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        blocks = [*(block for block in blocks if block["type"] != "text"), {"type": "text", "text": as_json}]
    return "\n".join(_block_as_text(block, server_name) for block in blocks)


def _block_as_text(block: dict[str, Any], server_name: str) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource_link", "name": name, "uri": uri}:
            return f"[Resource link: {name}] {uri}" + (f" ({block['description']})" if block.get("description") else "")
        case {"type": "resource", "resource": resource}:
            return f"[Resource from {server_name} at {resource['uri']}] {resource.get('text', NOT_TEXT)}"
    return f"[{block['type']}] {NOT_TEXT}"
