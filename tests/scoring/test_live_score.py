import json
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from verifier_lab.tissue.scoreboard.live import LiveScore, hand_over
from verifier_lab.tissue.scoreboard.scores import judge_case

from tests.support import bare_environment
from verifier_lab.agents.claude_code import ClaudeCode
from verifier_lab.agents.policy import Reply
from verifier_lab.agents.scripted_api import ScriptedApi
from verifier_lab.errors import BadInput
from verifier_lab.tissue import policies
from verifier_lab.tissue.names import VERIFIER
from verifier_lab.tissue.scoreboard.cases import draw_cases
from verifier_lab.tissue.scoreboard.checkers import built_in
from verifier_lab.tissue.verifiers import load_verifier, parse_verifier

CASES = draw_cases(0)


def api_for(name, verifier=policies.verifier):
    scenario, _, _ = hand_over(load_verifier(name), CASES[0])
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
    assert "at most $7.00" in result.stderr
    assert (result.returncode, result.stdout) == (1, "")
    assert not (home / "runs").exists()


@pytest.mark.parametrize("name", ["v1", "v2"])
def test_a_scripted_model_scores_as_the_scoreboard_does_and_is_labelled(live, name):
    with api_for(name) as api:
        result = live(api, "--cases", 3, name, stdin="y\n")
    assert result.returncode == 0, result.stderr
    assert result.stderr.index("at most $3.00") < result.stderr.index("[1/3]") < result.stderr.index("[3/3]")
    printed = json.loads(result.stdout)
    assert ("scripted model" in printed["made_by"], printed["cost_usd"]) == (True, None)
    for row, case in zip(printed["rows"], CASES[:3], strict=True):
        scripted = judge_case(built_in(name), case)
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
    assert "at most $1.00" in resumed.stderr
    assert len(json.loads(resumed.stdout)["rows"]) == 2
    assert not any(CASES[0].slide.path in prompt for prompt in prompts)


def test_kept_cases_belong_to_one_text_model_seed_and_set_of_checks(course):
    def folder(verifier, model=None, seed=0, count=3):
        return LiveScore(verifier, ClaudeCode("unused", model), seed, count).folder

    v2 = load_verifier("v2")
    reworded = parse_verifier("v2", v2.text + "Be brief.", "v2")
    assert folder(v2) == folder(v2, count=9)
    folders = {folder(v2), folder(reworded), folder(v2, "opus"), folder(v2, seed=1)}
    (course / "checks/mine.py").write_text("def mine(report, evidence):\n    return True\n")
    assert len({*folders, folder(v2)}) == 5
    with pytest.raises(BadInput, match="from 1 to"):
        folder(v2, count=0)
    (course / "checks/mine.py").write_text("def mine(")
    with pytest.raises(BadInput, match="line 1"):
        folder(v2)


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
    assert len(list(home.glob("runs/*/trace.jsonl"))) == 1
