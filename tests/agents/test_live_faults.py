"""Every way a live run fails: with the real Claude Code where it can be made to, else with a stand-in."""

import dataclasses
import json
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.browsing import button, lane, verdict
from tests.support import ROOT, HeldApi, fold_scenario, processes_in, wait_until, with_server_file
from verifier_lab.agents.claude_code import ClaudeCode, ClaudeCodeMissing, find_claude
from verifier_lab.agents.runs import Run
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.labs.replaying import replay
from verifier_lab.tissue.outcome import read_outcome


class RefusingApi(ScriptedApi):
    def __init__(self, scenario, status, kind):
        super().__init__(scenario)
        self.refusal = status, json.dumps({"type": "error", "error": {"type": kind, "message": kind}})

    def respond(self, request):
        return self.refusal


def program(folder, *command):
    path = folder / "claude"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
    return str(path)


def stand_in(folder, fault):
    script = Path(__file__).with_name("stand_in.py")
    path = program(folder, sys.executable, script, fault, ROOT / "traces/v1_fold.jsonl")
    return ClaudeCode(path, environment={"CLAUDECODE": "1"})


def real(fault, binary, folder, stack):
    """The scenario and the real Claude Code, set up to meet this fault."""
    scenario, options = fold_scenario("v2"), {}
    if fault == "dead_server":
        (folder / "dead.py").write_text("raise SystemExit(1)")
        scenario = with_server_file(scenario, folder / "dead.py")
    if fault == "refused_agent":
        analyst, verifier = scenario.agents
        scenario = dataclasses.replace(scenario, agents=(analyst, replace(verifier, tools=("check_report",))))
    refusal = {"wrong_key": (401, "authentication_error"), "overload": (529, "overloaded_error")}.get(fault)
    api = stack.enter_context(RefusingApi(scenario, *refusal) if refusal else ScriptedApi(scenario))
    environment = api.environment
    if fault == "overload":
        environment["CLAUDE_CODE_MAX_RETRIES"] = "2"
    if fault == "not_logged_in":
        del environment["ANTHROPIC_API_KEY"]
    if fault == "budget":
        options = {"budget_usd": 0.000001}
    if fault == "turns":
        binary = program(folder, binary, "--max-turns", "1")
    if fault == "denied":
        rules = {"permissions": {"ask": ["mcp__tissue-analyzer__check_report"]}}
        (settings := Path(environment["HOME"]) / ".claude/settings.json").parent.mkdir()
        settings.write_text(json.dumps(rules))
    if fault == "not_installed":
        binary = str(folder / "removed-since")
    return scenario, ClaudeCode(binary, environment=environment, **options)


@pytest.fixture
def assert_survived(app, browser, scratch):
    def check(run, cause, next_step, calls_kept):
        recording = replay(run.path)
        assert cause in recording.fault.cause
        assert next_step in recording.fault.next_step
        kept = sum(len(each.tool_calls) for each in recording.trace.lanes)
        assert kept >= calls_kept
        assert read_outcome(recording.trace).verdict == "none"
        assert processes_in(scratch) == []
        assert list(scratch.iterdir()) == []

        page = browser.open(f"{app.url}/run?run={run.id}")
        expect(page.locator(".fault")).to_contain_text(cause)
        expect(page.locator(".fault")).to_contain_text(next_step)
        expect(verdict(page)).to_have_text("NO VERDICT")
        expect(page.locator(".card.call, .card.handoff")).to_have_count(kept)
        button(page, "Replay a recorded run instead").click()
        expect(lane(page, "tissue-verifier")).to_contain_text("CONFIRMED")

    return check


@pytest.mark.parametrize(
    ("fault", "cause", "next_step", "calls_kept"),
    [
        ("not_installed", "could not be started", "doctor", 0),
        ("not_logged_in", "not logged in", "claude auth login", 0),
        ("wrong_key", "refused Claude Code's key", "ANTHROPIC_API_KEY", 0),
        ("overload", "529", "Wait a minute", 0),
        ("budget", "spending limit", "cheaper model", 1),
        ("turns", "turn limit", "Raise the limit", 3),
        ("dead_server", "tissue-analyzer did not start", "doctor", 0),
        ("denied", "denied the tool check_report", "settings", 5),
        ("refused_agent", "tissue-verifier did not run", "tools:", 4),
    ],
)
def test_a_fault_of_the_real_claude_code_is_explained(
    fault, cause, next_step, calls_kept, claude_binary, tmp_path, app, assert_survived
):
    with ExitStack() as stack:
        run = Run(*real(fault, claude_binary, tmp_path, stack), runs=app.home / "runs")
        run.finish()
    assert_survived(run, cause, next_step, calls_kept)


@pytest.mark.parametrize(
    ("fault", "cause", "next_step"),
    [
        ("no_result", "status 1 and no result line. It said: Segmentation fault.", "doctor"),
        ("hang_before", "printed nothing for 3 seconds", "VERIFIER_LAB_TIMEOUT"),
        ("endless_line", "more than a run can hold", "doctor"),
    ],
)
def test_a_program_that_never_gives_its_result_is_ended(
    fault, cause, next_step, tmp_path, app, assert_survived, monkeypatch
):
    if fault == "hang_before":
        monkeypatch.setenv("VERIFIER_LAB_TIMEOUT", "3")
    run = Run(fold_scenario(), stand_in(tmp_path, fault), runs=app.home / "runs")
    run.finish()
    assert_survived(run, cause, next_step, calls_kept=2)


def test_stop_ends_claude_code_and_its_server(claude_binary, app, scratch, assert_survived):
    with HeldApi(scenario := fold_scenario()) as api:
        run = Run(scenario, ClaudeCode(claude_binary, environment=api.environment), runs=app.home / "runs").start()
        wait_until(lambda: b'"subagent_type":"tissue-verifier"' in run.output)
        assert len(processes_in(scratch)) >= 2
        run.stop()
        assert run.wait(30)
    assert_survived(run, "stopped", "again", calls_kept=4)


@pytest.mark.parametrize("fault", ["hang_after", "child_holds_pipe", "stderr_flood", "long_line"])
def test_a_whole_run_keeps_its_verdict_however_badly_the_program_behaves(fault, tmp_path, scratch):
    recording = Run(fold_scenario(), stand_in(tmp_path, fault)).finish()
    assert (recording.fault, recording.trace.problems) == (None, [])
    assert read_outcome(recording.trace).verdict == "confirmed"
    assert processes_in(scratch) == []
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("setting", "why"), [("off", "set to off"), ("nowhere", "not a program"), ("", "not installed")]
)
def test_live_runs_are_off_for_a_reason(setting, why, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("VERIFIER_LAB_CLAUDE", setting)
    with pytest.raises(ClaudeCodeMissing, match=why):
        find_claude()
