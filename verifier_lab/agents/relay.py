"""Paying for the verifier alone. Scripts do the work, and Claude Code takes over where the verifier would start."""

from dataclasses import replace
from pathlib import Path

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Conversation, Reply, Scripted, delegate
from verifier_lab.agents.output import Output
from verifier_lab.agents.player import running_loop, tools_that_the_loop_lacks
from verifier_lab.agents.run_folder import REQUEST_FILE
from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.files import write_atomically

ASK = (
    "Give the message below to the {} subagent, once and word for word. Call no other tool yourself. "
    "Then repeat its verdict.\n\n"
)


def can_relay(scenario: Scenario) -> bool:
    if not scenario.has_scripted_workers or tools_that_the_loop_lacks(scenario):
        return False
    return scenario.verifier is not None and scenario.checked_once


def play_until_the_verifier(scenario: Scenario, folder: Path, output: Output) -> Scenario | None:
    """Returns what is left to play in `folder`; None if the scripts ended with nothing to check."""
    with running_loop(Scripted(scenario.policies), scenario, folder) as lines:
        for line in lines:
            arguments = line["message"]["content"][0].get("input", {}) if line["type"] == "assistant" else {}
            if arguments.get("subagent_type") == scenario.verifier:
                return _only_the_verifier(scenario, arguments["prompt"], folder)
            output.take(line)
    return None


def _only_the_verifier(scenario: Scenario, brief: str, folder: Path) -> Scenario:
    request = ASK.format(scenario.verifier) + brief
    write_atomically(folder / REQUEST_FILE, request.encode(errors="replace") + b"\n")
    verifier = tuple(agent for agent in scenario.agents if agent.name == scenario.verifier)
    hook = scenario.stop_hook if scenario.stop_hook and scenario.stop_hook.agent == scenario.verifier else None
    return replace(scenario, request=request, agents=verifier, stop_hook=hook)


def pass_it_on(verifier: str, agent: AgentDefinition, conversation: Conversation) -> Reply:
    """The script of a main agent that is asked this."""
    if verdicts := conversation.answers_from(verifier):
        return Reply(verdicts[-1].result)
    return Reply(calls=(delegate(verifier, "Check the work", conversation.prompt.removeprefix(ASK.format(verifier))),))
