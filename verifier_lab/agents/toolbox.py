"""The tools of a run's MCP servers, reached through the SDK's own client."""

import json
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from inspect import cleandoc
from pathlib import Path
from typing import Any

from verifier_lab.agents.definition import as_offered
from verifier_lab.agents.faults import RunFailed, excerpt
from verifier_lab.agents.messages import Call, Exchange, Tool, json_object
from verifier_lab.confining.confinement import HOW_TO_WIDEN, Confinement
from verifier_lab.common.course import course_folder
from verifier_lab.common.loading import load, load_file
from verifier_lab.errors import LabError
from verifier_lab.trace.model import short_name as short_name

RUN_FOLDER = "${RUN_FOLDER}"
NOT_TEXT = "It is not text, so it cannot be shown to you."
TOOL_TIMEOUT_S = 120  # the largest slide allowed takes a few seconds


@dataclass(frozen=True)
class Toolbox:
    names: tuple[str, ...]  # as Claude Code names them
    call: Callable[[Call], Exchange]
    described: tuple[Tool, ...] = ()  # a script needs no descriptions

    @cached_property
    def tools(self) -> Mapping[str, Tool]:
        return {name: Tool(name) for name in self.names} | {tool.name: tool for tool in self.described}


@dataclass(frozen=True)
class Server:
    """An MCP server that a command starts. `RUN_FOLDER` in its words stands for the folder of the run."""

    name: str
    command: tuple[str, ...]
    variables: Mapping[str, str] = field(default_factory=dict)

    def entry(self, folder: Path, confinement: Confinement | None) -> dict[str, Any]:
        """As `.mcp.json` gives it."""
        command = [word.replace(RUN_FOLDER, str(folder)) for word in self.command]
        variables = {name: value.replace(RUN_FOLDER, str(folder)) for name, value in self.variables.items()}
        variables.setdefault("CLAUDE_PROJECT_DIR", str(folder))
        if confinement:
            command, variables = confinement.launch(command, folder, variables, note=True)
        return {"command": command[0], "args": command[1:], "env": variables}

    def __str__(self) -> str:
        program = "python" if self.command[0] == sys.executable else self.command[0]
        return shlex.join(word.replace(RUN_FOLDER, ".") for word in (program, *self.command[1:]))


def full_tool_name(server_name: str, tool: str) -> str:
    return as_offered(f"mcp__{server_name}__{tool}")


def python_server(name: str, server_file: Path) -> Server:
    # -P keeps the server's neighbours from shadowing the standard library.
    command = sys.executable, "-P", str(server_file), "--root", RUN_FOLDER
    return Server(name, command, {"VERIFIER_LAB_COURSE": str(course_folder())})  # it starts outside the course


def server_builder(server_file: Path) -> Callable[[Path], Any]:
    load("verifier_lab.serving")  # Importing the MCP SDK takes a second, so a replay does not import it.
    builder = getattr(load_file(server_file), "build_server", None)
    if not builder:
        raise LabError(f"{server_file.name} must define build_server(root).")
    return builder  # type: ignore[no-any-return]


def open_toolbox(server_file: Path, root: Path) -> AbstractContextManager[Toolbox]:
    """A Python server in this process, where it starts in milliseconds."""
    return connect(server_builder(server_file)(root))


@contextmanager
def start_servers(servers: Sequence[Server], folder: Path, confinement: Confinement | None = None) -> Iterator[Toolbox]:
    """Servers in any language, each started in `folder` as Claude Code would start it."""
    with ExitStack() as running:
        yield joined([running.enter_context(_start(server, folder, confinement)) for server in servers])


def joined(boxes: Sequence[Toolbox]) -> Toolbox:
    owners = {name: box for box in boxes for name in box.names}
    described = tuple(tool for box in boxes for tool in box.described)
    return Toolbox(tuple(owners), lambda request: owners[request.name].call(request), described)


@contextmanager
def _start(server: Server, folder: Path, confinement: Confinement | None) -> Iterator[Toolbox]:
    load("verifier_lab.serving")
    from mcp import StdioServerParameters
    from mcp.client.stdio import stdio_client

    entry = server.entry(folder, confinement)
    process = StdioServerParameters(command=entry["command"], args=entry["args"], env=entry["env"], cwd=folder)
    with tempfile.TemporaryFile("w+", errors="replace") as stderr, ExitStack() as running:
        try:
            toolbox = running.enter_context(connect(stdio_client(process, stderr), server.name))
        except LabError:
            raise
        except Exception as error:
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 2_000))
            # Python names the file and the line a few lines above the error itself.
            said = stderr.read().replace(f"{folder}{os.sep}", "").strip().splitlines()[-4:]
            why = "its program was not found" if isinstance(error, FileNotFoundError) else "it gave no answer"
            cause = f"The MCP server {server.name} did not start: {excerpt(' '.join(said) or why)}"
            next_step = f"Try `{server}` in the lab's folder."
            if confinement:
                next_step += f" If it starts there: {HOW_TO_WIDEN}"
            raise RunFailed("server", cause, next_step) from None
        yield toolbox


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
