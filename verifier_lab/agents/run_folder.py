"""The folder a run works in: its request, agent files, settings and inputs, and its servers' only root."""

import json
import shlex
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import explain_write_errors
from verifier_lab.errors import LabError

# Without these, new versions run subagents in the background and leave their words out of the stream.
CLAUDE_CODE_SETTINGS = {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1", "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT": "1"}

OWN_FILES = ("request.txt", "settings.json", ".mcp.json")  # which every run writes


def make_run_folder(scenario: Scenario) -> Path:
    """Make a new run folder, which is the caller's to remove."""
    with explain_write_errors("a temporary folder for the run"):
        folder = Path(tempfile.mkdtemp(prefix="verifier-lab-")).resolve()
        try:
            # Inside the course folder, some versions of Claude Code silently load its agent files instead.
            if folder.is_relative_to(course_folder()):
                raise LabError("The temporary folder is inside the course folder. Point TMPDIR somewhere else.")
            _copy_project(scenario.project, folder)
            for name, content in _contents(scenario, folder).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return folder


@contextmanager
def run_folder(scenario: Scenario) -> Iterator[Path]:
    folder = make_run_folder(scenario)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _copy_project(project: Mapping[str, Path], folder: Path) -> None:
    for name, source in project.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():  # installed packages, which are too many to copy
            (folder / name).symlink_to(source, target_is_directory=True)
        else:
            shutil.copy2(source, folder / name)
            (folder / name).chmod(source.stat().st_mode | stat.S_IWUSR)


def _contents(scenario: Scenario, folder: Path) -> dict[str, bytes]:
    settings: dict[str, Any] = {"env": CLAUDE_CODE_SETTINGS}
    if hook := scenario.stop_hook:
        command = shlex.join([Path(sys.executable).as_posix(), "-P", "-m", hook.module, folder.as_posix()])
        entry = {"matcher": hook.agent, "hooks": [{"type": "command", "command": command}]}
        settings["hooks"] = {"SubagentStop": [entry]}
    servers = {"mcpServers": {server.name: server.entry(folder) for server in scenario.all_servers}}
    texts = {
        "request.txt": scenario.request + "\n",
        "settings.json": json.dumps(settings, indent=2),
        ".mcp.json": json.dumps(servers, indent=2),
        **{f".claude/agents/{agent.name}.md": agent.to_markdown() for agent in scenario.agents},
    }
    return {**scenario.files, **{name: text.encode(errors="replace") for name, text in texts.items()}}
