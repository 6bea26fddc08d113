import dataclasses
import errno
import json
import tempfile
from pathlib import Path

import pytest

from tests.support import call_line, fold_scenario, result_line, subagent_lines, work_of
from verifier_lab.agents.messages import Reply, use
from verifier_lab.agents.player import Scripts
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.runs import Run
from verifier_lab.course.classroom.workspace import Workspace
from verifier_lab.errors import BadInput
from verifier_lab.labs.replaying import replay
from verifier_lab.tissue.names import ANALYZE, VERIFIER
from verifier_lab.trace import TraceReader, read_trace


def with_verifier_policy(policy):
    scenario = fold_scenario("v2")
    return dataclasses.replace(scenario, policies={**scenario.policies, VERIFIER: policy})


@pytest.mark.parametrize("verifier", ["v1", "v2"])
def test_a_scripted_run_makes_the_calls_of_a_live_one(verifier, run_through_claude):
    live, scripted = run_through_claude(fold_scenario(verifier)), Run(fold_scenario(verifier)).finish()
    assert work_of(live.trace) == work_of(scripted.trace)
    assert live.source_label == "Live: real Claude Code, real tools, scripted model"
    assert live.trace.cost_usd is None
    assert scripted.source_label == "Scripted agents, real tools, no model"


def test_the_tool_list_is_a_boundary_live_and_scripted(run_through_claude):
    scenario = with_verifier_policy(lambda _, so_far: Reply("Done.") if so_far.history else use(ANALYZE, slide="x"))
    for recording in (run_through_claude(scenario), Run(scenario).finish()):
        [call] = recording.trace.lanes[2].tool_calls
        assert call.is_error
        assert "No such tool available" in call.result


def test_a_run_is_saved_whole_and_its_folder_is_removed(home, scratch):
    run = Run(fold_scenario("v2"))
    recording = run.finish()
    saved = sorted(path.relative_to(run.path.parent).parts[0] for path in run.path.parent.rglob("*.*"))
    assert saved == ["agents", "agents", "data", "request.txt", "results", "results", "trace.jsonl"]
    assert work_of(replay(run.path).trace) == work_of(recording.trace)
    assert replay(run.path).source_label == "Replay: scripted agents, real tools, no model"
    assert list(scratch.iterdir()) == []


def test_each_line_is_read_once_however_often_the_run_is_looked_at(monkeypatch):
    fed, feed = [], TraceReader.feed
    monkeypatch.setattr(TraceReader, "feed", lambda reader, chunk: (fed.append(chunk), feed(reader, chunk))[1])
    run = Run(fold_scenario(), Scripts(pause_s=0.01)).start()
    while not run.wait(0.005):
        with run.paused() as recording:
            assert recording.trace.lanes[0].agent == "main"
    assert b"".join(fed) == run.path.read_bytes()


def test_a_scripted_run_can_be_stopped():
    run = Run(fold_scenario(), Scripts(pause_s=60)).start()
    run.stop()
    assert run.wait(30)
    assert replay(run.path).fault.kind == "stopped"


def test_a_script_that_never_ends_is_ended():
    recording = Run(with_verifier_policy(lambda *_: use("nothing"))).finish()
    assert "did not finish in 200 turns" in recording.fault.cause


def test_a_full_disk_is_named_and_the_run_stays_on_screen(home, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("shutil.copyfile", full)
    run = Run(fold_scenario())
    assert len(run.finish().trace.lanes) == 3
    assert "the disk is full" in run.save_error
    assert list((home / "runs").iterdir()) == []


def test_a_damaged_run_is_named_and_the_others_are_listed(home):
    good, bad = Run(fold_scenario()), Run(fold_scenario())
    good.finish(), bad.finish()
    bad.path.write_bytes(b"\xff\x00 cut")
    assert {run.id: bool(run.opening) for run in Workspace(home).saved_runs()} == {good.id: True, bad.id: False}
    bad.path.write_bytes(bad.output)
    assert ["CONFIRMED · v1" in run.title for run in Workspace(home).saved_runs()] == [True, True]
    good.path.write_bytes(b"damaged after it was listed")
    assert {run.id: bool(run.opening) for run in Workspace(home).saved_runs()} == {good.id: False, bad.id: True}
    bad.path.unlink()
    assert [run.opening for run in Workspace(home).saved_runs()] == [None, None]


def test_a_run_from_a_later_release_is_refused_by_name(tmp_path):
    path = tmp_path / "later.jsonl"
    path.write_text(json.dumps({"type": "verifier_lab", "subtype": "opening", "format": 3}))
    with pytest.raises(BadInput, match="format 3"):
        replay(path)


def test_a_run_folder_is_never_inside_the_course(course, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(course))
    assert "TMPDIR" in Run(fold_scenario()).finish().fault.cause
    assert list(Path(course).glob("verifier-lab-*")) == []


def test_paths_in_a_live_trace_are_relative_even_if_an_agent_gives_them_whole(run_through_claude, scratch):
    def verifier(_, so_far):
        [folder] = scratch.glob("verifier-lab-*")
        return Reply("Done.") if so_far.history else use(ANALYZE, slide=str(next(folder.resolve().glob("data/*"))))

    scenario = fold_scenario("v1")
    recording = run_through_claude(dataclasses.replace(scenario, policies={**scenario.policies, VERIFIER: verifier}))
    [call] = recording.trace.lanes[2].tool_calls
    assert (call.arguments, call.is_error) == ({"slide": "data/case_fold_artifact_histology.pgm"}, False)


def test_a_run_that_made_good_a_mishap_has_no_fault():
    init = {"type": "system", "subtype": "init", "mcp_servers": [{"name": "unused", "status": "failed"}]}
    mistyped = [call_line("x", "Agent", {"subagent_type": "wroker"}), result_line("x", "Not found.", is_error=True)]
    end = {"type": "result", "subtype": "success"}
    assert Recording.of(read_trace([init, *mistyped, end])).fault.kind == "agent"
    assert Recording.of(read_trace([init, *mistyped, *subagent_lines("a", "worker", [], "Done."), end])).fault is None
