"""The real Claude Code, the real server and the real hook, with the scripted model on loopback."""

from dataclasses import replace

import pytest

from tests.support import work_of
from verifier_lab.agents.runs import Run
from verifier_lab.backfill.grid import play_cell
from verifier_lab.backfill.outcome import outcome_of
from verifier_lab.backfill.scenario import backfill
from verifier_lab.labs.replaying import replay
from verifier_lab.project.opening import load_lab


def test_the_real_hook_sends_the_worker_back_for_exactly_the_two_partitions(run_through_claude):
    recording = run_through_claude(backfill("gate", "empty_result"))
    _, worker = recording.trace.lanes
    (feedback,) = (said for said in worker.messages if said.speaker == "hook")
    assert feedback.text.strip().endswith("Redo only: jan-13, jan-14")
    redone = [call.arguments["partitions"] for call in worker.tool_calls if call.line > feedback.line]
    assert redone == [["jan-13", "jan-14"]]
    assert (outcome_of(recording).closed, outcome_of(recording).stale) == (True, ())


@pytest.mark.parametrize(
    "cell", [("transcript_verifier", "server_error"), ("rewire", "missing_source"), ("gate", "early_exit", 2)], ids=str
)
def test_a_live_run_does_the_same_work_as_a_scripted_one(run_through_claude, cell):
    live, scripted = run_through_claude(backfill(*cell)), play_cell(*cell)
    assert live.fault is None
    assert work_of(live.trace) == work_of(scripted.trace)
    assert outcome_of(live).stale == outcome_of(scripted).stale


def test_a_hook_that_cannot_start_lets_the_worker_stop_but_not_the_run_close(run_through_claude):
    scenario = backfill("gate", "empty_result")
    broken = replace(scenario, stop_hook=replace(scenario.stop_hook, module="verifier_lab.backfill.no_such_hook"))
    outcome = outcome_of(run_through_claude(broken))
    assert (outcome.closed, outcome.named, outcome.retries) == (False, ("jan-13", "jan-14"), ())


@pytest.mark.parametrize("recorded", load_lab("backfill").recordings().values(), ids=load_lab("backfill").recordings())
def test_a_recorded_run_ends_as_a_fresh_one_does(recorded):
    recording = replay(recorded.path)
    assert recording.source_label == "Replay: real Claude Code, real tools, scripted model"
    assert outcome_of(recording) == outcome_of(Run(recorded.scenario(), save=False).finish())
