"""The agent loop: ask the model, run the tools that it calls, show it the results, and stop when it answers.

The loop yields the lines that Claude Code prints as stream-json, so every view reads its runs as it reads any other.
"""

import itertools
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec.structs import replace

from verifier_lab.agents import stream
from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Call, Conversation, Exchange, Feedback, Model, Piece, Reply, Tool, Turn
from verifier_lab.agents.scenario import MAIN, Scenario
from verifier_lab.agents.stream import Line
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.errors import LabError
from verifier_lab.trace import SPAWN_TOOLS

MAX_TURNS = 200  # an agent that never answers must not hang the app


class AgentLoop:
    def __init__(self, model: Model, scenario: Scenario, toolbox: Toolbox, root: Path) -> None:
        self.model, self.scenario, self.toolbox, self.root = model, scenario, toolbox, root
        self._subagents = {agent.name: agent for agent in scenario.agents}
        self._numbers = itertools.count(1)

    def run(self) -> Generator[Line, None, None]:
        servers = [server.name for server in self.scenario.workplace.servers]
        yield stream.init(servers, ["Agent", *self.toolbox.names])
        answer = yield from self.run_agent(MAIN, self.scenario.request, lane=None)
        yield stream.result(answer)

    def run_agent(self, agent: AgentDefinition, prompt: str, lane: str | None) -> Generator[Line, None, str]:
        """Run one agent, and return its answer. `lane` is the id of the call that started it."""
        tools = self._tools_of(agent)
        turn = Turn(replace(agent, tools=tuple(tool.name for tool in tools)), Conversation(prompt), tools)
        for _ in range(MAX_TURNS):
            reply = yield from self._ask(turn, lane)
            if reply.calls:
                turn.conversation.history += yield from self._run_together(turn, reply, lane)
            elif reason := self._objection(turn, reply.text):
                yield stream.feedback(lane, reason)
                turn.conversation.history.append(Feedback(reason, reply))
            else:
                return reply.text
        raise LabError(f"{agent.name} did not finish in {MAX_TURNS} turns.")

    def _run_call(self, turn: Turn, reply: Reply, call: Call, lane: str | None) -> Generator[Line, None, Exchange]:
        call_id = f"toolu_{next(self._numbers)}"
        yield stream.tool_use(lane, reply, call_id, call)
        subagent = self._subagents.get(str(call.arguments.get("subagent_type")))
        prompt = call.arguments.get("prompt")
        if all(tool.name != call.name for tool in turn.tools):
            result = f"Error: No such tool available: {call.name}"
            is_error = True
        elif call.name not in SPAWN_TOOLS:
            answered = self.toolbox.call(call)
            result, is_error = answered.result, answered.is_error
        elif subagent and isinstance(prompt, str):
            result = yield from self.run_agent(subagent, prompt, lane=call_id)
            is_error = False
        else:
            result = f"Error: give a prompt, and as subagent_type one of {list(self._subagents)}."
            is_error = True
        yield stream.tool_result(lane, call_id, result, is_error=is_error)
        return Exchange(call, result, is_error, reply)

    # The loop ends here. What follows are its details.

    def _ask(self, turn: Turn, lane: str | None) -> Generator[Line, None, Reply]:
        with closing(self.model.reply(turn)) as parts:  # closing it ends a request that is still going
            part = next(parts)
            while isinstance(part, Piece):  # the whole reply comes last
                yield stream.piece(lane, part)
                part = next(parts)
        yield from stream.words(lane, part)
        return part

    def _run_together(self, turn: Turn, reply: Reply, lane: str | None) -> Generator[Line, None, list[Exchange]]:
        """The calls of one message take turns, so parallel subagents interleave as they do in Claude Code."""
        finished: dict[int, Exchange] = {}
        with ExitStack() as cleanup:
            working = {}
            for index, call in enumerate(reply.calls):
                steps = self._run_call(turn, reply, call, lane)
                cleanup.callback(steps.close)
                working[index] = steps
            while working:
                for index, steps in list(working.items()):
                    try:
                        yield next(steps)
                    except StopIteration as end:
                        finished[index] = end.value
                        del working[index]
        return [finished[index] for index in sorted(finished)]

    def _objection(self, turn: Turn, answer: str) -> str | None:
        hook = self.scenario.stop_hook
        if hook is None or hook.agent != turn.agent.name:
            return None
        sent_back = any(isinstance(event, Feedback) for event in turn.conversation.history)
        event = {"agent_type": hook.agent, "last_assistant_message": answer, "stop_hook_active": sent_back}
        return hook.decide(self.root, event)

    def _tools_of(self, agent: AgentDefinition) -> tuple[Tool, ...]:
        """An agent with no `tools:` line gets them all. Only the main agent can start others, which bounds a run."""
        offered = self.toolbox.tools
        if agent.tools is not None:
            return tuple(offered[name] for name in agent.tools if name in offered)
        if agent is MAIN and self.scenario.agents:
            return _spawn_tool(self.scenario.agents), *offered.values()
        return tuple(offered.values())


def _spawn_tool(agents: tuple[AgentDefinition, ...]) -> Tool:
    listed = "".join(f"\n- {agent.name}: {agent.description}" for agent in agents)
    properties = {
        "subagent_type": {"type": "string", "enum": [agent.name for agent in agents]},
        "description": {"type": "string", "description": "The task in a few words."},
        "prompt": {"type": "string", "description": "The whole task. The subagent sees nothing else."},
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return Tool("Agent", f"Start a subagent and wait for its answer. The subagents are:{listed}", schema)
