"""Claude Code's tools for looking at a project, in our own loop, so that any model can review. All are confined."""

import importlib.util
import json
import os
import shutil
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from verifier_lab.agents.messages import Call, Exchange, Tool
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.confining.confinement import Confinement
from verifier_lab.confining.process import Finished, run_to_the_end
from verifier_lab.labs.review_card import CUT
from verifier_lab.project import file_tools
from verifier_lab.project.deny_rules import rule_against

MAX_RESULT_CHARS = 6_000  # about 2,000 tokens, so that a few results fit a small model's context
TIME_LIMIT_S = 120.0
LONGEST_TIME_LIMIT_S = 600.0
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def _tool(name: str, description: str, needed: str, **others: dict[str, Any]) -> Tool:
    return Tool(name, description, {"type": "object", "properties": {needed: TEXT, **others}, "required": [needed]})


OUTPUT_MODE = {"type": "string", "enum": ["content", "files_with_matches", "count"]}
TOOLS = {
    tool.name: tool
    for tool in (
        _tool(
            "Read", "Read a file of the project, from the line `offset` on.", "file_path", offset=NUMBER, limit=NUMBER
        ),
        _tool(
            "Grep", "Search files for a regular expression.", "pattern", path=TEXT, glob=TEXT, output_mode=OUTPUT_MODE
        ),
        _tool("Glob", "List the files whose names match a pattern, such as src/**/*.py.", "pattern", path=TEXT),
        _tool("Bash", "Run a shell command in the project's folder.", "command"),
    )
}


def run_confined(
    command: Sequence[str],
    folder: Path,
    confinement: Confinement,
    limit_s: float,
    stop: threading.Event | None = None,
    stdin: Path | None = None,
) -> Finished:
    launch = confinement.launch(command, folder)
    status, output = run_to_the_end(launch.command, folder, launch.variables, limit_s, stop, stdin)
    return Finished(status, output.replace(f"{folder}{os.sep}", "").strip("\n"))


def in_a_shell(line: str) -> list[str]:
    return [shutil.which("bash") or "sh", "-c", line]


def project_toolbox(
    names: Sequence[str], folder: Path, confinement: Confinement, deny_rules: Sequence[str] = ()
) -> Toolbox:
    """Those of `names` that this loop has."""

    def call(request: Call) -> Exchange:
        [needed] = TOOLS[request.name].schema["required"]
        if not isinstance(request.arguments.get(needed), str):
            return Exchange(request, f"{request.name} needs the argument {needed}, as text.", is_error=True)
        if request.name == "Bash":
            if rule := rule_against(request.arguments["command"], deny_rules):
                return Exchange(request, f"It was not run, because the project has the rule {rule}.", is_error=True)
            command = in_a_shell(request.arguments["command"])
        else:
            arguments = request.name, json.dumps(request.arguments), _folder_with("wcmatch")
            command = [sys.executable, "-I", "-S", file_tools.__file__, *arguments]
        limit_s = _time_limit_s(request.arguments.get("timeout"))
        try:
            status, output = run_confined(command, folder, confinement, limit_s)
        except (OSError, ValueError) as error:  # a command that is too long, or holds a zero byte
            return Exchange(request, f"It could not be started: {error}.", is_error=True)
        if status is None:
            output = f"It was ended after {limit_s:g} seconds.\n{output}"
        elif status and request.name == "Bash":
            output = f"Exit code {status}\n{output}"
        return Exchange(request, shortened(output) or "(no output)", is_error=status != 0)

    described = tuple(TOOLS[name] for name in names if name in TOOLS)
    return Toolbox(tuple(tool.name for tool in described), call, described)


def shortened(text: str, most: int = MAX_RESULT_CHARS) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n{CUT} the middle is left out. Ask for a smaller part.]\n{text[-most // 2 :]}"


def _folder_with(package: str) -> str:
    found = importlib.util.find_spec(package)
    assert found and found.origin
    return str(Path(found.origin).parents[1])


def _time_limit_s(milliseconds: object) -> float:
    if isinstance(milliseconds, int) and milliseconds > 0:
        return min(milliseconds / 1000, LONGEST_TIME_LIMIT_S)
    return TIME_LIMIT_S
