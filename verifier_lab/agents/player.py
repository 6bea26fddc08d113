"""A player is whoever plays the agents of a run. This file has the interface, and the player that needs no model.

The other two are `Cast` (a model on a server) and `ClaudeCode`. All three write the same stream-json.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from verifier_lab.agents.faults import STOPPED, Fault
from verifier_lab.agents.loop import AgentLoop
from verifier_lab.agents.messages import Model, Scripted
from verifier_lab.agents.output import Output
from verifier_lab.agents.recording import FORMAT, Opening, Source
from verifier_lab.agents.scenario import MAIN, Scenario
from verifier_lab.agents.stream import Line
from verifier_lab.errors import BadInput

BUDGET_USD = 1.0  # Claude Code ends a run after the reply that passes this
MIN_BUDGET_USD, MAX_BUDGET_USD = 0.01, 1_000.0

Plays = Literal["verifier", "subagents", "all"]


class Player(ABC):
    source: ClassVar[Source]  # what a trace calls this player
    garbles_reports: ClassVar[bool] = False  # when it retypes them, as small models do
    plays: Plays | None  # whom a model plays. Scripts play the rest
    budget_usd: float = 0.0  # at which one run is stopped

    @abstractmethod
    def opening(self, scenario: Scenario) -> Opening:
        """The first line of a run's trace. Raises `LabError` if this player cannot play the scenario."""

    @abstractmethod
    def play(self, scenario: Scenario, folder: Path, output: Output, stop: threading.Event) -> Fault | None:
        """Play the scenario in its folder, until it ends or `stop` is set."""

    @abstractmethod
    def identity(self) -> object:
        """All that could change a reply, so that a score knows which of its kept attempts still hold."""

    def for_scoring(self, scenario: Scenario) -> "Player":
        """This player for the verifier alone, if scripts can do the work. Every verifier then meets the same work."""
        return self

    @property
    def uses_a_model(self) -> bool:
        return self.plays is not None

    def _opening(self, scenario: Scenario) -> Opening:
        agents = {agent.name: agent.to_markdown() for agent in scenario.agents}
        return Opening(FORMAT, scenario.name, self.source, scenario.request, dict(scenario.settings), agents)


@dataclass(frozen=True)
class Scripts(Player):
    source = "scripted"
    plays = None
    pause_s: float = 0.0  # between messages, so that an audience can follow

    def opening(self, scenario: Scenario) -> Opening:
        require_loop_can_play(scenario, by_a_model=())
        return self._opening(scenario)

    def play(self, scenario: Scenario, folder: Path, output: Output, stop: threading.Event) -> Fault | None:
        return play_in_loop(Scripted(scenario.policies), scenario, folder, output, stop, self.pause_s)

    def identity(self) -> object:
        return None


def tools_that_the_loop_lacks(scenario: Scenario) -> list[str]:
    """Only the workers' count. A verifier can do without one, but a worker that cannot write would do no work."""
    lacking = scenario.workplace.tools_that_the_loop_lacks()
    return [tool for tool in lacking if any(agent.tools is None or tool in agent.tools for agent in scenario.workers)]


def require_loop_can_play(scenario: Scenario, by_a_model: Collection[str]) -> None:
    needed = tools_that_the_loop_lacks(scenario)
    if needed:
        tools = ", ".join(needed)
        raise BadInput(f"The worker needs tools that only Claude Code has ({tools}). Let it play: --live.")
    require_scripts(scenario, by_a_model)


def require_scripts(scenario: Scenario, by_a_model: Collection[str] = ()) -> None:
    for agent in (MAIN, *scenario.agents):
        if agent.name not in by_a_model and agent.name not in scenario.policies:
            raise BadInput(f"No script plays {agent.name}. Write one, or let a model play it: --base-url, or --live.")


def play_in_loop(
    model: Model, scenario: Scenario, folder: Path, output: Output, stop: threading.Event, pause_s: float = 0.0
) -> Fault | None:
    with running_loop(model, scenario, folder) as lines:
        try:
            for line in lines:
                output.take(line)
                if stop.wait(pause_s) and line["type"] != "result":
                    return STOPPED
        finally:
            output.keep_drafts(model.name)
    return None


@contextmanager
def running_loop(model: Model, scenario: Scenario, folder: Path) -> Generator[Generator[Line, None, None], None, None]:
    with (
        scenario.workplace.open_tools(folder) as toolbox,
        closing(AgentLoop(model, scenario, toolbox, folder).run()) as lines,
    ):
        yield lines
