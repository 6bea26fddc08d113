"""Writing a course folder, as `init` does."""

import glob
import json
import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from verifier_lab.common.course import PACKAGE, SERVER, is_course_folder, shipped_course
from verifier_lab.common.files import read_json_object, write_atomically
from verifier_lab.common.git import git
from verifier_lab.errors import BadInput

COURSE_FILES = (
    *("app.py", "server.py", ".claude/agents", ".claude/settings.json", ".streamlit"),
    *("checks", "data", "docs", "instructor/marking-guide.md", "lab.toml", "labs", "lesson", "traces"),
)
RUN_SCRIPT = """\
#!/bin/sh
# ./run.sh ARGS runs `verifier-lab ARGS` for this course folder. `verifier-lab init` wrote it.
course=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
export VERIFIER_LAB_COURSE="${{VERIFIER_LAB_COURSE:-$course}}"
python={python}
[ -x "$python" ] && exec "$python" -P -m verifier_lab "$@"

# That Python is gone, or the folder has come to another computer.
command -v verifier-lab >/dev/null && exec verifier-lab "$@"
echo "Error: Verifier Lab is not installed here. See docs/installing.md." >&2
exit 1
"""


def is_as_shipped(path: Path) -> bool:
    """Whether this is an unchanged slide, table or trace of the course, which can be had again."""
    content = path.read_bytes()
    for folder in ("data", "traces", "labs"):
        for shipped in (shipped_course() / folder).rglob(glob.escape(path.name)):
            if shipped.samefile(path):  # in a clone, the only other copy is git's
                original = git(shipped.parent, "show", f"HEAD:./{shipped.name}")
            else:
                original = shipped.read_bytes()
            if original == content:
                return True
    return False


def write_course(folder: Path, *, force: bool = False) -> tuple[int, int]:
    """Copy the shipped course files to `folder`, keeping any that are there. Returns how many were written and kept."""
    source = shipped_course()
    if theirs := _someone_elses(folder):
        raise BadInput(f"{folder} has its own {theirs}. To make it a lab, use `new`; for a course, name a new folder.")
    found = (path for entry in COURSE_FILES for path in (source / entry, *(source / entry).rglob("*")))
    files = {path.relative_to(source): path for path in found if path.is_file() and "__pycache__" not in path.parts}
    files[Path("stream_parse.py")] = PACKAGE.parent / "stream_parse.py"  # it is installed beside the package
    contents = {name: path.read_bytes() for name, path in files.items()}
    contents[Path("run.sh")] = RUN_SCRIPT.format(python=shlex.quote(Path(sys.executable).as_posix())).encode()
    missing = [name for name in contents if not os.path.lexists(folder / name)]
    config = _servers_in(folder / ".mcp.json")
    for name in missing:
        write_atomically(folder / name, contents[name])
    if Path("run.sh") in missing:
        with suppress(PermissionError):  # some drives have one mode for all files
            (folder / "run.sh").chmod(0o755)
    written = len(missing)
    kept = len(contents) - len(missing)
    entry = config["mcpServers"].get(SERVER)
    if entry == _server_entry() or not (force or _is_nobodys(entry)):
        return written, kept + 1
    config["mcpServers"][SERVER] = _server_entry()
    write_atomically((folder / ".mcp.json").resolve(), json.dumps(config, indent=2) + "\n")
    return written + 1, kept


def starts_this_server(folder: Path) -> bool:
    return bool(_servers_in(folder / ".mcp.json")["mcpServers"].get(SERVER) == _server_entry())


def _server_entry() -> dict[str, Any]:
    """Naming this Python lets plain `claude` start the server with no environment to activate, on any system."""
    return {"command": sys.executable, "args": ["-m", "verifier_lab", "mcp"]}


def _is_nobodys(entry: object) -> bool:
    """Whether there is no entry, or only the one that `init` wrote for a Python that is gone."""
    if not isinstance(entry, dict):
        return entry is None
    python = str(entry.get("command"))
    is_gone = Path(python).is_absolute() and not shutil.which(python)
    return is_gone and entry == _server_entry() | {"command": python}


def _someone_elses(folder: Path) -> str | None:
    """What shows a folder to be another project, whose files would be taken for the course's."""
    if is_course_folder(folder):
        return None
    if (folder / "server.py").is_file() and b"verifier_lab" not in (folder / "server.py").read_bytes():
        return "server.py"
    agents = {path.name for path in folder.glob(".claude/agents/*.md")}
    return "agents" if agents - {path.name for path in shipped_course().glob(".claude/agents/*.md")} else None


def _servers_in(path: Path) -> dict[str, Any]:
    config = read_json_object(path)
    if not isinstance(config.setdefault("mcpServers", {}), dict):
        raise BadInput(f"In {path}, `mcpServers` must be a JSON object: mend or remove it first.")
    return config
