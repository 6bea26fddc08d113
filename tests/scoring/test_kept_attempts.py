"""A model's attempt is kept while its inputs have the same content, and only if the model itself did what it shows."""

import json
import os
import shutil

import pytest

from tests.endpoint import Refusal, StandIn, in_turn, says
from tests.support import ROOT
from verifier_lab.labs.finding import course_lab
from verifier_lab.project.opening import load_lab
from verifier_lab.scoring import ScoreJob

TOO_SMALL = Refusal(400, "the request exceeds the available context size")


@pytest.fixture
def server():
    with StandIn(in_turn(says("CONFIRMED"))) as serving:
        yield serving


def job_on(server, lab=None, plays="verifier"):
    lab = lab or course_lab()
    return ScoreJob([lab.versions.load("v2")], server.cast(plays), lab=lab, cases=1)


def test_touching_a_file_keeps_attempts_and_changing_one_does_not(server, tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/2/facts", tmp_path / "facts")
    job_on(server, load_lab(folder)).finish()
    os.utime(folder / "letters_server.py", (1, 1))
    (folder / "versions/v3.md").write_text((folder / "versions/v1.md").read_text())
    assert job_on(server, load_lab(folder)).done == 1
    with (folder / "letters_server.py").open("a") as file:
        file.write("# changed\n")
    job = job_on(server, load_lab(folder))
    assert (job.done, "have changed" in job.why_again()[0]) == (0, True)


def label_in(job):
    [series] = job.finish().series()
    return job.lab.judge(job.recording(series, series.attempts[0])).label


def call_everything_severe(course):
    model = json.loads((course / "data/model.json").read_text())
    model["weights"]["severe_injury"] = [0, 50]
    (course / "data/model.json").write_text(json.dumps(model))


def test_another_classifier_makes_the_attempts_again_and_is_the_one_that_they_use(server, course):
    assert label_in(job_on(server)) == "normal"
    os.utime(course / "server.py", (1, 1))
    assert job_on(server).done == 1
    call_everything_severe(course)
    assert job_on(server).done == 0
    assert label_in(job_on(server)) == "severe_injury"


def test_a_scripted_score_follows_the_classifier_with_no_restart(course):
    def misses():
        return ScoreJob([course_lab().versions.load("v2")], cases=1).finish().series()[0].total().wrong_recorded

    assert misses() == 0
    call_everything_severe(course)
    assert misses() == 1


@pytest.mark.parametrize(
    ("answer", "plays", "reason"),
    [(TOO_SMALL, "verifier", "context"), (says("I will not."), "all", "No verifier was started")],
)
def test_what_the_user_can_mend_is_shown_and_then_made_again(server, answer, plays, reason):
    server.answer = in_turn(answer)
    assert job_on(server, plays=plays).finish().series()[0].total().no_verdict == 1
    job, asked = job_on(server, plays=plays), len(server.requests)
    assert (job.done, reason in job.why_again()[0], job.series()[0].total().no_verdict) == (0, True, 1)
    job.finish()
    assert len(server.requests) > asked


def test_the_models_own_failure_is_kept_until_a_retry_is_asked_for(server, cli):
    command = "score", "v2", *server.flags, "--cases", 2
    server.answer = in_turn(says("CONFIRMED"), says("Hard to say."), says("REJECTED"))
    assert "add --retry" in cli(*command).stdout
    assert (cli(*command).returncode, len(server.requests)) == (1, 2)
    assert (cli(*command, "--retry").returncode, len(server.requests)) == (0, 3)
