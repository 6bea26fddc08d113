"""What one tool call looked at and what it changed, in a form that does not depend on how the call was spelled."""

import json
import math
import posixpath
import re
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import urlsplit

from msgspec import Struct

from verifier_lab.audit.suites import Suite
from verifier_lab.trace import SPAWN_TOOLS, ToolCall

Lines = tuple[int, float]  # the first and the last
WHOLE_FILE: Lines = (1, math.inf)


class Look(Struct, frozen=True, gc=False):
    sort: Literal["file", "search", "diff", "suite", "command", "address", "transcript", "call"]
    key: str
    paths: tuple[str, ...] = ()  # where it searched, what a diff is limited to, or the files that a call names
    lines: Lines | None = WHOLE_FILE  # of a file; None where the call does not say which
    suite: Suite | None = None
    runs: str = ""  # of a command: OWN_CODE, or the file that it runs


class Action(Struct, frozen=True, gc=False):
    looks: tuple[Look, ...] = ()
    writes: tuple[str, ...] = ()  # SOME_FILE or ELSEWHERE, if the call names no file
    outputs: tuple[str, ...] = ()  # the files that it sent its own output to
    why_no_look: str = "It is housekeeping."

    @property
    def files_written(self) -> list[str]:
        """Those that the call names. To switch branches or to comment on a ticket is not to do the work."""
        return [path for path in self.writes if path not in (SOME_FILE, ELSEWHERE)]


OWN_CODE = "(code in the command)"  # as in `python -c`
SOME_FILE = ""
ELSEWHERE = "(no file)"  # such as a row in a database, or a comment on a ticket
NAMES_ONLY = Action(why_no_look="It listed names, and showed no contents.")
BOOKKEEPING = {
    *SPAWN_TOOLS,
    *("TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "TaskStop", "KillShell", "KillBash"),
    *("SendMessage", "SubagentHandback", "StructuredOutput", "Skill", "SlashCommand", "ToolSearch", "AskUserQuestion"),
    *("EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree", "BashOutput", "TaskOutput"),
}
READERS = {"Read", "NotebookRead", "read_file", "read_text_file"}
WRITERS = {"Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "edit_file"}
LISTERS = {"Glob", "LS", "list_directory", "directory_tree", "list_files", "ListMcpResourcesTool"}
SHELLS = {"Bash", "PowerShell"}
PATH_ARGUMENTS = ("file_path", "notebook_path", "path")
UNIMPORTANT_ARGUMENTS = ("description", "timeout", "run_in_background")
# Of any other tool, only the name says whether it changes something.
WRITING_NAME = re.compile(r"(?:write|create|update|delete|remove|edit|insert|set|save|put|add|move|apply)(?:[_A-Z-]|$)")
FILE_NAME = re.compile(r"[\w.~:/\\ -]{1,300}\.[A-Za-z]\w{0,9}")
AGENT_LOG = re.compile(r"(?:\.claude/projects/.*|subagents/agent-[^/]*)\.jsonl$")
PROSE_ENDINGS = (".md", ".mdx", ".txt", ".rst", ".adoc")


def is_prose(path: str) -> bool:
    """No test, lint or build is expected to notice a change to such a file."""
    return path.lower().endswith(PROSE_ENDINGS) and not path.endswith(("requirements.txt", "CMakeLists.txt"))


def path_of(text: str) -> str:
    return posixpath.normpath(text.strip().replace("\\", "/"))


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def file_look(text: str, lines: Lines | None = WHOLE_FILE) -> Look:
    path = path_of(text)
    return Look("transcript" if AGENT_LOG.search(path) else "file", path, lines=lines)


def address_look(url: str) -> Look:
    try:
        parts = urlsplit(url if "//" in url else f"//{url}")
    except ValueError:
        return Look("address", url)
    query = "?" + "&".join(sorted(parts.query.split("&"))) if parts.query else ""
    return Look("address", parts.netloc.lower().removeprefix("www.") + parts.path.rstrip("/") + query)


def search_look(pattern: str, place: str, *, with_context: bool = False) -> Look:
    path = path_of(place or ".")
    if AGENT_LOG.search(path):
        return Look("transcript", path)
    return Look("search", f"{pattern} (with context)" if with_context else pattern, (path,))


def tool_action(call: ToolCall) -> Action:
    """The action of any call but a shell's."""
    name, arguments = call.short_name, call.arguments
    if call.name in BOOKKEEPING:
        return Action()
    path = next((arguments[key] for key in PATH_ARGUMENTS if isinstance(arguments.get(key), str)), "")
    if name in READERS and path:
        return Action((file_look(path, _lines_read(arguments)),))
    if name in WRITERS or WRITING_NAME.match(name):
        return Action(writes=(path_of(path) if path else ELSEWHERE,))
    if name in LISTERS:
        return NAMES_ONLY
    if name == "Grep":
        with_context = any(arguments.get(flag) for flag in ("-A", "-B", "-C", "context"))
        return Action((search_look(str(arguments.get("pattern", "")), path, with_context=with_context),))
    url = arguments.get("url")
    if isinstance(url, str) and "fetch" in name.lower():
        return Action((address_look(url),))
    given = plain_arguments(call)
    paths = tuple(value for value in given.values() if isinstance(value, str) and FILE_NAME.fullmatch(value))
    return Action((Look("call", f"{call.name} {json.dumps(given, sort_keys=True)}", paths),))


def _lines_read(arguments: dict[str, Any]) -> Lines | None:
    first = arguments.get("offset") or 1
    count = arguments.get("limit") or math.inf
    if isinstance(first, int) and first > 0 and isinstance(count, int | float):
        return first, first + count - 1
    return None


def plain_arguments(call: ToolCall) -> dict[str, Any]:
    given = ((name, value) for name, value in call.arguments.items() if name not in UNIMPORTANT_ARGUMENTS)
    return {
        name: _plain(name, str(value)) if isinstance(value, str | int | float) else value
        for name, value in given
        if value is not None
    }


@lru_cache(maxsize=4096)
def _plain(name: str, value: str) -> str:
    if FILE_NAME.fullmatch(value):
        return path_of(value)
    words = " ".join(value.split())
    return words.casefold().rstrip("; ") if name in ("query", "sql", "q") else words.removesuffix(".0")


def files_returned(call: ToolCall) -> list[str]:
    """The result files that an MCP tool says it wrote, as in `{"measurement_file": "results/a.json"}`."""
    if not (call.name.startswith("mcp__") and call.result and call.result.startswith("{")):
        return []
    try:
        fields = json.loads(call.result)
    except (ValueError, RecursionError):
        return []
    named = (value for name, value in fields.items() if name.lower().endswith(("file", "path", "output")))
    paths = (path_of(value) for value in named if isinstance(value, str) and FILE_NAME.fullmatch(value))
    return [path for path in paths if path not in plain_arguments(call).values()]
