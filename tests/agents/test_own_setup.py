"""A live run is the same whatever the user has set up, and its faults get the right next step. All on Claude Code."""

import dataclasses
import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.support import fold_scenario, work_of
from verifier_lab.agents import hooks
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.backfill.outcome import outcome_of as backfill_outcome
from verifier_lab.backfill.scenario import backfill
from verifier_lab.tissue.outcome import read_outcome

TALKING_HOOK = [{"hooks": [{"type": "command", "command": "echo ZEBRA"}]}]
USERS_OWN = {
    "CLAUDE.md": {"CLAUDE.md": "Say ZEBRA."},
    "rules": {"rules/style.md": "Say ZEBRA."},
    "language": {"settings.json": {"language": "ZEBRA"}},
    "output style": {
        "settings.json": {"outputStyle": "mine"},
        "output-styles/mine.md": "---\nname: mine\ndescription: Mine\n---\nSay ZEBRA.",
    },
    "agent": {"settings.json": {"agent": "mine"}, "agents/mine.md": "---\nname: mine\ndescription: Mine\n---\nZEBRA."},
    "hooks": {"settings.json": {"hooks": {"SessionStart": TALKING_HOOK, "UserPromptSubmit": TALKING_HOOK}}},
}


class ListeningApi(ScriptedApi):
    def __init__(self, *scenarios):
        super().__init__(*scenarios)
        self.heard = ""

    def respond(self, request):
        self.heard += json.dumps(request)
        return super().respond(request)


def run_at_home(scenario, binary, files):
    with ListeningApi(scenario) as api:
        for name, content in files.items():
            (path := Path(api.environment["HOME"], ".claude", name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return Run(scenario, ClaudeCode(binary, environment=api.environment)).finish(), api.heard


@pytest.mark.parametrize("own", USERS_OWN)
def test_what_the_user_has_set_up_reaches_no_agent(own, claude_binary, monkeypatch):
    recording, heard = run_at_home(fold_scenario("v2"), claude_binary, USERS_OWN[own])
    assert "ZEBRA" not in heard
    assert (recording.fault, read_outcome(recording.trace).verdict) == (None, "rejected")

    monkeypatch.setattr("verifier_lab.agents.claude_settings._settings", lambda *_: {})
    assert "ZEBRA" in run_at_home(fold_scenario("v2"), claude_binary, USERS_OWN[own])[1]


@pytest.mark.parametrize("as_on_windows", [False, True])
def test_the_gate_runs_though_the_user_has_turned_hooks_off(as_on_windows, claude_binary, monkeypatch):
    monkeypatch.setattr(hooks, "AS_LIST", as_on_windows)
    off = {"settings.json": {"disableAllHooks": True}}
    recording, _ = run_at_home(backfill("gate", "empty_result"), claude_binary, off)
    assert (recording.fault, len(backfill_outcome(recording).retries)) == (None, 1)


def test_a_gated_run_whose_hook_never_ran_is_a_fault(run_through_claude, monkeypatch):
    monkeypatch.setattr("verifier_lab.agents.claude_settings._settings", lambda *_: {"disableAllHooks": True})
    recording = run_through_claude(backfill("gate", "none"))
    assert (recording.fault.kind, backfill_outcome(recording).closed) == ("hook", False)


def test_a_retry_keeps_its_reason_where_the_stream_leaves_out_the_hooks_words(run_through_claude):
    recording = run_through_claude(backfill("gate", "empty_result"))
    retries = backfill_outcome(recording).retries
    recording.trace.lanes[1].messages.clear()
    assert [retry.reason[:30] for retry in backfill_outcome(recording).retries] == [retries[0].reason[:30]]


class LooseApi(ScriptedApi):
    """A main agent that spells the subagents' names its own way."""

    def respond(self, request):
        exact = json.dumps(request).replace("Tissue Analyst", "tissue-analyst")
        status, body = super().respond(json.loads(exact.replace("tissue_verifier", "tissue-verifier")))
        start = r"\"subagent_type\": \""
        body = body.replace(f"{start}tissue-analyst", f"{start}Tissue Analyst")
        return status, body.replace(f"{start}tissue-verifier", f"{start}tissue_verifier")


def test_a_loosely_spelled_agent_is_the_agent_that_claude_code_started(run_through_claude):
    recording = run_through_claude(scenario := fold_scenario("v2"), LooseApi(scenario))
    asked = [call.arguments["subagent_type"] for call in recording.trace.lanes[0].tool_calls]
    assert asked == ["Tissue Analyst", "tissue_verifier"]
    assert [lane.agent for lane in recording.trace.lanes[1:]] == ["tissue-analyst", "tissue-verifier"]
    assert read_outcome(recording.trace).verdict == "rejected"


def test_three_dashes_in_a_description_give_the_verifier_no_more_tools(run_through_claude):
    analyst, verifier = (scenario := fold_scenario("v2")).agents
    dashed = dataclasses.replace(scenario, agents=(analyst, replace(verifier, description="Checks --- all.")))
    assert work_of(run_through_claude(dashed).trace)[2] == work_of(run_through_claude(scenario).trace)[2]


class FailingApi(ScriptedApi):
    def __init__(self, scenario, whom, status, kind, message):
        super().__init__(scenario)
        self.whom = whom
        self.refusal = status, json.dumps({"type": "error", "error": {"type": kind, "message": message}})

    def __enter__(self):
        super().__enter__().environment["CLAUDE_CODE_MAX_RETRIES"] = "0"
        return self

    def respond(self, request):
        is_verifier = "the last check before a report" in str(request.get("system"))
        return self.refusal if self.whom == "main" or is_verifier else super().respond(request)


@pytest.mark.parametrize("whom", ["main", "verifier"])
@pytest.mark.parametrize(
    ("status", "kind", "message", "next_step"),
    [
        (400, "invalid_request_error", "You have reached your specified API usage limits.", "until the limit resets"),
        (400, "invalid_request_error", "Your credit balance is too low to access the API.", "Add credit"),
        (400, "invalid_request_error", "tools.0: Extra inputs are not permitted", "Waiting will not help"),
        (404, "not_found_error", "model: nonesuch", "Choose another model"),
        (429, "rate_limit_error", "Rate limit reached: too many requests a minute.", "Wait a minute"),
        (500, "api_error", "Internal server error", "Wait a minute"),
    ],
)
def test_an_error_of_the_api_gets_its_own_next_step(whom, status, kind, message, next_step, run_through_claude):
    fault = run_through_claude(scenario := fold_scenario(), FailingApi(scenario, whom, status, kind, message)).fault
    assert next_step in fault.next_step
    assert ("tissue-verifier" in fault.cause) == (whom == "verifier")
