"""The three labs that ship all come through the same door."""

import json
import subprocess
import sys

import pytest

import stream_parse
from tests.endpoint import StandIn, calls, in_turn, says
from tests.scoreboard import judge_case
from tests.support import ROOT, work_of
from verifier_lab.agents.runs import Run
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.replaying import replay
from verifier_lab.project.opening import load_lab
from verifier_lab.scoring import ScoreJob, totals
from verifier_lab.tissue.scoreboard.cases import draw_cases


def scored(lab, **options):
    return ScoreJob(list(lab.versions.shipped().values()), lab=lab, **options).finish()


@pytest.mark.parametrize("name", load_lab("all_tests_pass").recordings())
def test_its_recordings_are_what_its_files_do_today(name):
    recorded = load_lab("all_tests_pass").recordings()[name]
    assert work_of(replay(recorded.path).trace)[1:] == work_of(Run(recorded.scenario()).finish().trace)[1:]


def test_the_package_names_the_example_only_as_a_folder_that_it_ships():
    naming = [path.name for path in ROOT.glob("verifier_lab/**/*.py") if "all_tests_pass" in path.read_text("utf-8")]
    assert sorted(naming) == ["consent.py", "course.py"]


def test_the_tissue_lab_ends_as_the_scoreboard_does():
    for series in scored(load_lab(ROOT), cases=18).series():
        expected = [judge_case(series.verifier, case).ending for case in draw_cases(0)[:18]]
        assert [attempt.judgement.ending for attempt in series.attempts] == expected


def test_in_the_backfill_only_the_checker_that_asks_the_table_stops_every_wrong_all_green():
    v1, v2 = totals(scored(load_lab("backfill")).rows())
    assert (v1.wrong_recorded > 0, v2.wrong_recorded, v2.right_rejected, v2.no_verdict) == (True, 0, 0, 0)


def test_a_fourth_tool_in_server_py_can_be_given_to_a_verifier(course):
    source = (course / "server.py").read_text()
    source = source.replace("check_report},\n", 'check_report},\n        {"name": "ask_around", "fn": ask_around},\n')
    tool = 'def ask_around() -> str:\n    """Ask."""\n    return "It is a fold."\n\n\n'
    (course / "server.py").write_text(source.replace("def build_server", tool + "def build_server"))
    lab = course_lab()
    text = lab.versions.load("v2").text.replace("__check_report", "__ask_around")
    with StandIn(in_turn(calls("ask_around", {}), says("REJECTED"))) as server:
        job = ScoreJob([lab.versions.parse("mine", text, "mine.md")], server.cast(), lab=lab, cases=1).finish()
    assert (server.requests[1]["messages"][-1]["content"], job.done) == ("It is a fold.", 1)


def test_what_serves_every_lab_imports_no_lab():
    modules = "scoring", "labs", "course.classroom.workspace", "project.lab", "models", "board.drawing"
    code = f"import sys, {', '.join(f'verifier_lab.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in loaded if name.startswith(("verifier_lab.tissue", "verifier_lab.backfill"))] == []
    assert "tissue" not in (ROOT / "verifier_lab/doctor/__init__.py").read_text()


@pytest.mark.parametrize("path", sorted(ROOT.glob("traces/*.jsonl")), ids=lambda path: path.stem)
def test_the_short_grouping_gives_the_readers_lanes(path):
    grouped = stream_parse.group_by_parent(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
    short = [(lane["agent"], [(c["name"], c["arguments"]) for c in lane["calls"]]) for lane in grouped.values()]
    whole = [(lane.agent, [(c.name, c.arguments) for c in lane.tool_calls]) for lane in stream_parse.agent_lanes(path)]
    assert short == whole
