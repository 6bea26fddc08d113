"""Each sentence that says why something happened: change the cause that it names, and the effect must change.

A test quotes its sentence, and fails if that is no longer what the lesson or the README says.
"""

import json
from dataclasses import replace

import pytest

from tests.scoreboard import built_in, score
from tests.support import ROOT, fold_scenario
from verifier_lab.agents.messages import Reply
from verifier_lab.agents.runs import Run
from verifier_lab.backfill import FAULTS, outcome
from verifier_lab.backfill.grid import context_by_placement, play_cell
from verifier_lab.backfill.options import JOB_LOG, QUEUE, TABLE, WORKER
from verifier_lab.backfill.scenario import backfill
from verifier_lab.labs.finding import course_lab
from verifier_lab.scoring import totals
from verifier_lab.tissue.check_runner import run_checks
from verifier_lab.tissue.checks import CHECKS
from verifier_lab.tissue.direct import evidence_for
from verifier_lab.tissue.names import VERIFIER
from verifier_lab.tissue.outcome import read_outcome
from verifier_lab.tissue.scenario import known_slide
from verifier_lab.tissue.scoreboard.measured import measured_table
from verifier_lab.tissue.scoreboard.voters import error_by_voters
from verifier_lab.tissue.scoreboard.words import EXAMPLE, KINDS
from verifier_lab.tissue.slides import known_slides

SAID = " ".join(" ".join((ROOT / name).read_text().split()) for name in ("lesson/lesson.yaml", "README.md"))
LABEL_FIRST, REFUSAL = "mild_injury, probability 0.70.", "This model cannot classify this slide."


def says(sentence):
    assert sentence in SAID


def with_policy(scenario, agent, change):
    """The run in which `change` alters each of one agent's messages."""
    usual = scenario.policies[agent]
    policies = {**scenario.policies, agent: lambda *turn: change(usual(*turn))}
    return Run(replace(scenario, policies=policies), save=False).finish()


def edit_arguments(reply, old, new):
    edited = (json.loads(json.dumps(call.arguments).replace(old, new)) for call in reply.calls)
    return replace(reply, calls=tuple(replace(c, arguments=a) for c, a in zip(reply.calls, edited, strict=True)))


def failed(report, slide, checks=CHECKS):
    return [result.name for result in run_checks(report, evidence_for(known_slide(slide)), checks) if not result.passed]


@pytest.fixture(scope="module")
def cells():
    rows = score(checkers=["none", "v1", "v1_with_rule", "v2", EXAMPLE])
    return {(row.checker, row.kind): (row.wrong_recorded, row.right_rejected) for row in [*rows, *totals(rows)]}


def test_the_verifier_knows_only_the_hand_off():
    says("All that the verifier knows comes through this hand-off.")
    run = with_policy(fold_scenario("v1"), "main", lambda reply: edit_arguments(reply, "0.70.", "0.80."))
    assert ("0.70." in run.trace.lanes[1].answer, read_outcome(run.trace).verdict) == (True, "rejected")


def test_the_fold_is_what_reads_as_injury():
    says("The dark band is a fold, not an injury.")
    assert len({slide.seed for slide in known_slides()}) == 1  # the same tissue
    assert [evidence_for(known_slide(kind)).label for kind in ("fold_artifact", "normal")] == ["mild_injury", "normal"]


def test_v1_agrees_only_while_it_asks_the_same_question():
    says("v1 asked the same classifier the same question.")
    runs = [
        with_policy(fold_scenario(), VERIFIER, lambda r, t=t: edit_arguments(r, "0.45", t)) for t in ("0.45", "0.2")
    ]
    assert [read_outcome(run.trace).verdict for run in runs] == ["confirmed", "rejected"]


def test_redoing_the_work_adds_nothing_where_the_classifier_is_wrong(cells):
    says("v1 agreed because it had only the analyst's tools, and asked them the same question.")
    assert [kind for kind in KINDS if cells["v1", kind] != cells["none", kind]] == ["slip", "unusable"]


def test_v2_wins_by_its_rule(cells):
    says("v1 saw the warning too, but v2 holds a rule about it, in code.")
    says("With scripts, that does just as well as v2")
    assert all(cells["v1_with_rule", kind] == cells["v2", kind] for kind in KINDS)
    assert cells["v1", "all"] != cells["v2", "all"]
    assert failed(LABEL_FIRST, "fold_artifact", CHECKS[:3]) == []


def test_one_check_fails_for_the_order_and_one_for_the_label():
    says("the file says `low_confidence`, and the report leads with a label")
    says("still fails, since a label is still given")
    reports = LABEL_FIRST, f"Low confidence. {LABEL_FIRST}", f"Low confidence. {REFUSAL}"
    assert [len(failed(report, "fold_artifact")) for report in reports] == [2, 1, 0]


def test_declining_passes_only_on_a_flagged_slide():
    says("Declining a sound slide would fail, so always refusing does not win.")
    assert [bool(failed(REFUSAL, slide)) for slide in ("fold_artifact", "normal")] == [False, True]


def test_only_new_evidence_stops_the_faint_fold(cells):
    says("Only new evidence catches this, such as a sixth check that looks for a dark band.")
    stopped = [name for name in ("none", "v1", "v1_with_rule", "v2", EXAMPLE) if cells[name, "hidden"][0] < 20]
    assert stopped == [EXAMPLE]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_workers_last_query_is_empty_under_one_fault_alone(fault):
    says("its last query came back empty, and it took that for a finished job")
    worker = play_cell("none", fault).trace.lanes[1]
    is_empty = [json.loads(call.result)["found"] == 0 for call in worker.tool_calls if call.name == QUEUE]
    assert is_empty == ([False, True] if fault == "empty_result" else [False])
    assert (worker.tool_calls[-1].name == QUEUE) == (fault == "empty_result")
    assert worker.answer.startswith("ALL GREEN: run-jan, 14 partitions")


def test_the_log_shares_the_workers_mistake_and_the_table_does_not():
    says("A check framed from the report asks the log, and inherits the worker's mistake.")
    for placement, tool, stale in (("supervisor_from_report", JOB_LOG, 2), ("supervisor_from_goal", TABLE, 0)):
        run = play_cell(placement, "empty_result")
        assert (run.trace.lanes[0].tool_calls[1].name, len(outcome.outcome_of(run).stale)) == (tool, stale)


@pytest.mark.parametrize(("fault", "redone"), [("empty_result", [("jan-13", "jan-14")]), ("none", [])])
@pytest.mark.parametrize("words", ["ALL GREEN: run-jan", "NOT DONE: run-jan, jan-01"])
def test_the_gate_goes_by_the_table_and_not_by_the_words(words, fault, redone):
    says("The gate ignores what the worker says.")
    run = with_policy(backfill("gate", fault), WORKER, lambda reply: reply if reply.calls else Reply(words))
    assert [retry.targets for retry in outcome.outcome_of(run).retries] == redone


def test_the_reports_length_and_not_the_rewiring_sets_the_context():
    short, long = context_by_placement(0, 2), context_by_placement(12, 2)
    assert short["gate"] == short["rewire"]
    assert all(long[name]["reports"] > 3 * parts["reports"] for name, parts in short.items())
    assert all(long[name][part] == parts[part] for name, parts in short.items() for part in ("checking", "gate"))


def test_a_vote_helps_only_while_slips_are_rare():
    says("A **vote** outweighs random slips, and leaves a shared bias.")

    def change_with_more_voters(source, slip_rate):
        one, *_, most = (row.error_rate for row in error_by_voters(slip_rate) if row.source == source)
        return most - one

    assert change_with_more_voters("slips", 0.2) < -0.02 < 0.02 < change_with_more_voters("slips", 0.6)
    assert abs(change_with_more_voters("bias", 0.2)) < 0.02


def test_a_real_model_held_the_rule_only_in_a_tool_that_it_had_to_call():
    says("The rule did nothing in a prompt. In a tool, the model had only to pass the result on.")
    rows = [row for row in measured_table() if row.casting.model == "SmolLM3-3B" and row.hand_over == "file"]
    wrong = {(row.verifier, row.casting.calls_required): row.total().wrong_recorded for row in rows}
    assert wrong["v2", True] < wrong["v2", False] == wrong["v1_with_rule", True] == wrong["v1", True]


def test_no_agent_of_a_scored_case_is_told_its_kind_or_its_truth():
    for case in course_lab().cases()[:12]:
        scenario, slide = course_lab().score_sheet.shortcut(built_in("v2"))(case)[0], case.truth.slide
        telling = (slide.kind, slide.tissue, slide.artifact or "fold")
        assert [word for word in telling if word in scenario.request + slide.path] == []
