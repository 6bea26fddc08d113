"""Everything a run needs, whoever plays the agents."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.policy import Policy

MAIN = AgentDefinition("main", "The agent that the request goes to", body="")


@dataclass(frozen=True)
class StopHook:
    """Code that runs when a subagent tries to finish, and can send it back to work."""

    agent: str
    # From the run folder and Claude Code's `SubagentStop` event to a reason to go on, or None to let it finish.
    decide: Callable[[Path, dict[str, Any]], str | None]
    # The same decision as a program, for Claude Code: `python -m MODULE RUN_FOLDER`, with the event on stdin.
    module: str


@dataclass(frozen=True)
class Scenario:
    name: str
    request: str
    agents: tuple[AgentDefinition, ...]
    server_name: str
    server_file: Path  # defines `build_server(root)`, and serves it on stdio when run with `--root DIR`
    policies: Mapping[str, Policy]  # by agent name, `main` included
    files: Mapping[str, bytes] = field(default_factory=dict)  # inputs, by their path in the run folder
    settings: Mapping[str, Any] = field(default_factory=dict)  # kept with the trace, so a replay can show its own
    stop_hook: StopHook | None = None
    # Facts to keep with the trace, read from the run folder once the agents are done.
    observe: Callable[[Path], dict[str, Any]] | None = None
    verifier: str | None = None  # the agent that checks the work, if one does
