"""The folder a run works in: its request, agent files, settings and inputs, and its servers' only root."""

import json
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verifier_lab.agents import hooks
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_folder
from verifier_lab.common.files import explain_write_errors
from verifier_lab.errors import LabError

CLAUDE_CODE_SETTINGS = {
    # Without these, new versions run subagents in the background and leave their words out of the stream.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT": "1",
    # The user's own instructions would reach every agent.
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # Some versions start without a server that is slow to connect.
    "MCP_CONNECTION_NONBLOCKING": "0",
    "MCP_CONNECT_TIMEOUT_MS": "30000",
}
OVERRIDDEN = {"language": "", "outputStyle": "default", "agent": ""}  # a user's choices that change what agents read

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


def _settings(scenario: Scenario, folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {"env": CLAUDE_CODE_SETTINGS, **OVERRIDDEN}
    if hook := scenario.stop_hook:
        command = hooks.python_hook(hooks.__name__, hook.agent, hook.module, folder.as_posix())
        return settings | {
            "disableAllHooks": False,
            "hooks": {"SubagentStop": [{"matcher": hook.agent, "hooks": [command]}]},
        }
    if ".claude/settings.json" in (*scenario.files, *scenario.project):  # which may hold the project's own gate
        return settings | {"disableAllHooks": False}
    # Where agents can touch files, the user's hooks may be what guards them.
    return settings if scenario.builtin_tools else settings | {"disableAllHooks": True}


def _contents(scenario: Scenario, folder: Path) -> dict[str, bytes]:
    servers = {"mcpServers": {server.name: server.entry(folder) for server in scenario.all_servers}}
    texts = {
        "request.txt": scenario.request + "\n",
        "settings.json": json.dumps(_settings(scenario, folder), indent=2),
        ".mcp.json": json.dumps(servers, indent=2),
        **{f".claude/agents/{agent.name}.md": agent.to_markdown() for agent in scenario.agents},
    }
    return {**scenario.files, **{name: text.encode(errors="replace") for name, text in texts.items()}}
