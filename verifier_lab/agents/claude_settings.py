"""Claude Code's settings for a run, so that it is the same on every laptop and a lab's agents stay inside."""

import json
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from verifier_lab.agents import hooks
from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.scenario import Scenario, Workplace
from verifier_lab.common.files import read_json_object, write_atomically
from verifier_lab.confining.confinement import why_it_cannot_confine

VARIABLES = {
    # Without these, new versions run subagents in the background and leave their words out of the stream.
    # The flag for the second makes old versions exit.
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
LOGIN = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "model", "modelOverrides")


def rules_in(settings: dict[str, Any]) -> list[str]:
    """Nobody is there to ask during a run, so a rule that asks is one that denies."""
    permissions = settings.get("permissions")
    lists = [permissions.get(key) for key in ("deny", "ask")] if isinstance(permissions, dict) else []
    return [str(rule) for rules in lists if isinstance(rules, list) for rule in rules]


def write_settings(scenario: Scenario, folder: Path) -> None:
    """Into the run's own folder, for a lesson: its agents have no tool that could change them."""
    for name, content in _settings_files(scenario, folder).items():
        write_atomically(folder / name, json.dumps(content, indent=2))


def _settings_files(scenario: Scenario, folder: Path) -> dict[str, Any]:
    servers = {server.name: server.entry(folder) for server in scenario.workplace.servers}
    return {"settings.json": _settings(scenario, folder), ".mcp.json": {"mcpServers": servers}}


def _settings(scenario: Scenario, folder: Path) -> dict[str, Any]:
    hook = scenario.stop_hook
    has_hooks = (
        hook is not None or ".claude/settings.json" in scenario.workplace.files
    )  # one switch governs ours and the user's
    settings: dict[str, Any] = {"env": VARIABLES, **OVERRIDDEN, "disableAllHooks": not has_hooks}
    if hook:
        command = hooks.python_hook(hooks.__name__, hook.agent, hook.module, folder.as_posix())
        settings["hooks"] = {"SubagentStop": [{"matcher": hook.agent, "hooks": [command]}]}
    return settings


@contextmanager
def confined_settings(scenario: Scenario, folder: Path, variables: Mapping[str, str]) -> Iterator[Path]:
    """A folder with all that Claude Code obeys in a confined run. It lies outside `folder`, which agents can change.

    `--restricted` makes Claude Code skip every other settings file, and with it any rule that allows more. So the
    user's login, and the rules that deny, are copied here.
    """
    home = variables.get("HOME") or Path.home()
    own = read_json_object(Path(variables.get("CLAUDE_CONFIG_DIR") or Path(home, ".claude"), "settings.json"))
    with tempfile.TemporaryDirectory(prefix="verifier-lab-", ignore_cleanup_errors=True) as name:
        private = Path(name).resolve()
        files = _settings_files(scenario, folder)
        settings = files["settings.json"]
        settings |= {key: own[key] for key in LOGIN if key in own}
        settings["env"] = own.get("env", {}) | settings["env"] | _confined_shell(scenario.workplace, folder, private)
        settings["permissions"] = {"deny": [*rules_in(own), *scenario.workplace.deny_rules]}
        if why_it_cannot_confine():  # then the user's hooks may be all that guards Bash
            settings |= {"hooks": own.get("hooks", {}) | settings.get("hooks", {}), "disableAllHooks": False}
        files["agents.json"] = {agent.name: _as_json(agent) for agent in scenario.agents}
        for file, content in files.items():
            (private / file).write_text(json.dumps(content))
        yield private


def _confined_shell(workplace: Workplace, folder: Path, private: Path) -> dict[str, str]:
    """Claude Code hands each Bash command, as one word, to the program that CLAUDE_CODE_SHELL_PREFIX names."""
    if not workplace.confinement or "Bash" not in workplace.builtin_tools or why_it_cannot_confine():
        return {}
    notes = private / "tmp"
    prefix = private / "shell"
    bash = shutil.which("bash") or "bash"
    notes.mkdir()  # where each command tells Claude Code in which folder it ended
    confinement = replace(workplace.confinement, write=(*workplace.confinement.write, notes))
    launch = confinement.launch([bash, "--norc", "-c"], folder)
    prefix.write_text(f'#!/bin/sh\nexec {shlex.join(launch.command)} "$1"\n')
    prefix.chmod(0o700)
    shell = {"CLAUDE_CODE_SHELL_PREFIX": str(prefix), "CLAUDE_CODE_SHELL": bash, "CLAUDE_CODE_TMPDIR": str(notes)}
    return launch.variables | shell


def _as_json(agent: AgentDefinition) -> dict[str, Any]:
    fields = {"description": agent.description, "prompt": agent.body, "tools": agent.tools, "model": agent.model}
    return {name: value for name, value in fields.items() if value is not None}
