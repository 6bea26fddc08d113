"""The levels, played through the same Python that the page runs."""

import base64
import io
import zipfile

import numpy as np
import pytest

from tests.support import ROOT
from tests.workbench.plays import MISTAKES, SOLUTIONS, STEPS, band, edited
from verifier_lab.course.homework.exam import Exam
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.course.workbench.levels import RunStep, read_levels
from verifier_lab.course.workbench.playing.reports import evidence_of
from verifier_lab.course.workbench.slides import wanted_slides
from verifier_lab.tissue.direct import evidence_for
from verifier_lab.tissue.scenario import known_slide
from verifier_lab.tissue.verifiers import load_verifier

IN_PYTHON = [name for name, step in STEPS.items() if not isinstance(step, RunStep)]
ALL_SOLVED = {f"text/{step}": text for step, text in SOLUTIONS.items()}


@pytest.mark.parametrize("step", IN_PYTHON)
def test_each_step_has_a_solution(ask, step):
    assert ask("try", step=step, text=SOLUTIONS[step])["finding"] == "solved"


@pytest.mark.parametrize(
    ("step", "text", "finding"), MISTAKES, ids=[f"{step}, {finding}" for step, _, finding in MISTAKES]
)
def test_a_likely_mistake_is_named(ask, step, text, finding):
    assert ask("try", step=step, text=text)["finding"] == finding


def test_no_starting_point_solves_its_step_and_all_advice_can_be_reached():
    assert [name for name in IN_PYTHON if (name, STEPS[name].start) not in [each[:2] for each in MISTAKES]] == []
    reached = {(step, finding) for step, _, finding in MISTAKES} | {(step, "solved") for step in SOLUTIONS}
    assert [(name, key) for name in IN_PYTHON for key in STEPS[name].advice if (name, key) not in reached] == []


def test_the_run_levels_mistakes_are_marked_as_the_examples_really_judge_them():
    specification = (ROOT / "labs/all_tests_pass/specs/median.md").read_text()
    examples = [line for line in specification.splitlines() if "==" in line]
    assert [each for each in examples if each.strip() not in read_levels().levels[-1].text] == []
    wrong_code = [max, lambda numbers: numbers[len(numbers) // 2], lambda numbers: sorted(numbers)[len(numbers) // 2]]
    passes = [all(eval(example.strip(), {"median": median}) for example in examples) for median in wrong_code]
    assert passes == [mistake.gets_through for mistake in STEPS["read_a_run"].mistakes[:3]]


def test_the_words_that_no_rule_read_depend_on_the_checks_that_are_on(ask):
    def read(step):
        words = ask("try", step=step, text="Low confidence. mild_injury, probability 0.70. Operate <b>now</b>.")[
            "words"
        ]
        assert "".join(text for text, _ in words).endswith("Operate <b>now</b>.")
        return [text for text, kind in words if kind]

    assert read("one_check") == ["mild_injury"]
    assert read("two_checks") == ["mild_injury", "0.70"]
    assert read("four_checks") == ["Low confidence", "mild_injury", "0.70"]


@pytest.mark.parametrize(
    ("step", "text", "line", "said"),
    [
        ("dark_band", edited("dark_band", "BAND_LIMIT:", "BAND_LIMIT"), 7, "SyntaxError"),
        ("dark_band", edited("dark_band", '["dark_band"]', '["darkband"]'), 6, "KeyError: 'darkband'"),
        ("dark_band", edited("dark_band", "    band =", "  band ="), 6, "IndentationError"),
        ("dark_band", edited("dark_band", '    return True, f"No dark band: {band:.2f}."\n', ""), 4, "returned None"),
        ("dark_band", edited("dark_band", "report, evidence", "evidence"), 4, "must take (report, evidence)"),
        ("dark_band", "import pandas_or_so", 1, "ModuleNotFoundError"),
        ("dark_band", "", None, "holds no check"),
        ("allow_tears", edited("allow_tears", "evidence.notes", "evidence.note"), 7, "AttributeError"),
        ("find_blots", edited("find_blots", "np.mean", "np.brightest"), 12, "AttributeError"),
        ("measure_tears", edited("measure_tears", "    return right\n", ""), 1, "whole number, not None"),
        ("measure_tears", edited("measure_tears", "slide.probability", "slide.right"), 5, "AttributeError"),
        ("not_done", edited("not_done", '"updated_at"', '"update_at"'), 16, "no such column"),
        ("not_done", edited("not_done", "return days", "return len(days)"), None, "must return a list of days"),
    ],
)
def test_an_error_is_named_at_the_students_own_line(ask, step, text, line, said):
    result = ask("try", step=step, text=text)
    assert (result["finding"], result["line"], said in result["message"]) == ("error", line, True), result["message"]


def test_a_misspelt_name_is_said_to_add_a_check(ask):
    result = ask("try", step="allow_tears", text=SOLUTIONS["allow_tears"].replace("def confidence_", "def confidense_"))
    assert result["remarks"][0] == (
        "`inside_classifier_domain` replaces one of the five. `confidense_disclosed_first` is added to the five."
    )


def test_each_point_of_the_plot_is_what_the_scorer_gives_for_that_limit(ask):
    curve = ask("try", step="dark_band", text=band("0.2"))["curve"]
    for point in curve[::9]:
        missed, _, clean = ask("try", step="dark_band", text=band(str(point["limit"])))["figures"]
        assert (missed["count"], clean["count"]) == (point["missed"], point["clean_rejected"])


def test_every_mistake_opens_the_run_that_was_counted(ask):
    text = band("0.13")
    result = ask("try", step="dark_band", text=text)
    missed, rejected = result["tiles"].values()
    assert [len(missed), len(rejected)] == [figure["count"] for figure in result["figures"][:2]]
    for tile, ending in ((missed[0], "A wrong finding was recorded"), (rejected[0], "A right finding was rejected")):
        board = ask("open", text=text, case=tile["case"], is_gate=False)["board"]
        assert ending in str(board["truth"])
        assert [row["name"] for row in board["verdict"]["rows"]][-1] == "no_faint_fold"


def test_the_students_own_gate_guards_the_run(ask):
    def run(text):
        board = ask("open", text=text, case="empty_result", is_gate=True)["board"]
        return [item["text"] for lane in board["lanes"] for item in lane["items"] if item["kind"] == "hook"], str(
            board["truth"]
        )

    retries, truth = run(STEPS["not_done"].start)
    assert (retries, "12 of 14 fresh" in truth) == ([], True)
    [retry], truth = run(SOLUTIONS["not_done"])
    assert ("Redo only: jan-13, jan-14" in retry, "14 of 14 fresh" in truth) == (True, True)


def test_the_page_has_the_graders_evidence_and_pixels(bench):
    for kind in ("normal", "fold_artifact", "blank"):
        packed, real = evidence_of(bench.pack.known(kind).slide), evidence_for(known_slide(kind))
        assert (packed.label, packed.probability, packed.statistics) == (real.label, real.probability, real.statistics)
    recipe = next(each.recipe for each in wanted_slides() if each.with_pixels)
    [packed] = [case.slide.pixels() for case in bench.pack.cases if case.slide.id == recipe.id]
    assert packed.dtype == recipe.pixels().dtype
    assert np.array_equal(packed, recipe.pixels())


@pytest.mark.parametrize("left_out", ["text/find_blots", ""], ids=["on all 240", "on those with pixels"])
def test_on_the_same_cases_the_page_and_the_grader_give_the_same_figures(ask, bench, tmp_path, left_out, confining):
    text = ask("zip", work={name: text for name, text in ALL_SOLVED.items() if name != left_out})["files"]["check.py"]
    result = ask("together", text=text)
    cases = [
        case
        for case in bench.pack.cases
        if (case.slide.kind != "blot" if left_out else case.slide.id in bench.pack.pixels)
    ]
    assert f"{len(cases)} slides" in result["remarks"][0]
    assert ("reads pixels" in result["remarks"][0]) == (not left_out)
    (tmp_path / "check.py").write_text(text)
    total = Exam(read_rubric(), cases, None, 60).score(load_verifier("v2"), tmp_path / "check.py").total()
    graded = [(total.wrong_recorded, total.wrong_cases), (total.right_rejected, total.right_cases)]
    assert [(figure["count"], figure["of"]) for figure in result["figures"][:2]] == graded


def test_a_hand_in_holds_only_the_students_own_work(ask):
    assert list(ask("zip", work={"text/dark_band": STEPS["dark_band"].start})["files"]) == ["answers.txt"]
    made = ask("zip", work=ALL_SOLVED | {"name": "Łukasz", "answer/blots": "Bright gaps.", "answer/reading": "Ties."})
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(made["zip"]))) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert set(files) == {
        *("report_normal.txt", "report_fold_artifact.txt", "check.py", "gate.py"),
        *("answer_measure_tears.txt", "audit.txt", "answers.txt"),
    }
    assert ("Łukasz" in files["answers.txt"], "Bright gaps." in files["answers.txt"]) == (True, True)
    assert files["audit.txt"].endswith("Ties.\n")


def test_one_levels_code_cannot_spoil_anothers_in_the_hand_in(ask):
    made = ask("zip", work=ALL_SOLVED | {"text/find_blots": "def no_blot(report, evidence)\n"})
    assert ("no_blot" in made["files"]["check.py"], "no_faint_fold" in made["files"]["check.py"]) == (False, True)
    assert (made["files"]["answer_find_blots.txt"][:11], "level 5" in made["remarks"][0]) == ("def no_blot", True)
    refused = ask(
        "zip", work=ALL_SOLVED | {"text/find_blots": SOLUTIONS["find_blots"].replace("BLOT_LIMIT", "BAND_LIMIT")}
    )
    assert "`BAND_LIMIT` is defined in both level 3 and level 5" in refused["message"]
