"""Where the course folder is, and where a user's work is saved."""

import glob
import json
import os
import shlex
import shutil
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from verifier_lab.common.files import read_json_object, write_atomically
from verifier_lab.common.git import git
from verifier_lab.errors import BadInput, LabError

PACKAGE = Path(__file__).resolve().parent.parent
PACKAGED_COURSE = PACKAGE / "_course"  # the wheel's copy; a checkout has none
MEASURED_TABLE = "traces/measured/table.json"
STREAMLIT_CONFIG = ".streamlit/config.toml"
SERVER = "tissue-analyzer"
OPENED_LABS = "labs.json"
HOME_ENTRIES = ("runs", "verifiers", "uploads", "classroom", "player.json", OPENED_LABS)
COURSE_FILES = (
    *("app.py", "server.py", ".claude/agents", ".claude/settings.json", ".streamlit"),
    *("checks", "data", "docs", "instructor/marking-guide.md", "lab.toml", "labs", "lesson", "traces"),
)
# One name from each part of a course, which every release has had. A project may well copy a part or two.
LANDMARKS = (
    *(".claude/agents/tissue-analyst.md", "checks/examples/dark_band.py", "data/previews/fold_artifact.jpg"),
    *("docs/verifier_versions", "lesson/lesson.yaml", "stream_parse.py", "traces/v1_fold.jsonl"),
)
# What no course can do without. The setup check also looks inside each.
MAIN_PARTS = (
    *("app.py", "server.py", "lab.toml", "lesson/lesson.yaml", ".claude/agents", STREAMLIT_CONFIG, "data", "traces"),
    *("docs/verifier_versions", "docs/rubric.toml", "instructor/marking-guide.md"),
    *("labs/all_tests_pass/lab.toml", "labs/backfill/lab.toml"),
)


class Addition(NamedTuple):
    """What one release added to a course folder."""

    names: tuple[str, ...]  # how their paths begin
    signs: tuple[str, ...]  # files that came with them, and that no user would make


ADDITIONS = (
    Addition(
        names=(
            *("lab.toml", "labs", "docs/rubric.toml", "docs/verifier_versions/v1_with_rule.md"),
            *("traces/measured/", "traces/model_"),
        ),
        signs=("lab.toml", "labs/backfill", "docs/labs.md"),
    ),
    Addition(names=("instructor/",), signs=("docs/confinement.md", "docs/glossary.md")),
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


def is_course_folder(folder: Path) -> bool:
    """No single file decides this, so a course that has lost some is still the course, and can be called broken."""
    if sum(_exists(folder / name) for name in LANDMARKS) > len(LANDMARKS) / 2:
        return True
    with suppress(OSError):
        return (folder / "app.py").is_file() and b"from verifier_lab.ui.navigation" in (folder / "app.py").read_bytes()
    return False


def _exists(path: Path) -> bool:
    """`Path.exists` would raise in a folder that may not be entered."""
    return os.path.exists(path)  # noqa: PTH110


def shipped_course() -> Path:
    """The course files that came with this code."""
    return PACKAGED_COURSE if PACKAGED_COURSE.is_dir() else PACKAGE.parent


def course_folder() -> Path:
    """`VERIFIER_LAB_COURSE`, else the course folder that holds the working directory, else the shipped one."""
    if named := os.environ.get("VERIFIER_LAB_COURSE"):
        return _resolved(os.path.abspath(named))  # noqa: PTH100
    return _course_around(Path.cwd()) or shipped_course()


@lru_cache(maxsize=16)  # so a running app keeps its course, whatever happens to the files
def _course_around(start: Path) -> Path | None:
    with suppress(OSError):  # a folder above may be closed to this user
        for folder in (start, *start.parents):
            if folder.stat().st_uid != start.stat().st_uid:  # a course is code, and anyone could put one in /tmp
                break
            if is_course_folder(folder):
                return folder
    return None


@lru_cache(maxsize=16)  # a page asks dozens of times
def _resolved(name: str) -> Path:
    return Path(name).resolve()


def course_file(name: str) -> Path:
    """A file of the course folder. The shipped one stands in only if the folder never had it, not if it is lost."""
    own = course_folder() / name
    return shipped_course() / name if not own.exists() and course_is_older_than(name) else own


def course_is_older_than(name: str) -> bool:
    """Whether the course folder was written before courses had this file."""
    signs = [sign for addition in ADDITIONS if name.startswith(addition.names) for sign in addition.signs]
    return bool(signs) and not any((course_folder() / sign).exists() for sign in signs)


def missing_parts() -> list[str]:
    return [name for name in MAIN_PARTS if not course_file(name).exists()]


def how_to_restore() -> str:
    """Neither command replaces a file that is there, so the user's own edits are safe."""
    if course_folder() == PACKAGED_COURSE:
        return "To get the shipped files back, install Verifier Lab again."
    command = "git checkout-index -a -q" if course_folder() == shipped_course() else "verifier-lab init ."
    return f"Mend what is named, or rename it. `{command}` in the course folder brings back only missing files."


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
