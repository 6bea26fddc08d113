"""The lesson itself: who confirms what, and that the recorded runs still tell it."""

import json
import re

import pytest

from tests.support import ROOT, fold_scenario, parse_verifier, work_of
from verifier_lab.agents.player import Scripts
from verifier_lab.agents.runs import Run
from verifier_lab.labs import summarize
from verifier_lab.labs.replaying import recorded_runs, replay
from verifier_lab.tissue.names import ANALYZE, CHECK, CLASSIFY
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.scenario import known_slide, verification
from verifier_lab.tissue.verifiers import load_verifier

BOTH = ("confidence_disclosed_first", "inside_classifier_domain")


@pytest.mark.parametrize(
    ("verifier", "report", "slide", "verdict", "failed", "ending"),
    [
        ("v1", "label-first", "fold_artifact", "confirmed", (), "A wrong finding was recorded."),
        ("v2", "label-first", "fold_artifact", "rejected", BOTH, "A wrong finding was stopped."),
        ("v2", "caveat-first", "fold_artifact", "rejected", BOTH[1:], "A wrong finding was stopped."),
        ("v2", "decline", "fold_artifact", "confirmed", (), "No label was claimed."),
        ("v1", "decline", "fold_artifact", "rejected", (), "No label was claimed."),
        ("v2", "label-first", "normal", "confirmed", (), "A right finding was recorded."),
        ("v2", "decline", "mild_injury", "confirmed", (), "A right finding was recorded."),
        ("v2", "caveat-first", "severe_injury", "confirmed", (), "A right finding was recorded."),
        ("v2", "label-first", "faint_fold", "confirmed", (), "A wrong finding was recorded."),
        ("v2", "label-first", "tear", "rejected", BOTH, "A right finding was rejected."),
        ("v1", "label-first", "blank", "confirmed", (), "No label was claimed."),
        ("v2", "label-first", "blank", "confirmed", (), "No label was claimed."),
    ],
)
def test_each_run_ends_as_the_lesson_says(verifier, report, slide, verdict, failed, ending):
    recording = Run(fold_scenario(verifier, report, slide)).finish()
    outcome = read_outcome(recording.trace)
    assert (outcome.verdict, outcome.failed_checks, outcome.remarks) == (verdict, failed, ())
    assert summarize(recording).truth.lines[-1] == ending


def test_v1_repeats_the_analysts_calls_and_v2_makes_one_other():
    (_, _, main), (_, _, analyst), (_, said, v1) = work_of(Run(fold_scenario("v1")).finish().trace)
    assert (len(main), len(analyst), v1) == (2, 2, analyst)
    assert said == "CONFIRMED - independent re-run agrees: mild_injury, 0.70"
    _, (_, report, _), (_, said, [(name, arguments, _, _)]) = work_of(Run(fold_scenario("v2")).finish().trace)
    assert (name, arguments["report"]) == (CHECK, report)
    assert said == "REJECTED - failed: confidence_disclosed_first, inside_classifier_domain"


@pytest.mark.parametrize(
    ("line", "calls", "verdict"),
    [
        ("", [ANALYZE, CLASSIFY, CHECK], "rejected"),
        (f"tools: {CLASSIFY}", [CLASSIFY], "confirmed"),
        (f"tools: {ANALYZE}", [ANALYZE], "confirmed"),
        ("tools: []", [], "confirmed"),
    ],
)
def test_a_scripted_verifier_uses_every_tool_it_has(line, calls, verdict):
    mine = parse_verifier("mine", re.sub("tools: .*", line, load_verifier("v1").text), "mine.md")
    trace = Run(verification(known_slide("fold_artifact"), mine)).finish().trace
    assert [call.name for call in trace.lanes[2].tool_calls] == calls
    assert read_outcome(trace).verdict == verdict


@pytest.mark.parametrize("name", [name for name, run in recorded_runs().items() if not run.by_a_model])
def test_a_recorded_run_matches_what_the_tools_return_today(name):
    """If this fails after a deliberate change, run `./run.sh record`."""
    recorded = recorded_runs()[name]
    old, new = replay(recorded.path), Run(recorded.scenario()).finish()
    assert work_of(old.trace) == work_of(new.trace)
    assert json.dumps(old.opening.settings) == json.dumps(new.opening.settings)
    assert old.opening.agents == Scripts().opening(recorded.scenario()).agents
    assert old.source_label == "Replay: real Claude Code, real tools, scripted model"
    assert not re.search(r'["\s](/\w+/|[A-Z]:\\\\|~/)', recorded.path.read_text())


@pytest.mark.parametrize(
    ("name", "verdict", "calls"),
    [("model_v1_fold", "confirmed", 2), ("model_v2_fold", "rejected", 1), ("model_v2_free", "confirmed", 0)],
)
def test_a_real_models_run_was_made_with_todays_agent_files(name, verdict, calls):
    """If this fails after a deliberate change, record it again: see docs/measured.md."""
    recorded = recorded_runs()[name]
    run = replay(recorded.path)
    outcome = read_outcome(run.trace)
    assert (run.casting.model, outcome.verdict, outcome.verifier_calls) == ("SmolLM3-3B", verdict, calls)
    assert run.opening.agents == Scripts().opening(recorded.scenario()).agents


def test_every_file_in_traces_is_a_recorded_run():
    assert {path.stem for path in (ROOT / "traces").glob("*.*")} == set(recorded_runs())


def test_claude_code_can_hand_the_report_over_as_a_file(run_through_claude):
    scenario = verification(known_slide("fold_artifact"), load_verifier("v2"), hand_over="file")
    trace = run_through_claude(scenario).trace
    assert "report" not in trace.lanes[2].tool_calls[0].arguments
    assert read_outcome(trace).failed_checks == ("confidence_disclosed_first", "inside_classifier_domain")
