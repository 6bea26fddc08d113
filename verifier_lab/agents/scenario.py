"""Everything a run needs, whoever plays the agents."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Policy
from verifier_lab.project.tools import project_toolbox
from verifier_lab.agents.toolbox import Server, Toolbox, joined, open_toolbox, python_server, start_servers
from verifier_lab.confining.confinement import Confinement
from verifier_lab.trace import Trace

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
    server_name: str = ""
    # It defines `build_server(root)`, and serves that on stdio when run with `--root DIR`. None where `servers` serve.
    server_file: Path | None = None
    policies: Mapping[str, Policy] = field(default_factory=dict, compare=False)  # by agent name, `main` included
    files: Mapping[str, bytes] = field(default_factory=dict)  # inputs, by their path in the run folder
    settings: Mapping[str, Any] = field(default_factory=dict)  # kept with the trace, so a replay can show its own
    stop_hook: StopHook | None = None
    # Facts to keep with the trace, read from the run folder once the agents are done.
    observe: Callable[[Path], dict[str, Any]] | None = field(default=None, compare=False)
    verifier: str | None = None  # the agent that checks the work, if one does
    servers: tuple[Server, ...] = ()
    builtin_tools: tuple[str, ...] = ()  # Claude Code's own, such as Read. Our loop has some of them
    project: Mapping[str, Path] = field(default_factory=dict)  # files that are copied in, and saved only if they change
    # Like `observe`, for facts that also depend on what the agents said.
    judge_work: Callable[[Path, Trace], dict[str, Any]] | None = field(default=None, compare=False)
    confinement: Confinement | None = None  # of `servers` and `builtin_tools`, which are never without one
    # Fills the empty run folder with the project, where that takes more than copying `project`.
    prepare: Callable[[Path], None] | None = field(default=None, compare=False)
    checked_once: bool = True  # False where the main agent can send work back and have it checked again
    deny_rules: tuple[str, ...] = ()  # of the project's Claude Code settings

    def __post_init__(self) -> None:
        if self.confinement is None and (self.servers or self.builtin_tools):
            object.__setattr__(self, "confinement", Confinement())

    @property
    def workers(self) -> list[AgentDefinition]:
        return [agent for agent in self.agents if agent.name != self.verifier]

    @property
    def has_scripted_workers(self) -> bool:
        return all(worker.name in self.policies for worker in self.workers)

    @property
    def all_servers(self) -> tuple[Server, ...]:
        return (python_server(self.server_name, self.server_file),) if self.server_file else self.servers

    @contextmanager
    def open_tools(self, folder: Path) -> Iterator[Toolbox]:
        if self.server_file:
            served = open_toolbox(self.server_file, folder)
        else:
            served = start_servers(self.servers, folder, self.confinement)
        with served as toolbox:
            own = project_toolbox(self.builtin_tools, folder, self.confinement or Confinement(), self.deny_rules)
            yield joined([toolbox, own])
