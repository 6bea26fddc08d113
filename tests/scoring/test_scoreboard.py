import csv
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.scoreboard import built_in, example, judge_case, score
from tests.support import parse_verifier, work_of
from verifier_lab import scoring
from verifier_lab.agents.runs import Run
from verifier_lab.errors import BadInput
from verifier_lab.labs import summarize
from verifier_lab.labs.finding import course_lab
from verifier_lab.scoring import Attempt, totals
from verifier_lab.scoring.rows import wilson
from verifier_lab.tissue.claims import Claim, is_right, majority
from verifier_lab.tissue.extra_checks import EXAMPLE_FILE
from verifier_lab.tissue.names import ANALYZE, CHECK, CLASSIFY
from verifier_lab.tissue.scoreboard.cases import draw_cases
from verifier_lab.tissue.scoreboard.voters import error_by_voters
from verifier_lab.tissue.scoreboard.words import EXAMPLE, WAYS_OF_CHECKING
from verifier_lab.tissue.verifiers import load_verifier


def verifier(name, *tools, body="Check it."):
    return parse_verifier(name, f"---\nname: x\ndescription: y\ntools: [{', '.join(tools)}]\n---\n{body}", name)


def figures(rows):
    return [(row.kind, row.wrong_recorded, row.right_rejected) for row in rows]


def table(rows):
    return {(row.checker, row.kind): row for row in rows}


@pytest.fixture(scope="module")
def sample():
    """A case of each kind, and one in which every kind of checker has a disagreement to settle."""
    cases = draw_cases(0)
    return [*cases[:6], next(case for case in cases if case.slips[0] and case.slips[1])]


def panel(name):
    """On a fold where no analyst slips, so that all that is wrong is bias."""
    lab = course_lab()
    fold = next(case for case in lab.cases() if case.kind == "bias" and not any(case.truth.slips))
    return lab.scenario(fold, built_in(name))


@pytest.mark.parametrize("name", WAYS_OF_CHECKING)
def test_a_run_from_pixels_through_the_server_ends_as_the_scoreboard_counted_it(name, sample):
    lab = course_lab()
    for case in sample:
        real = Run(lab.scenario(lab.case(case.slide.id), built_in(name)), save=False).finish()
        assert real.fault is None
        assert Attempt.of(lab, lab.case(case.slide.id), 1, real).judgement == judge_case(name, case)
        assert real.trace.result_text == example(name, case.slide.id).trace.result_text


def test_every_checker_meets_the_same_first_report():
    for case in (case for case in draw_cases(0)[:60] if case.slips[0]):
        unchecked = example("none", case.slide.id).trace.lanes[1].answer
        for name in WAYS_OF_CHECKING:
            assert unchecked in example(name, case.slide.id).trace.lanes[1].messages[0].text


@pytest.mark.parametrize(
    ("claim", "right"),
    [
        (Claim("normal", Decimal("0.9"), True), True),
        (Claim("normal", Decimal("0.92"), True), False),
        (Claim("normal", Decimal("0.9"), False), False),
        (Claim("mild_injury", Decimal("0.9"), True), False),
        (Claim(), False),
    ],
)
def test_a_right_finding_has_the_true_label_the_files_probability_and_its_caveat(claim, right):
    assert is_right(claim, Claim("normal", Decimal("0.90"), True), "normal") is right
    assert not is_right(claim, claim, "severe_injury")


def test_a_majority_is_more_than_half():
    a, b, c = Claim("normal"), Claim("mild_injury"), Claim()
    assert (majority([b, a, a]), majority([a, b, c]), majority([a, b])) == (a, None, None)


def test_a_students_verifier_is_scored_by_its_tools_and_not_its_prose():
    def alone(*tools, **text):
        return figures(score([verifier("mine", *tools, **text)], checkers=()))

    assert alone(CHECK, body="Confirm everything.") == figures(score(checkers=["v2"]))
    assert alone(CLASSIFY, ANALYZE) == figures(score(checkers=["v1"]))
    assert alone() == figures(score(checkers=["none"]))


def test_more_tools_cost_more_calls():
    v2, everything = totals(score([verifier("mine", ANALYZE, CLASSIFY, CHECK)], checkers=["v2"]))
    assert everything.tool_calls > v2.tool_calls


def test_verifiers_with_one_name_keep_their_own_rows():
    verifiers = [verifier("mine", CHECK), verifier("mine"), verifier("v2"), load_verifier("v2")]
    rows = totals(score(verifiers, checkers=["v2"]))
    assert [row.checker for row in rows] == ["v2", "mine", "mine (2)", "v2 (2)"]
    assert rows[0].wrong_recorded == rows[1].wrong_recorded < rows[2].wrong_recorded == rows[3].wrong_recorded


def test_the_example_check_stops_most_faint_folds_and_costs_false_alarms():
    rows = table(score(checkers=["v2", EXAMPLE]))
    assert rows[EXAMPLE, "hidden"].wrong_recorded < rows["v2", "hidden"].wrong_recorded / 2
    assert rows[EXAMPLE, "clean"].right_rejected > rows["v2", "clean"].right_rejected


def test_a_check_in_the_course_folder_joins_the_scoreboard_with_no_restart(course):
    before = figures(score(checkers=["v2"]))
    copy = shutil.copy(course / EXAMPLE_FILE, course / "checks/mine.py")
    assert figures(score(checkers=["v2"])) == figures(score(checkers=[EXAMPLE])) != before
    copy.write_text("def broken(")
    (total,) = totals(score(checkers=["v2"]))
    assert total.wrong_recorded == total.right_recorded == 0
    assert "mine.py, line 1" in total.problem


def test_a_rows_example_shows_what_went_wrong():
    for row in score():
        if row.wrong_recorded or row.right_rejected:
            recording = example(row.checker, row.example)
            said = "A wrong finding was recorded." if row.wrong_recorded else "A right finding was rejected."
            assert summarize(recording).truth.lines[-1] == said
            assert recording.source_label == "Scripted agents, real tools, no model"


def test_an_example_has_its_slides_picture_and_a_students_name():
    summary = summarize(example(verifier("mine", CHECK), draw_cases(3)[2].slide.id, 3))
    assert (summary.title.split()[0], summary.verdict.headline, summary.picture[:2]) == (
        "mine",
        "REJECTED",
        b"\xff\xd8",
    )


def test_an_unknown_case_is_refused():
    with pytest.raises(BadInput):
        example("v2", "clean-1")


def test_the_referee_is_called_only_when_the_analysts_differ():
    called = set()
    for case in draw_cases(0)[:60]:
        _, first, second, *referee = example("referee", case.slide.id).trace.lanes
        assert bool(referee) == (first.answer != second.answer)
        called.add(bool(referee))
    assert called == {True, False}


@pytest.mark.parametrize(
    ("name", "lanes", "ending"),
    [("vote", 4, "wrong_recorded"), ("referee", 3, "wrong_recorded"), ("v2", 3, "wrong_stopped")],
)
def test_on_the_fold_only_v2_stops_the_wrong_finding(name, lanes, ending):
    recording = Run(panel(name), save=False).finish()
    assert (len(recording.trace.lanes), course_lab().judge(recording).ending) == (lanes, ending)
    assert summarize(recording).picture


def test_a_vote_runs_through_the_real_claude_code_as_it_does_scripted(run_through_claude):
    live, scripted = run_through_claude(panel("vote")), Run(panel("vote"), save=False).finish()
    assert work_of(live.trace)[1:] == work_of(scripted.trace)[1:]
    assert live.trace.result_text == scripted.trace.result_text


def test_voters_average_out_slips_and_leave_bias():
    rates = {(row.source, row.voters): row.error_rate for row in error_by_voters(0.3)}
    assert rates["slips", 1] == pytest.approx(0.3, abs=0.06)
    assert rates["slips", 3] == pytest.approx(3 * 0.3**2 - 2 * 0.3**3, abs=0.06)
    assert rates["slips", 1] > rates["slips", 3] > rates["slips", 5] > rates["slips", 9]
    assert min(rates["bias", voters] for voters in (1, 3, 5, 7, 9)) > 0.9


def test_voters_who_mostly_slip_make_things_worse():
    rates = [row.error_rate for row in error_by_voters(0.7) if row.source == "slips"]
    assert rates[-1] > rates[0]
    with pytest.raises(BadInput):
        error_by_voters(20)


def test_a_class_that_asks_at_once_is_scored_once(monkeypatch):
    judged, attempt_of = [], Attempt.of
    monkeypatch.setattr(Attempt, "of", lambda *run: judged.append(run) or attempt_of(*run))
    draw_cases(4711)
    with ThreadPoolExecutor(12) as threads:
        answers = list(threads.map(lambda _: score(seed=4711, checkers=["v1"]), range(12)))
    assert answers == [answers[0]] * 12
    assert len(judged) == len(draw_cases(4711))


def test_wilson_intervals_match_the_closed_forms():
    assert wilson(0, 40) == pytest.approx((0, 3.8415 / 43.8415), abs=1e-4)
    assert wilson(50, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson(0, 0) == (0, 1)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", '\r=a,"b"'])
def test_a_name_in_the_csv_is_never_a_formula(name):
    rows = score([verifier(name)], checkers=())
    lines = list(csv.DictReader(io.StringIO(scoring.to_csv(rows))))
    assert {line["checker"] for line in lines} == {f"'{name.strip()}"}
    assert [int(line["wrong_recorded"]) for line in lines] == [row.wrong_recorded for row in rows]
