"""The only words that an outline takes from a trace: names of agents and tools, and paths inside the project."""

import posixpath
import re

from verifier_lab.privacy.patterns import HOME_PATH
from verifier_lab.trace import ToolCall

AGENT_NAME = re.compile(r"[\w.:-]{1,64}(?: [\w.:-]{1,20}){0,2}")
TOOL_NAME = re.compile(r"[\w.-]{1,64}")
PLAIN_PATH = re.compile(r"[\w .+()\[\]/-]{1,200}")
ABSOLUTE_PATH = re.compile(r"/|[A-Za-z]:/")
# The argument that is known to name a file. In any other tool, one called `path` could hold anything.
PATH_ARGUMENT = {
    **dict.fromkeys(("Read", "Write", "Edit", "MultiEdit"), "file_path"),
    **dict.fromkeys(("NotebookRead", "NotebookEdit"), "notebook_path"),
    **dict.fromkeys(("Grep", "Glob", "LS", "read_file", "read_text_file", "write_file", "edit_file"), "path"),
}


def agent_name(name: str | None) -> str:
    return name if name and AGENT_NAME.fullmatch(name) else "subagent"


def tool_name(name: str) -> str:
    return name if TOOL_NAME.fullmatch(name) else "tool"


def path_of_call(call: ToolCall, project: str) -> str | None:
    """The project's file that a call worked on. What a failed call was given may be no file's name at all."""
    if call.is_error or call.denied or call.short_name not in PATH_ARGUMENT:
        return None
    path = call.arguments.get(PATH_ARGUMENT[call.short_name])
    return project_path(path, project) if isinstance(path, str) else None


def project_path(path: str, project: str) -> str | None:
    """The path from the project's folder, or None if it does not lie there. `project` is empty if it is not known."""
    path = path.replace("\\", "/")
    project = project.replace("\\", "/").rstrip("/")
    if ABSOLUTE_PATH.match(path):
        if not project or not path.startswith(project + "/"):
            return None
        path = path.removeprefix(project + "/")
    path = posixpath.normpath(path)
    if path.startswith(("/", "..")) or not PLAIN_PATH.fullmatch(path):
        return None
    # A session that began in a home folder, or above one, has no project: its paths list the user's own files.
    home = HOME_PATH.match(f"{project}/{path}")
    if home and home.end() >= len(project):
        return None
    return path
