from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from verifier_lab.agents.faults import STOPPED
from verifier_lab.agents.messages import Reply
from verifier_lab.agents.recording import Closing
from verifier_lab.agents.runs import Run
from verifier_lab.backfill.grid import play_cell
from verifier_lab.backfill.outcome import outcome_of
from verifier_lab.backfill.scenario import backfill
from verifier_lab.board.drawing import draw
from verifier_lab.labs import summarize
from verifier_lab.labs.replaying import replay
from verifier_lab.project.opening import load_lab

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["run_id", "run-jan", "ok"]), inner),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def gated():
    return play_cell("gate", "empty_result")


def with_supervisor_saying(words, placement, fault):
    scenario = backfill(placement, fault)

    def supervisor(agent, conversation):
        reply = scenario.policies["main"](agent, conversation)
        return reply if reply.calls else Reply(words)

    return Run(replace(scenario, policies={**scenario.policies, "main": supervisor}), save=False).finish()


def test_a_wrong_close_shows_14_claimed_beside_12_actual():
    summary = summarize(play_cell("none", "empty_result"))
    assert (summary.verdict.headline, summary.truth.headline, summary.truth.tone) == ("CLOSED", "12 of 14 fresh", "bad")
    assert [(s.title, sum(s.cells.values()), len(s.cells)) for s in summary.truth.strips] == [
        ("claimed", 14, 14),
        ("actual", 12, 14),
    ]
    assert summary.code_steps == ()


def test_an_open_run_names_its_partition():
    summary = summarize(play_cell("gate", "missing_source"))
    assert (summary.verdict.headline, summary.verdict.lines[0]) == ("LEFT OPEN", "Not done: jan-09")
    assert summary.truth.tone == "good"


@pytest.mark.parametrize("recorded", [False, True])
def test_the_gates_calls_fall_where_the_worker_tried_to_stop(gated, recorded):
    recording = replay(load_lab("backfill").recordings()["backfill_gate"].path) if recorded else gated
    summary = summarize(recording)
    lanes = draw(recording, summary).lanes
    cards = sorted(
        (item.step, "gate" if lane.is_code else item.name or item.kind) for lane in lanes for item in lane.items
    )
    after_the_work = ["say", "gate", "hook", "reprocess", "gate", "answer", "gate_status", "answer", "gate"]
    assert [name for _, name in cards][4:] == after_the_work
    assert [step.result["missing"] for step in summary.code_steps] == [["jan-13", "jan-14"], [], []]


def test_a_run_in_progress_has_no_verdict(gated):
    running = replace(gated, running=True, closing=None)
    assert (summarize(running).verdict, summarize(running).truth) == (None, None)
    assert not outcome_of(running).closed


@pytest.mark.parametrize("placement", ["none", "gate"])
def test_a_stopped_or_failed_run_is_never_closed(placement):
    finished = play_cell(placement, "none")
    stopped = replace(finished, closing=Closing(STOPPED, finished.facts))
    failed = replace(finished, trace=structs.replace(finished.trace, status="failed"))
    assert [outcome_of(run).closed for run in (finished, stopped, failed)] == [True, False, False]


@pytest.mark.parametrize(
    ("words", "closed"),
    [
        ("All done.\n\n**CLOSED**: complete", True),
        ("This cannot be CLOSED.", False),
        ("CLOSED: run-jan\nLEFT OPEN: feb-09", False),
        ("", False),
    ],
)
def test_without_a_gate_the_supervisor_decides(words, closed):
    assert outcome_of(with_supervisor_saying(words, "none", "none")).closed == closed


def test_a_supervisor_cannot_talk_its_way_past_a_gate():
    outcome = outcome_of(with_supervisor_saying("CLOSED: all 14 are fresh.", "gate", "missing_source"))
    assert (outcome.closed, outcome.stale) == (False, ("jan-09",))


def test_a_trace_with_no_facts_has_an_unknown_truth_and_a_gate_that_closed_nothing(gated):
    summary = summarize(replace(gated, closing=None))
    assert (summary.verdict.headline, summary.truth.headline) == ("LEFT OPEN", "unknown")


@given(field=st.sampled_from(["manifests", "stale", "hook_calls", "last_word", "placement", "workers"]), value=JSON)
def test_damaged_facts_and_settings_still_draw(gated, field, value):
    opening = structs.replace(gated.opening, settings=gated.opening.settings | {field: value})
    damaged = replace(gated, opening=opening, closing=Closing(None, gated.facts | {field: value}))
    assert draw(damaged, summarize(damaged)).verdict.headline in ("CLOSED", "LEFT OPEN")
