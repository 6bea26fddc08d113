"""The servers of a lab's `.mcp.json`, as a run starts them in its copy of the lab."""

import os
import re
import sys
from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec import Struct

from verifier_lab.agents.definition import as_offered
from verifier_lab.agents.toolbox import RUN_FOLDER, Server
from verifier_lab.common.files import read_json_object
from verifier_lab.errors import BadInput

SERVERS_FILE = ".mcp.json"
MAX_BYTES = 1_000_000
VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class _Entry(Struct):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


class _Config(Struct):
    mcpServers: dict[str, _Entry]


def read_servers(folder: Path, allowed: Collection[str]) -> tuple[Server, ...]:
    """`allowed` names the user's variables that `${NAME}` may stand for."""
    settings = read_json_object(folder / SERVERS_FILE, SERVERS_FILE, MAX_BYTES)
    if not settings:
        return ()
    try:
        config = msgspec.convert(settings, _Config)
    except msgspec.ValidationError as error:
        raise BadInput(f"{SERVERS_FILE}: {error}.") from None
    return tuple(_server(name, entry, folder, allowed) for name, entry in config.mcpServers.items())


def _server(name: str, entry: _Entry, folder: Path, allowed: Collection[str]) -> Server:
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
    return Server(as_offered(name), (program, *map(in_the_copy, entry.args)), variables)
