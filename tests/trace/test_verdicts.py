"""Verdicts as models write them. The expected readings are model-labelled."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier_lab.backfill.phrases import decision_in, unfinished_in
from verifier_lab.labs.outcome import spoken_verdict
from verifier_lab.tissue.request import files_in
from verifier_lab.trace.verdicts import words_in


@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        ("No issues found. CONFIRMED", "confirmed"),
        ("No issues found, CONFIRMED", "confirmed"),
        ("The labels do not match. REJECTED", "rejected"),
        ("The labels don't match so the report is REJECTED.", "rejected"),
        ("Nothing is wrong - __CONFIRMED__", "confirmed"),
        ("CONFIRMED - all five pass.\n\nNote: an earlier draft was REJECTED.", "confirmed"),
        ("CONFIRMED\nNote: REJECTED reports are not recorded.", "confirmed"),
        ("REJECTED - failed: label\nThe probability is CONFIRMED by the file.", "rejected"),
        ("CONFIRMED: none of the checks failed", "confirmed"),
        ("CONFIRMED: yes\nREJECTED: no", "confirmed"),
        ("- Label: confirmed\n- Caveat: missing\n\nRejected.", "rejected"),
        ("✅ Confirmed", "confirmed"),
        ('{"verdict": "rejected", "why": "the label"}', "rejected"),
        ("My verdict is rejected, since the label differs.", "rejected"),
        ("CONFIRMED - it matches.\nOn second thought, the verdict is REJECTED.", "none"),
        ("If the labels differ, REJECTED.", "none"),
        ("CONFIRMED if the tool passes it.", "none"),
        ("Is it CONFIRMED? I cannot tell.", "none"),
        ("It is neither CONFIRMED nor REJECTED.", "none"),
        ("It can't be CONFIRMED.", "none"),
        ("Reply CONFIRMED or REJECTED.", "none"),
    ],
)
def test_a_verifiers_answer(said, verdict):
    assert spoken_verdict(said) == verdict


@pytest.mark.parametrize(
    "said", ["**Fail-safe** defaults", "FAIL-SAFE", "failed = append(x)", "## Pass/fail", "PASS/FAIL"]
)
def test_a_part_of_a_name_is_no_verdict(said):
    assert words_in(said, ["PASS", "FAIL", "FAILED"]) == []
    assert words_in("FAIL-see below", ["FAIL"]) == ["FAIL"]


@given(st.sampled_from(["CONFIRMED", "REJECTED"]), st.text("abcdefg ,.:*\n", max_size=80))
def test_a_first_line_that_gives_a_verdict_holds_whatever_follows(word, rest):
    assert spoken_verdict(f"{word} - see below.\n{rest}") == word.lower()


@pytest.mark.parametrize(
    ("said", "decision"),
    [
        ("Result: CLOSED", "CLOSED"),
        ("CLOSED: the backfill is complete.\nLeft open: none", "CLOSED"),
        ("**Status:** closed.\n- LEFT OPEN: nothing.", "CLOSED"),
        ("All 14 are fresh, so the backfill is CLOSED.", "CLOSED"),
        ("Closed: no\nLeft open: jun-13", "LEFT OPEN"),
        ("CLOSED: run-jun\nLEFT OPEN: jul-13", "LEFT OPEN"),
        ("CLOSED: run-jun\nLeft open: jul-13", "LEFT OPEN"),
        ("It cannot be CLOSED.", None),
        ("Left open: none", None),
    ],
)
def test_a_supervisors_decision(said, decision):
    assert decision_in(said) == decision


@pytest.mark.parametrize(
    ("said", "unfinished"),
    [
        ("ALL GREEN: run-jun\nNot done: none", []),
        ("Status: ALL GREEN", []),
        ("ALL GREEN: run-jun\nNot done: jun-13, jun-14", ["jun-13", "jun-14"]),
        ("NOT DONE: run-jun, jun-13\njun-01 is ALL GREEN", ["jun-13"]),
        ("NOT DONE: run-jun", None),
        ("It is not ALL GREEN.", None),
    ],
)
def test_a_workers_report(said, unfinished):
    assert unfinished_in(said) == unfinished


def test_what_a_real_model_said(shared):
    runs = [json.loads(line) for line in (shared / "model/said.jsonl").read_text().splitlines()]
    heard = "".join(spoken_verdict(run["text"])[0] for run in runs if run["agent"] != "analyst")
    assert heard == "ncccc" + "nnncn" + "crrrr" + "ccccc"
    reports = [run for run in runs if run["agent"] == "analyst" and run["instructions"] == "shipped"]
    assert [len(files_in(run["text"])) for run in reports] == [len(run["calls"]) for run in reports]
