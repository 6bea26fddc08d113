import json
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from tests.scoreboard import judge_case
from tests.support import bare_environment
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.messages import Reply
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.errors import BadInput
from verifier_lab.labs.finding import course_lab
from verifier_lab.project.opening import load_lab
from verifier_lab.scoring import ScoreJob
from verifier_lab.tissue import policies
from verifier_lab.tissue.names import VERIFIER
from verifier_lab.tissue.scoreboard.cases import draw_cases
from verifier_lab.tissue.verifiers import load_verifier

CASES = draw_cases(0)


def api_for(name, verifier=policies.verifier):
    scenario = course_lab().scenario(course_lab().case(None), load_verifier(name))
    return ScriptedApi(replace(scenario, policies={**scenario.policies, VERIFIER: verifier}))


@pytest.fixture
def live(cli, claude_binary):
    def run(api, *arguments, **options):
        variables = api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        return cli("score", "--live", "--json", *arguments, environment=variables, **options)

    return run


def test_it_states_the_cost_and_runs_nothing_without_a_yes(live, home):
    with api_for("v2") as api:
        result = live(api, "--cases", 7, "v2", stdin="n\n")
    assert "up to about $7.00" in result.stderr
    assert (result.returncode, result.stdout) == (1, "")
    assert not list(home.glob("runs/**/*.jsonl"))


@pytest.mark.parametrize("name", ["v1", "v2"])
def test_a_scripted_model_scores_as_the_scoreboard_does_and_is_labelled(live, name):
    with api_for(name) as api:
        result = live(api, "--cases", 3, name, stdin="y\n")
    assert result.returncode == 0, result.stderr
    assert result.stderr.index("up to about $3.00") < result.stderr.index("1 of 3") < result.stderr.index("3 of 3")
    printed = json.loads(result.stdout)
    assert ("scripted model" in printed["made_by"], printed["cost_usd"]) == (True, None)
    for row, case in zip(printed["rows"], CASES[:3], strict=True):
        scripted = judge_case(name, case)
        assert (row["kind"], row["cases"], row["tool_calls"]) == (case.slide.kind, 1, scripted.tool_calls)
        assert row["wrong_recorded"] == (scripted.ending == "wrong_recorded")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupted_score_keeps_its_cases_and_resumes(live, home, claude_binary):
    asked, released, prompts = threading.Event(), threading.Event(), []

    def stalls_on_the_second_case(agent, conversation):
        prompts.append(conversation.prompt)
        if CASES[1].slide.path in conversation.prompt:
            asked.set()
            released.wait(60)
        return policies.verifier(agent, conversation)

    with api_for("v2", stalls_on_the_second_case) as api:
        variables = bare_environment(home) | api.environment | {"VERIFIER_LAB_CLAUDE": claude_binary}
        command = [sys.executable, "-m", "verifier_lab", "score", "--live", "--json", "--yes", "--cases", "2", "v2"]
        with subprocess.Popen(command, env=variables, cwd=home, stdout=subprocess.PIPE, text=True) as process:
            assert asked.wait(60)
            process.send_signal(signal.SIGTERM)  # handled as Ctrl-C is, and not ignored in a background job
            so_far = json.loads(process.communicate(timeout=60)[0])
        released.set()
        assert (process.returncode, len(so_far["rows"])) == (130, 1)
        prompts.clear()
        resumed = live(api, "--cases", 2, "--yes", "v2")
    assert "up to about $1.00" in resumed.stderr
    assert len(json.loads(resumed.stdout)["rows"]) == 2
    assert not any(CASES[0].slide.path in prompt for prompt in prompts)


def test_only_the_verifier_is_paid_for_in_any_lab(live):
    lab = load_lab("all_tests_pass")
    scenario = lab.scenario(lab.case(None), lab.versions.load("v2"))
    with ScriptedApi(replace(scenario, policies={**scenario.policies, "coder": None})) as api:  # nobody can play it
        result = live(api, "--lab", "all_tests_pass", "--cases", 1, "--yes", "v2")
    printed = json.loads(result.stdout)
    assert (printed["attempts"][0]["judgement"]["ending"], result.returncode) == ("wrong_stopped", 0)
    assert printed["made_by"].endswith("scripts did the work")


def test_a_broken_check_is_refused_before_anything_is_paid_for(course):
    (course / "checks/mine.py").write_text("def mine(")
    with pytest.raises(BadInput, match="line 1"):
        ScoreJob([load_verifier("v2")], ClaudeCode("unused"))


def test_a_run_with_no_verdict_is_not_a_rejection(live):
    with api_for("v2", lambda agent, conversation: Reply("Hard to say.")) as api:
        result = live(api, "--cases", 1, "--yes", "v2")
    (row,) = json.loads(result.stdout)["rows"]
    assert (result.returncode, row["no_verdict"], row["cases"], row["right_rejected"]) == (1, 1, 0, 0)


def test_it_stops_at_the_first_case_when_not_logged_in(live, home):
    with api_for("v2") as api:
        del api.environment["ANTHROPIC_API_KEY"]
        result = live(api, "--cases", 5, "--yes", "v2")
    assert (result.returncode, result.stdout) == (1, "")
    assert "not logged in" in result.stderr
    assert (result.stderr.count("Error"), "Case clean-" in result.stderr) == (1, True)
