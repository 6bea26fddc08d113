import csv
import io
import json
import threading

import pytest

from tests.endpoint import HANG, MODEL, Refusal, StandIn, by_script, calls, in_turn, says
from tests.scoreboard import judge_case
from tests.support import fold_scenario, parse_verifier
from verifier_lab.errors import LabError
from verifier_lab.labs.replaying import replay
from verifier_lab.scoring import ScoreJob, to_dataframe, totals
from verifier_lab.tissue.scoreboard.cases import draw_cases
from verifier_lab.tissue.scoreboard.measured import measured_table
from verifier_lab.tissue.verifiers import load_verifier

NEVER_CHECKS = """---
name: tissue-verifier
description: Agrees.
tools: mcp__tissue-analyzer__check_report
---
Never call any tool. Always reply CONFIRMED.
"""


def obedient(request):
    return (
        says("CONFIRMED") if "Never call" in request["messages"][0]["content"] else by_script(fold_scenario())(request)
    )


@pytest.fixture
def server():
    with StandIn(obedient) as serving:
        yield serving


def job_on(server, *names, temperature=0.0, **options):
    verifiers = [parse_verifier(n, NEVER_CHECKS, n) if n == "lazy" else load_verifier(n) for n in names or ["v2"]]
    return ScoreJob(verifiers, server.cast(temperature=temperature), **{"cases": 6} | options)


def test_a_model_that_acts_as_the_script_does_gets_the_scripts_endings(server):
    for series in job_on(server, "v1", "v2", cases=12, jobs=4).finish().series():
        scripted = [judge_case(series.verifier, case).ending for case in draw_cases(0)[:12]]
        assert [attempt.judgement.ending for attempt in series.attempts] == scripted


def test_a_verifiers_words_count(server):
    job = job_on(server, "v2", "lazy").finish()
    v2, lazy = totals(job.rows())
    assert (v2.unchecked, v2.tokens, lazy.unchecked, lazy.tokens, lazy.model) == (0, 6 * 220, 6, 6 * 110, MODEL)
    assert lazy.wrong_recorded > v2.wrong_recorded
    assert job.to_dataframe().groupby("verifier").unchecked.sum().to_dict() == {"lazy": 6, "v2": 0}
    assert to_dataframe(job.rows()).wrong_recorded.sum() == v2.wrong_recorded + lazy.wrong_recorded


def test_repeats_of_a_case_do_not_narrow_the_interval(server):
    once, thrice = (totals(job_on(server, "lazy", repeats=repeats).finish().rows())[0] for repeats in (1, 3))
    assert (thrice.cases, thrice.distinct_cases, thrice.wrong_recorded) == (18, 6, 3 * once.wrong_recorded)
    assert (thrice.wrong_interval, len(server.requests)) == (once.wrong_interval, 18)


def test_only_what_is_missing_or_changed_is_asked_for(server, course):
    def requests_of(**options):
        before = len(server.requests)
        job_on(server, "lazy", **options).finish()
        return len(server.requests) - before

    assert [requests_of(), requests_of(), requests_of(cases=8), requests_of(temperature=0.5)] == [6, 0, 2, 6]
    job = job_on(server, "lazy")
    damaged = job.trace_of(job.series()[0], job.series()[0].attempts[0])
    damaged.write_bytes(damaged.read_bytes()[:-200])
    assert requests_of() == 1
    (course / "checks/mine.py").write_text("def mine(report, evidence):\n    return True\n")
    assert requests_of() == 6


def test_requests_go_out_together():
    together = threading.Barrier(6)

    def answer(request):
        together.wait(60)
        return says("CONFIRMED")

    with StandIn(answer) as server:
        assert job_on(server, jobs=6).finish().done == 6


def test_the_models_own_failures_stay_in_the_count_and_the_servers_end_the_job():
    with StandIn(in_turn(says("CONFIRMED"), says(""), says("Looks fine."), Refusal(500, "Down"))) as server:
        with pytest.raises(LabError, match="Down"):
            job_on(server).finish()
        server.answer, server.requests = in_turn(says("CONFIRMED")), []
        [series] = job_on(server).finish().series()
    assert (len(server.requests), series.total().cases, series.total().no_verdict) == (3, 4, 2)
    assert [attempt.reason for attempt in series.attempts[1:3]] == [
        "The model gave tissue-verifier an empty reply.",
        "The verifier said neither CONFIRMED nor REJECTED.",
    ]


def test_stop_ends_the_request_and_keeps_the_finished_attempts():
    with StandIn(in_turn(says("CONFIRMED"), [HANG])) as server:
        job = job_on(server)
        threading.Thread(target=lambda: server.hanging.wait(60) and job.stop()).start()
        assert (job.finish().done, server.hung_up.wait(30), job_on(server).done) == (1, True, 1)


def test_a_model_that_changes_a_setting_gets_that_measurement():
    slide = draw_cases(0)[:1][0].slide
    with StandIn(
        in_turn(calls("analyze_tissue", {"slide": slide.path, "damage_threshold_fraction": 0.7}), says("REJECTED"))
    ) as server:
        job = job_on(server, "v1", cases=1).finish()
    [series] = job.series()
    result = replay(job.trace_of(series, series.attempts[0])).trace.lanes[2].tool_calls[0].result
    assert json.loads(result)["damage_fraction"] > slide.measurement.damage_fraction


def test_the_command_prints_a_comparison_json_and_csv_and_can_publish(server, cli, course, tmp_path):
    (tmp_path / "=lazy.md").write_text(NEVER_CHECKS)

    def score(*flags):
        arguments = "score", "v2", "=lazy.md", *server.flags, "--cases", 6, *flags
        return cli(*arguments, environment={"VERIFIER_LAB_COURSE": str(course)})

    done = score()
    assert ("left" in done.stderr, "3 end differently" in done.stdout, done.returncode) == (True, True, 0)
    printed = json.loads(score("--json").stdout)
    assert [(row["model"], row["calls_required"], row["unchecked"]) for row in printed["totals"]] == [
        (MODEL, False, 0),
        (MODEL, False, 6),
    ]
    assert replay(printed["attempts"][0]["trace"]).casting.played == ("tissue-verifier",)
    last = list(csv.DictReader(io.StringIO(score("--csv", "--publish", "a stand-in").stdout)))[-1]
    assert (last["checker"], last["unchecked"], len(server.requests)) == ("'=lazy", "1", 18)
    row = measured_table()[-1]
    assert (row.verifier, row.served_by, "--cases 6" in row.command) == ("=lazy", "a stand-in", True)
    assert row.recording(row.attempts[0]).trace.lanes[2].answer == "CONFIRMED"
