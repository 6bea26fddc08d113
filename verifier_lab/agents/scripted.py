"""A run with policies in place of the model. The tools really run, and the messages are those Claude Code prints."""

import itertools
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.policy import Call, Conversation, Exchange, Feedback
from verifier_lab.agents.scenario import MAIN, Scenario
from verifier_lab.agents.toolbox import Toolbox
from verifier_lab.errors import LabError
from verifier_lab.trace import SCRIPTED_MODEL, SPAWN_TOOLS

MAX_TURNS = 200  # a policy that never answers must not hang the app
HOOK_PREFIX = "Stop hook feedback:\n"

Line = dict[str, Any]


def play(scenario: Scenario, toolbox: Toolbox, root: Path) -> Iterator[Line]:
    """Yield the run's stream-json messages, one at a time. The same scenario always gives the same messages."""
    servers = [{"name": scenario.server_name, "status": "connected"}]
    yield {"type": "system", "subtype": "init", "tools": ["Agent", *toolbox.names], "mcp_servers": servers}
    answer = yield from _Stage(scenario, toolbox, root).run_agent(MAIN, scenario.request, lane=None)
    yield {"type": "result", "subtype": "success", "is_error": False, "result": answer}


@dataclass
class _Stage:
    scenario: Scenario
    toolbox: Toolbox
    root: Path
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def run_agent(self, agent: AgentDefinition, prompt: str, lane: str | None) -> Generator[Line, None, str]:
        if agent.tools is None:
            agent = replace(agent, tools=("Agent", *self.toolbox.names))
        conversation = Conversation(prompt)
        for _ in range(MAX_TURNS):
            reply = self.scenario.policies[agent.name](agent, conversation)
            if reply.text:
                yield _line("assistant", lane, {"type": "text", "text": reply.text})
            if reply.calls:
                conversation.history += yield from self._run_together(agent, reply.calls, lane)
            elif reason := self._objection(agent, reply.text, conversation):
                text = {"type": "text", "text": HOOK_PREFIX + reason}
                yield _line("user", lane, text) | {"hook_feedback": {"event": "Stop", "text_at": len(HOOK_PREFIX)}}
                conversation.history.append(Feedback(reason))
            else:
                return reply.text
        raise LabError(f"The script for {agent.name} did not finish in {MAX_TURNS} turns.")

    def _run_together(
        self, agent: AgentDefinition, calls: tuple[Call, ...], lane: str | None
    ) -> Generator[Line, None, list[Exchange]]:
        """The calls of one message take turns, so parallel subagents interleave as they do live."""
        working = {index: self._run_call(agent, call, lane) for index, call in enumerate(calls)}
        finished: dict[int, Exchange] = {}
        while working:
            for index, steps in list(working.items()):
                try:
                    yield next(steps)
                except StopIteration as end:
                    finished[index] = end.value
                    del working[index]
        return [finished[index] for index in sorted(finished)]

    def _run_call(self, agent: AgentDefinition, call: Call, lane: str | None) -> Generator[Line, None, Exchange]:
        call_id = f"toolu_scripted_{next(self.numbers)}"
        yield _line("assistant", lane, {"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments})
        subagent = next((a for a in self.scenario.agents if a.name == call.arguments.get("subagent_type")), None)
        allowed = call.name in (agent.tools or ())
        if allowed and call.name in self.toolbox.names:
            exchange = self.toolbox.call(call)
        elif allowed and call.name in SPAWN_TOOLS and subagent:
            exchange = Exchange(call, (yield from self.run_agent(subagent, call.arguments["prompt"], call_id)))
        else:
            exchange = Exchange(call, f"Error: No such tool available: {call.name}", is_error=True)
        result = {"type": "tool_result", "tool_use_id": call_id, "content": exchange.result}
        yield _line("user", lane, result | {"is_error": exchange.is_error})
        return exchange

    def _objection(self, agent: AgentDefinition, answer: str, conversation: Conversation) -> str | None:
        hook = self.scenario.stop_hook
        if hook is None or hook.agent != agent.name:
            return None
        sent_back = any(isinstance(event, Feedback) for event in conversation.history)
        event = {"agent_type": agent.name, "last_assistant_message": answer, "stop_hook_active": sent_back}
        return hook.decide(self.root, event)


def _line(role: str, lane: str | None, block: dict[str, Any]) -> Line:
    message: dict[str, Any] = {"role": role, "content": [block]}
    if role == "assistant":
        message["model"] = SCRIPTED_MODEL
    return {"type": role, "message": message, "parent_tool_use_id": lane}
