"""The servers of a lab's `.mcp.json`, as a run starts them in its copy of the lab."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from verifier_lab.agents.definition import as_offered
from verifier_lab.agents.server_process import start_server
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.common.files import read_json_object
from verifier_lab.confining.confinement import HOW_TO_WIDEN, Confinement
from verifier_lab.errors import BadInput

SERVERS_FILE = ".mcp.json"
RUN_FOLDER = "${RUN_FOLDER}"
MAX_BYTES = 1_000_000
THE_SDK = "mcp.server anyio._backends._asyncio"  # the second is loaded when a server starts
USES_THE_SDK = re.compile(rb"^(from|import) mcp\b", re.MULTILINE)
VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class Server:
    """One that a command starts, confined. `RUN_FOLDER` in its words stands for the folder of the run."""

    name: str
    command: tuple[str, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    confinement: Confinement = field(default_factory=Confinement, repr=False)

    def open(self, folder: Path) -> AbstractContextManager[Toolbox]:
        next_step = f"Try `{self}` in the lab's folder. If it starts there: {HOW_TO_WIDEN}"
        return start_server(self.name, self.entry(folder, self._slow_import(folder)), folder, next_step)

    def entry(self, folder: Path, imports: str = "") -> dict[str, Any]:
        command = [word.replace(RUN_FOLDER, str(folder)) for word in self.command]
        variables = {name: value.replace(RUN_FOLDER, str(folder)) for name, value in self.variables.items()}
        variables.setdefault("CLAUDE_PROJECT_DIR", str(folder))
        command, variables = self.confinement.launch(command, folder, variables, note=True, imports=imports)
        return {"command": command[0], "args": command[1:], "env": variables}

    def _slow_import(self, folder: Path) -> str:
        """The MCP SDK, if this is a Python file that uses it. Importing it takes far longer than a scripted run."""
        program, *arguments = (word.replace(RUN_FOLDER, str(folder)) for word in self.command)
        is_a_file = program == sys.executable and arguments and (folder / arguments[0]).is_file()
        return THE_SDK if is_a_file and USES_THE_SDK.search((folder / arguments[0]).read_bytes()) else ""

    def __str__(self) -> str:
        program = "python" if self.command[0] == sys.executable else self.command[0]
        return shlex.join(word.replace(RUN_FOLDER, ".") for word in (program, *self.command[1:]))


class _Entry(Struct):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


class _Config(Struct):
    mcpServers: dict[str, _Entry]


def read_servers(folder: Path, confinement: Confinement) -> tuple[Server, ...]:
    settings = read_json_object(folder / SERVERS_FILE, SERVERS_FILE, MAX_BYTES)
    if not settings:
        return ()
    try:
        config = msgspec.convert(settings, _Config)
    except msgspec.ValidationError as error:
        raise BadInput(f"{SERVERS_FILE}: {error}.") from None
    return tuple(_server(name, entry, folder, confinement) for name, entry in config.mcpServers.items())


def _server(name: str, entry: _Entry, folder: Path, confinement: Confinement) -> Server:
    allowed = confinement.env  # the user's variables that `${NAME}` may stand for
    if not entry.command:
        raise BadInput(f"{SERVERS_FILE}: {name} has no `command`. A run starts each server anew, in a copy of the lab.")

    known = {key: os.environ[key] for key in allowed if key in os.environ} | {"CLAUDE_PROJECT_DIR": str(folder)}

    def value_of(variable: re.Match[str]) -> str:
        key, default = variable.groups()
        if key in known or default is not None:
            return known.get(key, default)
        mend = "which is not set" if key in allowed else f'so lab.toml must allow it: add env = ["{key}"]'
        raise BadInput(f"{SERVERS_FILE}: {name} needs the variable {key}, {mend}.")

    def in_the_copy(word: str) -> str:
        return re.sub(rf"{re.escape(str(folder))}(?![^/\\:;])", RUN_FOLDER, VARIABLE.sub(value_of, word))

    program = in_the_copy(entry.command)
    if program in ("python", "python3"):  # this one is sure to have the MCP SDK
        program = sys.executable
    variables = {key: in_the_copy(value) for key, value in entry.env.items()}
    return Server(as_offered(name), (program, *map(in_the_copy, entry.args)), variables, confinement)
