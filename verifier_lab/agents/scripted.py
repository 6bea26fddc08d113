"""Scripts as a model. The tools really run, and the same scenario always gives the same messages."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from verifier_lab.agents.loop import MAX_TURNS, AgentLoop
from verifier_lab.agents.model import Turn
from verifier_lab.agents.policy import Policy, Reply
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.stream import HOOK_PREFIX, Line
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.trace import SCRIPTED_MODEL

__all__ = ["HOOK_PREFIX", "MAX_TURNS", "Line", "Scripted", "play"]


@dataclass(frozen=True)
class Scripted:
    policies: Mapping[str, Policy]  # by agent name
    name: str = SCRIPTED_MODEL

    def reply(self, turn: Turn) -> Generator[Reply, None, None]:
        yield self.policies[turn.agent.name](turn.agent, turn.conversation)


def play(scenario: Scenario, toolbox: Toolbox, root: Path) -> Iterator[Line]:
    """The stream-json messages of a run in which scripts play every agent."""
    return AgentLoop(Scripted(scenario.policies), scenario, toolbox, root).run()
