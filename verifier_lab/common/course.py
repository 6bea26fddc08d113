"""Where the course folder is, and where a user's work is saved."""

import json
import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any

from verifier_lab.common.files import decode_text, write_atomically
from verifier_lab.errors import BadInput, LabError

PACKAGE = Path(__file__).resolve().parent.parent
PACKAGED_COURSE = PACKAGE / "_course"  # the wheel's copy; a checkout has none
MEASURED_TABLE = "traces/measured/table.json"
STREAMLIT_CONFIG = ".streamlit/config.toml"
COURSE_FILES = (
    *("app.py", "server.py", ".claude/agents", ".claude/settings.json", ".streamlit"),
    *("checks", "data", "docs", "lab.toml", "labs", "lesson", "traces"),
)


def is_course_folder(folder: Path) -> bool:
    return (folder / "docs/verifier_versions").is_dir() and (folder / "server.py").is_file()


def shipped_course() -> Path:
    """The course files that came with this code."""
    return PACKAGED_COURSE if PACKAGED_COURSE.is_dir() else PACKAGE.parent


def course_folder() -> Path:
    """`VERIFIER_LAB_COURSE`, else the working directory if it is a course folder, else the shipped one."""
    if named := os.environ.get("VERIFIER_LAB_COURSE"):
        return _resolved(os.path.abspath(named))  # noqa: PTH100
    return Path.cwd() if is_course_folder(Path.cwd()) else shipped_course()


@lru_cache(maxsize=16)  # a page asks dozens of times
def _resolved(name: str) -> Path:
    return Path(name).resolve()


def course_file(name: str) -> Path:
    """A file of the course folder. A folder written by an earlier release lacks some, so the shipped one stands in."""
    own = course_folder() / name
    return own if own.exists() else shipped_course() / name


def writable_course() -> Path:
    if course_folder() == PACKAGED_COURSE:
        raise LabError("This needs a course folder of your own: make one with `verifier-lab init DIR` and start there.")
    return course_folder()


def home_folder() -> Path:
    """The folder that holds `runs/` and `verifiers/`. An installed package never writes into itself."""
    if named := os.environ.get("VERIFIER_LAB_HOME"):
        return Path(named).resolve()
    course = course_folder()
    return Path.home() / ".verifier-lab" if course == PACKAGED_COURSE else course


def write_course(folder: Path) -> tuple[int, int]:
    """Copy the shipped course files to `folder`, keeping any that are there. Returns how many were written and kept."""
    source = shipped_course()
    if theirs := _someone_elses(folder):
        raise BadInput(f"{folder} has its own {theirs}. To make it a lab, use `new`; for a course, name a new folder.")
    found = (path for entry in COURSE_FILES for path in (source / entry, *(source / entry).rglob("*")))
    files = {path.relative_to(source): path for path in found if path.is_file() and "__pycache__" not in path.parts}
    files[Path("stream_parse.py")] = PACKAGE.parent / "stream_parse.py"  # it is installed beside the package
    missing = [name for name in files if not (folder / name).exists()]
    servers = _servers_in(folder / ".mcp.json")
    for name in missing:
        write_atomically(folder / name, files[name].read_bytes())
    # Naming this Python lets plain `claude` start the server with no environment to activate, on any system.
    servers["mcpServers"]["tissue-analyzer"] = {"command": sys.executable, "args": ["-m", "verifier_lab", "mcp"]}
    write_atomically(folder / ".mcp.json", json.dumps(servers, indent=2) + "\n")
    return len(missing) + 1, len(files) - len(missing)


def _someone_elses(folder: Path) -> str | None:
    """What shows a folder to be another project, whose files would be taken for the course's."""
    if is_course_folder(folder):
        return None
    if (folder / "server.py").is_file() and b"verifier_lab" not in (folder / "server.py").read_bytes():
        return "server.py"
    agents = {path.name for path in folder.glob(".claude/agents/*.md")}
    return "agents" if agents - {path.name for path in shipped_course().glob(".claude/agents/*.md")} else None


def _servers_in(config: Path) -> dict[str, Any]:
    if not config.exists():
        return {"mcpServers": {}}
    try:
        servers = json.loads(decode_text(config.read_bytes()))
        return {**servers, "mcpServers": {**servers.get("mcpServers", {})}}
    except (OSError, ValueError, TypeError, AttributeError):
        raise BadInput(f"{config} is not a JSON object with `mcpServers`: mend or remove it first.") from None
