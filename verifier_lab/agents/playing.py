"""Playing a scenario in its folder: by Claude Code, by a cast with a model, or by scripts alone."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from pathlib import Path

from verifier_lab.agents.cast import Cast, Ensemble
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.faults import STOPPED, Fault
from verifier_lab.agents.live import run_live
from verifier_lab.agents.loop import AgentLoop
from verifier_lab.agents.output import Output
from verifier_lab.agents.recording import FORMAT, MODEL_FORMAT, Opening, Usage
from verifier_lab.agents.scenario import MAIN, Scenario
from verifier_lab.agents.scripted import Scripted
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.common.confinement import require_confinement
from verifier_lab.errors import BadInput

Player = ClaudeCode | Cast | None  # None is scripts alone
OpenTools = Callable[[Path], AbstractContextManager[Toolbox]]


class Performance:
    def __init__(self, scenario: Scenario, player: Player, open_tools: OpenTools | None, pause_s: float) -> None:
        require_playable(scenario, player)
        if player and scenario.confinement:
            require_confinement("Whatever a model writes in this lab")
        self._scenario, self._player, self._open_tools = scenario, player, open_tools or scenario.open_tools
        self._ensemble = Ensemble(player, scenario) if isinstance(player, Cast) else None
        self._pause_s = 0.0 if player else pause_s  # between scripted messages, so that an audience can follow

    @property
    def usage(self) -> Usage | None:
        return self._ensemble.usage if self._ensemble else None

    def play(self, folder: Path, output: Output, stop: threading.Event) -> Fault | None:
        if isinstance(self._player, ClaudeCode):
            return run_live(self._player, self._scenario, folder, output.feed, stop)
        model = self._ensemble or Scripted(self._scenario.policies)
        with (
            self._open_tools(folder) as toolbox,
            closing(AgentLoop(model, self._scenario, toolbox, folder).run()) as lines,
        ):
            try:
                for line in lines:
                    output.take(line)
                    if stop.wait(self._pause_s) and line["type"] != "result":
                        return STOPPED
            finally:
                output.keep_drafts(model.name)
        return None


def require_playable(scenario: Scenario, player: Player) -> None:
    if isinstance(player, ClaudeCode):
        return
    if scenario.builtin_tools:
        tools = ", ".join(scenario.builtin_tools)
        raise BadInput(f"These agents need tools that only Claude Code has ({tools}). Let it play them: --live.")
    played = player.parts(scenario) if player else ()
    for agent in (MAIN, *scenario.agents):
        if agent.name not in (*played, *scenario.policies):
            raise BadInput(f"No script plays {agent.name}. Write one, or let a model play it: --base-url, or --live.")


def opening_of(scenario: Scenario, *, live: bool, cast: Cast | None = None) -> Opening:
    agents = {agent.name: agent.to_markdown() for agent in scenario.agents}
    settings = dict(scenario.settings)
    if cast:
        return Opening(MODEL_FORMAT, scenario.name, "model", scenario.request, settings, agents, cast.casting(scenario))
    return Opening(FORMAT, scenario.name, "live" if live else "scripted", scenario.request, settings, agents)
