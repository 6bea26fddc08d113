"""What a run gets of a lab's folder: a copy of its files without the truth, and the servers of its `.mcp.json`."""

import json
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path

import msgspec
from msgspec import Struct

from verifier_lab.agents.run_folder import OWN_FILES
from verifier_lab.agents.toolbox import RUN_FOLDER, Server
from verifier_lab.common.files import decode_text, read_bytes, size_in_words
from verifier_lab.errors import BadInput

SERVERS_FILE = ".mcp.json"
LAB_FILES = ("lab.toml", "cases.jsonl", "judge.py", "scripts.py", "lesson.yaml", "traces", "versions", ".claude")
# History and compiled files can hold the truth too, and so can an editor's backup of a lab's file.
NEVER_COPIED = (".git", ".hg", "__pycache__", ".*_cache", ".DS_Store", "*~", "*.swp", "*.bak", "*.orig")
LINKED = (".venv", "venv", "node_modules")
MAX_FILES = 5_000
MAX_BYTES = 200_000_000
VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class _Entry(Struct):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


class _Config(Struct):
    mcpServers: dict[str, _Entry]


def project_files(folder: Path, hidden: Iterable[str], private: Collection[Path]) -> dict[str, Path]:
    """The files to copy, and the folders of packages to link. `private` paths are left out with all that they hold."""
    patterns = [pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in (*LAB_FILES, *hidden)]
    files, size = {}, 0
    for path in _walk(folder, folder, [*patterns, *OWN_FILES], {each.resolve() for each in private}):
        files[path.relative_to(folder).as_posix()] = path
        size += path.stat().st_size
        if len(files) > MAX_FILES or size > MAX_BYTES:
            limit = f"{MAX_FILES:,} files or {size_in_words(MAX_BYTES)}"
            raise BadInput(f"A run copies the lab, which has more than {limit}. List some under `hidden` in lab.toml.")
    return files


def _walk(here: Path, folder: Path, patterns: list[str], private: set[Path]) -> Iterator[Path]:
    for path in sorted(here.iterdir()):
        real = path.resolve()  # a link must not lead to what is hidden
        places = [each for each in (path, real, *real.parents) if each.is_relative_to(folder) and each != folder]
        names = [each.relative_to(folder).as_posix() for each in places]
        if real in private or any(fnmatch(path.name, pattern) for pattern in NEVER_COPIED):
            continue
        if any(fnmatch(name, pattern) for name in names for pattern in patterns):
            continue
        if path.is_file() or (path.name in LINKED and path.is_dir()):
            yield path
        elif path.is_dir() and not here.resolve().is_relative_to(real):
            yield from _walk(path, folder, patterns, private)


def read_servers(folder: Path) -> tuple[Server, ...]:
    if not (folder / SERVERS_FILE).exists():
        return ()
    text = decode_text(read_bytes(folder / SERVERS_FILE, 1_000_000, SERVERS_FILE))
    try:
        config = msgspec.convert(json.loads(text), _Config)
    except json.JSONDecodeError as error:
        raise BadInput(f"{SERVERS_FILE}, line {error.lineno}: {error.msg}.") from None
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"{SERVERS_FILE}: {error}.") from None
    return tuple(_server(name, entry, folder) for name, entry in config.mcpServers.items())


def _server(name: str, entry: _Entry, folder: Path) -> Server:
    if not entry.command:
        raise BadInput(f"{SERVERS_FILE}: {name} has no `command`. A run starts each server anew, in a copy of the lab.")

    def value_of(variable: re.Match[str]) -> str:
        value = str(folder) if variable[1] == "CLAUDE_PROJECT_DIR" else os.environ.get(variable[1], variable[2])
        if value is None:
            raise BadInput(f"{SERVERS_FILE}: {name} needs the variable {variable[1]}, which is not set.")
        return value

    def in_the_copy(word: str) -> str:
        return re.sub(rf"{re.escape(str(folder))}(?![^/\\:;])", RUN_FOLDER, VARIABLE.sub(value_of, word))

    program = in_the_copy(entry.command)
    if program in ("python", "python3"):  # this one is sure to have the MCP SDK
        program = sys.executable
    variables = {key: in_the_copy(value) for key, value in entry.env.items()}
    return Server(re.sub(r"[^A-Za-z0-9_-]", "_", name), (program, *map(in_the_copy, entry.args)), variables)
