"""Our loop and Claude Code give an agent the same thing, whatever kind of result a tool has."""

import json
import sys
from functools import partial
from pathlib import Path

from tests.agents import every_result_server
from verifier_lab.agents.definition import AgentDefinition, require_runnable
from verifier_lab.agents.mcp_client import NOT_TEXT
from verifier_lab.agents.messages import Call, Reply, delegate
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.toolbox import full_tool_name
from verifier_lab.project.servers import Server
from verifier_lab.project.workplace import ProjectCopy, copy_project

OFFERED = [full_tool_name("all", name) for name in every_result_server.RESULTS]


def main(agent, conversation):
    return Reply("Done.") if conversation.history else Reply(calls=(delegate("caller", "Call them", "Go."),))


def caller(agent, conversation):
    return Reply("Done.") if conversation.history else Reply(calls=tuple(Call(name, {}) for name in agent.tools))


def results_in(recording):
    assert recording.fault is None
    return {call.short_name: (call.result, call.is_error) for call in recording.trace.lanes[1].tool_calls}


def test_side_by_side(run_through_claude):
    as_typed = tuple(f"mcp__all__{name}" for name in every_result_server.RESULTS)
    agent = require_runnable(AgentDefinition("caller", "Calls.", "Call every tool.", as_typed), OFFERED, "caller.md")
    scenario = Scenario(
        "tools",
        "Go.",
        (agent,),
        policies={"main": main, "caller": caller},
        workplace=ProjectCopy(
            fill=partial(copy_project, {"server.py": Path(every_result_server.__file__)}),
            servers=(Server("all", (sys.executable, "server.py")),),
        ),
    )
    ours, theirs = results_in(Run(scenario).finish()), results_in(run_through_claude(scenario))
    assert len(ours) == len(theirs) == len(OFFERED)
    assert (ours["files_read"], ours["folder"]) == (("3 tests FAILED", False), ("True", False))
    differing = {name for name in ours if ours[name] != theirs[name]}
    assert differing == {"as_an_sdk_sends_text", "image", "audio", "blob"}
    assert json.loads(theirs["as_an_sdk_sends_text"][0]) == {"result": ours["as_an_sdk_sends_text"][0]}
    assert all(ours[name][0].endswith(NOT_TEXT) for name in ("image", "audio", "blob"))
