"""Is everything in place for a class? Only the check of a model server asks a model for anything."""

import importlib.metadata
import json
import platform
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from verifier_lab.agents.claude_code import ClaudeCode, ClaudeCodeMissing, find_claude
from verifier_lab.agents.faults import LOG_IN, excerpt
from verifier_lab.agents.policy import Call, json_object
from verifier_lab.agents.process import Process
from verifier_lab.agents.recording import replay
from verifier_lab.agents.run_folder import run_folder
from verifier_lab.agents.toolbox import open_toolbox
from verifier_lab.catalogue import recorded_runs
from verifier_lab.course import PACKAGED_COURSE, course_folder, home_folder
from verifier_lab.errors import LabError
from verifier_lab.files import decode_text, explain_write_errors
from verifier_lab.lesson import build_lesson
from verifier_lab.models.endpoint import Endpoint
from verifier_lab.models.probe import probe

ANSWER_WAIT_S = 20.0  # `claude --version` takes well under a second
OLDEST_MEASURED = (2, 0, 77)


class Finding(Struct, frozen=True):
    name: str
    state: Literal["ok", "warning", "failed"]  # a warning costs only runs with a model
    detail: str


def examine(endpoint: Endpoint | None = None) -> Iterator[Finding]:
    checks: dict[str, Callable[[], str]] = {
        "Python": lambda: f"{platform.python_version()} on {platform.system()}.",
        "Packages": _packages,
        "Course files": _course_files,
        "Agent definitions": _definitions,
        "MCP server": _server,
        "Saving": _saving,
    }
    for name, check in checks.items():
        try:
            yield Finding(name, "ok", check())
        except Exception as error:  # whatever is broken, the other checks still run
            yield Finding(name, "failed", str(error) if isinstance(error, LabError) else excerpt(repr(error)))
    yield from _claude_code()
    if endpoint:
        yield from (Finding(*step) for step in probe(endpoint))


def _packages() -> str:
    needed = [line for line in importlib.metadata.requires("verifier-lab") or () if "extra ==" not in line]
    names = [re.split(r"[^\w-]", line)[0] for line in needed]
    try:
        return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names) + "."
    except importlib.metadata.PackageNotFoundError as error:
        raise LabError(f"{error.name} is not installed: run `pip install -r requirements.txt`.") from None


def _course_files() -> str:
    from verifier_lab.tissue.scenario import known_slide
    from verifier_lab.tissue.slides import known_slides

    for slide in known_slides():
        if known_slide(slide.kind).truth is None:
            raise LabError(f"{slide.file} is not the slide that was shipped: run `./run.sh rebuild-data`.")
    for recorded in recorded_runs().values():
        if fault := replay(recorded.path).fault:
            raise LabError(f"traces/{recorded.path.name} is damaged: {fault.cause} Run `./run.sh record`.")
    if course_folder() != PACKAGED_COURSE:
        config = course_folder() / ".mcp.json"
        if not config.is_file() or "tissue-analyzer" not in json.dumps(json_object(decode_text(config.read_bytes()))):
            raise LabError(".mcp.json does not name the server, so plain `claude` has no tools: run `./run.sh init .`.")
    chapters = len(build_lesson()[0].chapters)
    return f"{len(known_slides())} slides, {len(recorded_runs())} recorded runs, {chapters} chapters."


def _definitions() -> str:
    from verifier_lab.tissue.verifiers import SHIPPED, installed_verifier, load_analyst, load_verifier

    names = [load_analyst().name, *(load_verifier(name).name for name in SHIPPED)]
    installed = installed_verifier().name
    return f"{', '.join(names)} can run. Installed: {installed if installed in SHIPPED else 'an edited verifier'}."


def _server() -> str:
    from verifier_lab.tissue.names import ANALYZE, TOOLS
    from verifier_lab.tissue.scenario import known_slide, question

    slide = known_slide("normal")
    scenario = question(slide)
    with run_folder(scenario) as folder:
        with open_toolbox(scenario.server_file, folder):  # in this process first, where an error has a name
            pass
        with open_toolbox(scenario.server_file, folder, as_process=True) as toolbox:
            if absent := [tool for tool in TOOLS if tool not in toolbox.names]:
                raise LabError(f"server.py does not offer {', '.join(absent)}.")
            if (answer := toolbox.call(Call(ANALYZE, {"slide": slide.path}))).is_error:
                raise LabError(answer.result)
            return f"server.py starts, offers {len(toolbox.names)} tools and measures a slide."


def _saving() -> str:
    with explain_write_errors(home_folder()):
        home_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home_folder()) as file:
            file.write(bytes(1_000_000))  # about one run
    return f"Runs and verifiers are saved under {home_folder()}."


def _claude_code() -> Iterator[Finding]:
    try:
        claude = ClaudeCode(find_claude())
    except ClaudeCodeMissing as error:
        yield Finding("Claude Code", "warning", f"{error} Scripted runs and replays work.")
        return
    if not (version := re.search(r"\d+\.\d+\.\d+", _ask(claude, "--version"))):
        yield Finding("Claude Code", "warning", f"{claude.program} gave no version: reinstall Claude Code.")
        return
    if tuple(map(int, version[0].split("."))) < OLDEST_MEASURED:
        yield Finding("Claude Code", "warning", f"Version {version[0]} may be too old: run `claude update`.")
    else:
        yield Finding("Claude Code", "ok", f"Version {version[0]}.")
    # A version without this command would take "auth status" for a prompt, and pay to answer it.
    can_tell = re.search(r"^\s+auth\b", _ask(claude, "--help"), re.MULTILINE)
    logged_in = json_object(_ask(claude, "auth", "status")).get("loggedIn") if can_tell else None
    if logged_in is None:
        yield Finding("Login", "warning", "This version cannot say without spending tokens: try one live run.")
    elif logged_in:
        yield Finding("Login", "ok", "Claude Code has a login or a key. Only a live run shows whether it is accepted.")
    else:
        yield Finding("Login", "warning", f"Claude Code is not logged in. {LOG_IN}")


def _ask(claude: ClaudeCode, *arguments: str) -> str:
    output, deadline = b"", time.monotonic() + ANSWER_WAIT_S
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        (nothing := Path(name) / "stdin").touch()
        try:
            with Process([claude.program, *arguments], Path(name), claude.variables(), nothing) as process:
                while (chunk := process.read(0.05)) is not None and time.monotonic() < deadline:
                    output = (output + chunk)[:100_000]
        except OSError:
            return ""
    return output.decode(errors="replace")
