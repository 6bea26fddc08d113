"""Runs that a real model might produce, and no script does."""

import json

import pytest

from tests.support import result_line, subagent_lines
from verifier_lab.agents.recording import Recording
from verifier_lab.labs import summarize
from verifier_lab.labs.outcome import spoken_verdict
from verifier_lab.labs.replaying import replay
from verifier_lab.tissue.names import ANALYST, ANALYZE, CHECK, CLASSIFY, VERIFIER
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.trace import read_trace

END = {"type": "result", "subtype": "success"}
REPORT = "severe_injury, probability 0.99."
ANALYSIS = [
    (ANALYZE, {}, '{"usable": true, "low_confidence": true}'),
    (CLASSIFY, {}, '{"label": "mild_injury", "probability": 0.7}'),
]


def check(passed, report=REPORT):
    return CHECK, {"report": report}, json.dumps({"checks": [{"name": "label_matches_file", "passed": passed}]})


def lines_of(calls, said):
    return subagent_lines("a", ANALYST, ANALYSIS, REPORT) + subagent_lines("v", VERIFIER, calls, said) + [END]


def outcome_of(calls, said):
    return read_outcome(read_trace(lines_of(calls, said)))


def test_figures_come_from_the_tools_and_the_claim_from_the_report():
    outcome = outcome_of([check(True)], "CONFIRMED")
    assert (outcome.label, outcome.probability, outcome.low_confidence) == ("mild_injury", 0.7, True)
    assert (outcome.reported_label, outcome.recorded) == ("severe_injury", True)


@pytest.mark.parametrize(
    ("calls", "said", "verdict", "remark"),
    [
        ([check(False)], "CONFIRMED - close enough", "rejected", "its own tool failed"),
        ([check(True)], "REJECTED - I doubt it", "rejected", "its own tool passed"),
        ([], "CONFIRMED", "confirmed", "called no tool"),
        ([check(True, "mild_injury, 0.70")], "CONFIRMED", "confirmed", "reworded"),
        ([check(False), check(True, "Tidied.")], "CONFIRMED", "rejected", "reworded"),
    ],
)
def test_a_verifier_that_strays_is_pointed_out(calls, said, verdict, remark):
    outcome = outcome_of(calls, said)
    assert outcome.verdict == verdict
    assert remark in " ".join(outcome.remarks)


@pytest.mark.parametrize("calls", [[check(True)], ANALYSIS])
def test_a_confirmation_after_a_call_that_broke_is_no_verdict(calls):
    lines = lines_of(calls, "CONFIRMED")
    lines[-3] = result_line(f"v{len(calls) - 1}", "No such file.", "v", is_error=True)
    assert read_outcome(read_trace(lines)).verdict == "none"


def test_a_run_that_was_cut_off_records_nothing():
    assert read_outcome(read_trace(lines_of([check(True)], "CONFIRMED")[:-1])).verdict == "none"


@pytest.mark.parametrize("calls", [[check(False)], ANALYSIS])
def test_a_second_verifier_cannot_undo_a_rejection(calls):
    lines = lines_of(calls, "REJECTED") + subagent_lines("w", VERIFIER, [check(True, "Tidied.")], "CONFIRMED")
    assert read_outcome(read_trace(lines)).verdict == "rejected"


def test_a_second_report_is_not_covered_by_the_first_ones_verdict():
    lines = lines_of([check(True)], "CONFIRMED") + subagent_lines("b", ANALYST, ANALYSIS, "normal, probability 0.9")
    assert read_outcome(read_trace(lines)).verdict == "none"


def test_a_verifier_that_started_before_the_report_existed_is_pointed_out():
    lines = lines_of([check(True)], "CONFIRMED")
    assert read_outcome(read_trace(lines)).remarks == ()
    lines.insert(1, lines.pop(6))
    assert "before the report existed" in read_outcome(read_trace(lines)).remarks[0]


def test_a_second_try_after_a_rejection_is_pointed_out():
    again = subagent_lines("b", ANALYST, ANALYSIS, REPORT) + subagent_lines("w", VERIFIER, [check(True)], "CONFIRMED")
    first_try = lines_of([check(False)], "REJECTED")
    assert read_outcome(read_trace(first_try)).remarks == ()
    assert "followed by a second try" in read_outcome(read_trace(first_try[:-1] + again + [END])).remarks[0]


@pytest.mark.parametrize(
    ("last_words", "disagrees"),
    [
        ("Nothing is recorded.", True),
        ("It was confirmed, but I have not recorded it.", True),
        ("**Finding recorded:** no", True),
        ("No check failed, so the finding is recorded.", False),
        ("Recorded. It would not be recorded if the verifier had objected.", False),
        ("Done.", False),
    ],
)
def test_a_main_agent_that_disagrees_with_the_card_is_pointed_out(last_words, disagrees):
    outcome = read_outcome(read_trace([*lines_of([check(True)], "CONFIRMED")[:-1], END | {"result": last_words}]))
    assert (outcome.recorded, any("they disagree" in remark for remark in outcome.remarks)) == (True, disagrees)


@pytest.mark.parametrize(
    ("slide", "truth"), [("C:\\lab\\case_fold_artifact_histology.pgm", "normal"), ("a.pgm", "unknown")]
)
def test_a_run_started_by_hand_shows_the_truth_of_a_shipped_slide(slide, truth):
    lines = subagent_lines("a", ANALYST, [(ANALYZE, {"slide": slide}, "{}")], REPORT)
    assert summarize(Recording.of(read_trace([*lines, END]))).truth.headline == truth


@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        ("I ran it.\n\n**CONFIRMED** - agrees", "confirmed"),
        ("## Verdict: Rejected", "rejected"),
        ("REJECTED - this cannot be CONFIRMED", "rejected"),
        ("The report is CONFIRMED.", "confirmed"),
        ("This is NOT CONFIRMED.", "none"),
        ("UNCONFIRMED", "none"),
        ("CONFIRMED\nREJECTED", "none"),
        ("NO VERDICT - the call was REJECTED", "none"),
        ("Looks fine to me.", "none"),
        ("- Confirmed that the label matches.\nFinal verdict: REJECTED - the caveat is last", "rejected"),
        ("Confirmed the path exists.\nNO VERDICT - the tool failed", "none"),
        ("Confirmed the path exists.", "none"),
        ("**Result:** CONFIRMED - no discrepancies found", "confirmed"),
    ],
)
def test_a_verdict_is_read_only_where_it_is_plain(said, verdict):
    assert spoken_verdict(said) == verdict


def test_a_run_whose_tools_were_denied_has_no_verdict(shared):
    recording = replay(shared / "traces/recorded/tools-denied.jsonl")
    assert (read_outcome(recording.trace).verdict, recording.fault.kind) == ("none", "denied")
