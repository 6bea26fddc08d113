"""The player that is a model on a server. It plays some agents, under rules that bound it, and scripts the rest."""

import threading
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from msgspec import structs

from verifier_lab.agents.faults import LARGER_MODEL, Fault, RunFailed
from verifier_lab.agents.messages import Model, Piece, Reply, Scripted, Tool, Turn
from verifier_lab.agents.output import Output
from verifier_lab.agents.player import Player, Plays, play_in_loop, require_loop_can_play
from verifier_lab.agents.recording import MODEL_FORMAT, Casting, Opening, Usage
from verifier_lab.agents.scenario import MAIN, Scenario
from verifier_lab.agents.toolbox import short_name
from verifier_lab.confining.confinement import require_confinement
from verifier_lab.errors import BadInput

MAX_REPLIES = 20  # of one agent. The longest job, the backfill's worker, takes about six
MAX_REPLIES_IN_A_RUN = 200
MAX_REPEATS = 3  # of the same call with the same result


@dataclass(frozen=True)
class Cast(Player):
    source = "model"
    garbles_reports = True
    model: Model
    plays: Plays = "subagents"
    calls_required: bool = False

    def __post_init__(self) -> None:
        if self.plays not in get_args(Plays):
            raise BadInput(f"A model plays one of {', '.join(get_args(Plays))}, not {self.plays}.")

    def opening(self, scenario: Scenario) -> Opening:
        require_loop_can_play(scenario, by_a_model=self.parts(scenario))
        if scenario.workplace.confinement:
            require_confinement("Whatever a model writes in this lab")
        settings = getattr(self.model, "settings", {})  # a model need not have any
        casting = Casting(self.model.name, self.parts(scenario), self.calls_required, settings)
        return structs.replace(self._opening(scenario), format=MODEL_FORMAT, casting=casting)

    def play(self, scenario: Scenario, folder: Path, output: Output, stop: threading.Event) -> Fault | None:
        model = _ModelAndScripts(self, scenario)
        try:
            return play_in_loop(model, scenario, folder, output, stop)
        finally:
            output.usage = model.usage
            sent = getattr(self.model, "settings_sent", None)
            if sent != getattr(self.model, "settings", None):
                output.settings_sent = sent

    def identity(self) -> object:
        server = [getattr(self.model, name, None) for name in ("name", "base_url", "settings")]
        return [*server, self.plays, self.calls_required]

    def for_scoring(self, scenario: Scenario) -> "Cast":
        return replace(self, plays="verifier" if scenario.has_scripted_workers else "subagents")

    def parts(self, scenario: Scenario) -> tuple[str, ...]:
        """The agents that the model plays. In a scenario of one agent, it is that one."""
        subagents = tuple(agent.name for agent in scenario.agents)
        if self.plays == "all" or not subagents:
            return MAIN.name, *subagents
        if self.plays == "subagents":
            return subagents
        if scenario.verifier not in subagents:
            raise BadInput("This run has no verifier for the model to play. Let it play the subagents, or all agents.")
        return (scenario.verifier,)


class _ModelAndScripts:
    """For one run: it passes each turn to the cast's model or to a script, and adds up what the first used."""

    def __init__(self, cast: Cast, scenario: Scenario) -> None:
        self.name = cast.model.name
        self.usage = Usage()
        self._cast = cast
        self._parts = cast.parts(scenario)
        self._scripts = Scripted(scenario.policies)
        self._has_a_list = {agent.name for agent in scenario.agents if agent.tools is not None}

    def reply(self, turn: Turn) -> Generator[Piece | Reply, None, None]:
        if turn.agent.name not in self._parts:
            yield from self._scripts.reply(turn)
            return
        self._check_progress(turn)
        if self._cast.calls_required:
            turn = replace(turn, must_call=self._untried(turn))
        started = time.monotonic()
        tokens = None
        try:
            with closing(self._cast.model.reply(turn)) as parts:
                part = next(parts)
                while isinstance(part, Piece):
                    yield part
                    part = next(parts)
            tokens = part.tokens
        finally:
            self.usage = self.usage.plus(tokens, time.monotonic() - started)
        if not part.calls:
            _check_answer(turn, part)
        yield replace(part, model=self.name)

    def _untried(self, turn: Turn) -> tuple[Tool, ...]:
        """An agent with no `tools:` line has no list to work through, so any one call will do."""
        tried = {exchange.call.name for exchange in turn.conversation.exchanges}
        untried = tuple(tool for tool in turn.tools if tool.name not in tried)
        return untried if turn.agent.name in self._has_a_list or untried == turn.tools else ()

    def _check_progress(self, turn: Turn) -> None:
        name, history = turn.agent.name, turn.conversation.history
        last = turn.conversation.exchanges[-MAX_REPEATS:]
        if len(last) == MAX_REPEATS and all(each == last[0] for each in last):
            cause = f"{name} called {short_name(last[0].call.name)} {MAX_REPEATS} times with the same result."
            raise RunFailed("repetition", cause, LARGER_MODEL)
        if len(history) >= MAX_REPLIES or self.usage.replies >= MAX_REPLIES_IN_A_RUN:
            raise RunFailed("turns", f"{name} reached the limit on turns without an answer.", LARGER_MODEL)


def _check_answer(turn: Turn, reply: Reply) -> None:
    name = turn.agent.name
    offered = [tool.name for tool in turn.tools]
    if not reply.text.strip():
        raise RunFailed("empty", f"The model gave {name} an empty reply.", f"Run it again. {LARGER_MODEL}")
    if turn.must_call:
        cause = f"Calls are required, and {name} answered without one: the server did not force it."
        raise RunFailed("unforced", cause, "Use a server that obeys `tool_choice` or `response_format`.")
    # The agent was told that there is no such tool. One that went on to use a real tool has mended its mistake.
    last = turn.conversation.exchanges[-1:]
    if last and last[0].call.name not in offered:
        cause = f"{name} called {last[0].call.name[:80]}, which is not one of its tools, and then answered anyway."
        raise RunFailed("unknown_tool", cause, "Check that its instructions name only the tools on its list.")
