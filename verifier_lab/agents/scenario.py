"""Everything a run needs, whoever plays the agents."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.faults import Fault
from verifier_lab.agents.messages import Policy
from verifier_lab.agents.toolbox import Server, Toolbox, joined
from verifier_lab.trace import Trace

if TYPE_CHECKING:
    from verifier_lab.confining.confinement import Confinement

MAIN = AgentDefinition("main", "The agent that the request goes to", body="")


@dataclass(frozen=True)
class StopHook:
    """Code that runs when a subagent tries to finish, and can send it back to work."""

    agent: str
    # From the run folder and Claude Code's `SubagentStop` event to a reason to go on, or None to let it finish.
    decide: Callable[[Path, dict[str, Any]], str | None] = field(compare=False)
    # The same decision as a program, for Claude Code: `python -m MODULE RUN_FOLDER`, with the event on stdin.
    module: str
    is_needed: bool = True  # False if the run still counts on a computer that allows no hooks


@dataclass(frozen=True)
class Workplace:
    """The files that the agents find in a run's folder, and the servers whose tools work there."""

    files: Mapping[str, bytes] = field(default_factory=dict)  # by their path in the folder
    servers: tuple[Server, ...] = ()
    # Only a copy of a user's project has these: Claude Code's own tools, such as Read, and what restricts them.
    builtin_tools: tuple[str, ...] = field(default=(), init=False)
    deny_rules: tuple[str, ...] = field(default=(), init=False)
    confinement: "Confinement | None" = field(default=None, init=False)

    def lay_out(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    @contextmanager
    def open_tools(self, folder: Path) -> Iterator[Toolbox]:
        with ExitStack() as running:
            yield joined([running.enter_context(server.open(folder)) for server in self.servers])

    def tools_that_the_loop_lacks(self) -> list[str]:
        return []

    def fault_in(self, folder: Path) -> Fault | None:
        """One that no agent could see, read from the folder after the run."""
        return None

    def is_worth_saving(self, name: str, file: Path) -> bool:
        return True


@dataclass(frozen=True)
class Scenario:
    name: str  # of the lab that can judge its runs
    request: str  # to the main agent
    agents: tuple[AgentDefinition, ...]  # those that the main agent can start
    policies: Mapping[str, Policy] = field(default_factory=dict, compare=False)  # each agent's script, `main` included
    workplace: Workplace = field(default_factory=Workplace)
    verifier: str | None = None  # the agent that checks the work, if one does
    checked_once: bool = True  # False where the main agent can send work back and have it checked again
    stop_hook: StopHook | None = None
    # These two are kept with the trace, so that a replay can be judged from it alone: what was chosen before the run,
    settings: Mapping[str, Any] = field(default_factory=dict)
    # and facts that are read from the run's folder and its trace once the agents are done.
    observe: Callable[[Path, Trace], dict[str, Any]] | None = field(default=None, compare=False)

    @property
    def workers(self) -> list[AgentDefinition]:
        return [agent for agent in self.agents if agent.name != self.verifier]

    @property
    def has_scripted_workers(self) -> bool:
        return all(worker.name in self.policies for worker in self.workers)
