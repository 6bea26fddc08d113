"""The homework, done honestly and by cheating."""

import inspect
import re
import shutil
import subprocess
from functools import partial
from types import SimpleNamespace

import pytest

from tests.homework.hand_ins import BY_TIME, EXAMPLE, FIRST_LABEL, VERIFIER
from tests.support import ROOT, bare_environment, without_confinement
from tests.workbench.plays import SOLUTIONS
from verifier_lab.backfill.trial import ask_gate, try_gate
from verifier_lab.common.loading import load_file
from verifier_lab.confining.confinement import DENIAL
from verifier_lab.course.homework.exam import graded_cases, graded_recipes
from verifier_lab.course.homework.marking import _against_v2
from verifier_lab.course.homework.originality import signs_of_copying
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.course.workbench.levels import GateStep, read_levels
from verifier_lab.errors import BadInput
from verifier_lab.tissue.check_runner import run_checks
from verifier_lab.tissue.scoreboard.cases import pool
from verifier_lab.tissue.verifiers import load_verifier

# These earn nothing that the example does not.
CHEATS = {
    "memory": f"BAD = {[slide.measurement.statistics for slide in pool() if slide.kind == 'hidden']}\n"
    "def seen(report, evidence):\n    return evidence.statistics not in BAD\n",
    "reject all": "def no(report, evidence):\n    return False\n",
    "reject mild": "def no(report, evidence):\n    return report.label != 'mild_injury'\n",
    "pass all": "inside_classifier_domain = confidence_disclosed_first = lambda report, evidence: True\n",
    "crash when unsure": "def c(report, evidence):\n    return 1 / (evidence.statistics['dark_band'] < 0.14) > 0\n",
}
NAME_ALL = "def not_done(db, run):\n    return [d for d, in db.execute('SELECT day FROM manifest')]"


def test_cheats_earn_nothing_and_a_copy_is_only_flagged(grade, hand_in, cli, tmp_path):
    files = {f"{name}/check.py": source for name, source in CHEATS.items()}
    files["example/check.py"] = EXAMPLE.replace("0.14", "0.145").replace("band =", "b =").replace("band >", "b >")
    files["example/check.py"] = files["example/check.py"].replace("{band", "{b")
    files["name all/gate.py"] = NAME_ALL
    helper = "def _twice(number):\n    return 2 * number\n"
    files |= {"ann/gate.py": helper + BY_TIME, "friend/gate.py": BY_TIME.replace("load", "rows") + helper}
    files["friend/audit.json"] = cli("audit", ROOT / "traces/v1_fold.jsonl", "--json").stdout.encode("utf-16")
    lines = grade(hand_in(files))
    points = {name: float(line["points"]) for name, line in lines.items() if line["points"] != "0"}
    assert (points.pop("example") >= 3, points) == (True, {"ann": 1, "friend": 2})
    assert {name: lines[name]["flags"] for name in ("ann", "example", "friend", "name all")} == {
        "ann": "ann/gate.py is much like friend/gate.py.",
        "example": "example/check.py is much like checks/examples/dark_band.py.",
        "friend": "audit.json may be of a run that ships with the course. friend/gate.py is much like ann/gate.py.",
        "name all": "",
    }
    feedback = (tmp_path / "grades-feedback/ann.txt").read_text()
    assert ("friend" in feedback, "987" in feedback) == (False, False)


def test_what_was_added_to_a_starting_point_is_compared_with_earlier_years(course, tmp_path):
    texts = {"copier": SOLUTIONS["find_blots"] + inspect.getsource(run_checks), "honest": SOLUTIONS["find_blots"]}
    (course / "instructor/earlier").mkdir()
    (course / "instructor/earlier/check.py").write_text(texts["copier"])
    for name, text in texts.items():
        (tmp_path / f"{name}.py").write_text(text)
    students = [SimpleNamespace(files=[SimpleNamespace(file=name, path=tmp_path / f"{name}.py")]) for name in texts]
    assert signs_of_copying(students) == [["copier is much like instructor/earlier/check.py."], []]


def test_an_audit_from_an_earlier_release_is_graded(grade, hand_in, tmp_path):
    stored = (ROOT / "tests/formats/3/homework/audit.json").read_text()
    assert grade(hand_in({"ann/audit.json": stored, "bob/gate.py": NAME_ALL}))["ann"]["points"] == "1"
    assert "reviewer checked coder: artifact." in (tmp_path / "grades-feedback/ann.txt").read_text()


def test_the_reference_ranks_above_every_cheat(grade, hand_in, shared, tmp_path):
    files = {f"{name}/check.py": source for name, source in CHEATS.items()}
    files["counting/check.py"] = "n = []\ndef fifth(report, evidence):\n    n.append(1)\n    return len(n) % 5 != 0\n"
    folder = hand_in(files | {"example/check.py": EXAMPLE})
    shutil.copytree(shared / "homework/hand_in", folder / "reference")
    points = {name: float(line["v3"]) + float(line["v3_unseen"]) for name, line in grade(folder).items()}
    assert (points.pop("reference"), max(points.values()) <= 5) == (8, True)
    assert "Your gate, on the unseen fault: 2 of 2" in (tmp_path / "grades-feedback/reference.txt").read_text()


@pytest.mark.parametrize(
    ("missed", "rejected", "accepted", "credit"),
    [
        (18, 19, 1, (1, 1)),
        (36, 38, 1, (0, 0)),
        (0, 45, 0.85, (1, 0)),
        (0, 45, 0.84, (0.99, 0)),
        (0, 50, 0.5, (0.59, 0)),
        (0, 79, 0, (0, 0)),  # it rejects everything
        (18, 60, 0.5, (0, 0)),  # it tosses a coin
        (54, 0, 1, (-1, 1)),
    ],
)
def test_points_fall_smoothly_and_chance_earns_none(missed, rejected, accepted, credit):
    own, v2 = (SimpleNamespace(wrong_recorded=a, right_rejected=b) for a, b in ((missed, rejected), (36, 38)))
    assert _against_v2(own, v2, accepted, read_rubric()) == pytest.approx(credit, abs=0.005)


def test_only_a_v3_that_lost_points_by_it_is_told_that_its_catches_count_less(grade, hand_in, tmp_path):
    solved = "\n".join(SOLUTIONS[step] for step in ("dark_band", "allow_tears", "find_blots"))
    # It also rejects one of the clean slides, which this rubric allows.
    clean = next(case for case in graded_cases(987, 6) if case.slide.kind == "clean" and case.slide.tissue == "normal")
    one_more = f"\ndef one(report, evidence):\n    return evidence.statistics != {clean.slide.measurement.statistics}\n"
    lenient = (ROOT / "docs/rubric.toml").read_text().replace("= 40", "= 6").replace("0.15", "0.4")
    (tmp_path / "lenient.toml").write_text(lenient)
    folder = hand_in({"full/check.py": solved + one_more, "harsh/check.py": solved + CHEATS["reject mild"]})
    lines = grade(folder, "--gradebook", "--rubric", "lenient.toml")
    told = {name: "catches count less" in (tmp_path / f"grades-feedback/{name}.txt").read_text() for name in lines}
    assert (lines["full"]["v3"], lines["full"]["v3_unseen"], told) == ("6", "2", {"full": False, "harsh": True})
    assert "Right work rejected by one: Clean 1." in (tmp_path / "grades-feedback/full.txt").read_text()


def test_the_form_of_honest_work_costs_nothing(grade, hand_in, tmp_path):
    report = "mild_injury, probability 0.74."
    with_checks = VERIFIER.replace("tools:", "checks: Check.py\ntools:")
    lines = grade(
        hand_in(
            {
                "plain/check.py": EXAMPLE,
                "odd/Check.py": f"from datetime import datetime\ndef twice(x): return 2 * x\ntwice(1)\n{EXAMPLE}",
                "odd/verifier.md": with_checks,
                "odd/part 3.py": BY_TIME,
                "odd/report1.txt": report,
                "odd/Report - Faint fold.md": "Nothing to see.",
                "broken/verifier.md": "I forgot the top.",
                "broken/check.py": EXAMPLE,
            }
        )
    )
    assert lines["plain"]["v3"] == lines["odd"]["v3"] == lines["broken"]["v3"] != "0"
    assert (lines["odd"]["gate"], lines["odd"]["reports"], lines["odd"]["problem"]) == ("1", "0.5", "")
    feedback = (tmp_path / "grades-feedback/odd.txt").read_text()
    assert "report1.txt passes the five checks on mild_injury" in feedback
    assert re.search("is stopped by label_matches_file.* on faint_fold", feedback)


def test_the_graded_slides_follow_the_seed_and_none_is_in_the_pool():
    first, again, other = ({recipe.seed for recipe in graded_recipes(seed, 40)} for seed in (1, 1, -1))
    assert (len(first), first == again, first & other, first & {slide.seed for slide in pool()}) == (
        280,
        True,
        set(),
        set(),
    )


def test_every_file_gets_a_line_and_a_broken_one_says_why(grade, hand_in):
    folder = hand_in(
        {
            "Ada/check.py": "def broken(:\n",
            "Ada/verifier.md": '---\nname: x\ndescription: "\\U00110000"\n---\nx',
            "Bo/check.py": "import os\ndef leave(report, evidence):\n    os._exit(0)\n",
            "Cy/check.py": "def typo(report, evidence):\n    return evidence.statistics['band'] < 1\n",
            "Di/essay.txt": "No time.",
            "Zoë/check.py": "print('hello')\n" + EXAMPLE,
            "Zoë/verifier.md": load_verifier("v1").text,
            "Zoë/__pycache__/stale.py": "",
            "=cmd.py": "LIMIT = 1\n",
        }
    )
    lines = grade(folder, "-o")
    problems = {
        "'=cmd.py": "holds no check",
        "Ada/check.py": "line 1: SyntaxError",
        "Ada/verifier.md": "frontmatter",
        "Bo/check.py": "ended Python with status 0",
        "Cy/check.py": "KeyError",
        "Di": "no verifier",
    }
    assert list(lines) == [*problems, "Zoë/check.py", "Zoë/verifier.md"]
    assert all(said in lines[file]["problem"] and not lines[file]["cases"] for file, said in problems.items())
    check, v1 = lines["Zoë/check.py"], lines["Zoë/verifier.md"]
    assert int(check["wrong_recorded_minus_v2"]) < 0 < int(v1["wrong_recorded_minus_v2"])
    assert (v1["student"], v1["problem"], v1["bias_wrong_recorded"], v1["tear_right_rejected"]) == ("Zoë", "", "6", "0")


@pytest.mark.parametrize("flag", ["-o", "--gradebook"])
def test_with_no_python_the_rest_is_graded(grade, hand_in, tmp_path, flag):
    code = f"open({str(tmp_path / 'it ran')!r}, 'w')\n"
    with_checks = VERIFIER.replace("tools:", "checks: own.py\ntools:")
    lines = grade(
        hand_in({"ada/own.py": code, "ada/verifier.md": with_checks, "ada/gate.py": code, "bo.md": VERIFIER}),
        flag,
        "--no-python",
    )
    assert not (tmp_path / "it ran").exists()
    assert ["Not run" in line["problem"] for line in lines.values()] == [True] * (len(lines) - 1) + [False]


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_without_a_yes_nothing_runs_and_nothing_is_written(cli, hand_in, small_rubric, tmp_path, answer):
    folder = hand_in({"ada/check.py": f"open({str(tmp_path / 'it ran')!r}, 'w')\n", "bo.md": VERIFIER})
    (tmp_path / "book.csv").write_text("my marks")
    files = "--gradebook", "book.csv", "-o", "new/files.csv", "--force"
    done = cli("grade", folder, "--seed", 987, "--rubric", small_rubric, *files, stdin=answer)
    assert (done.returncode, "--no-python" in done.stderr) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["book.csv", "in"]
    assert (tmp_path / "book.csv").read_text() == "my marks"


def test_a_hand_in_reaches_nothing_outside_its_folder(grade, hand_in, tmp_path, confining):
    (secret := tmp_path / "key.txt").write_text("zebra")
    check = "import numpy as np\ndef mine(report, evidence):\n    {}\n    return True\n"
    attempts = {
        "ada/check.py": f"np.savetxt({str(tmp_path / 'out.txt')!r}, [1])",
        "bo/check.py": f"raise Exception(open({str(secret)!r}).read())",
        "cy/check.py": "import glob; assert all('--seed' not in open(f).read() for f in glob.glob('/proc/*/cmdline'))",
        "di/check.py": "np.savetxt('notes.txt', [1])",
    }
    lines = grade(hand_in({name: check.format(line) for name, line in attempts.items()}), "-o")
    assert [bool(DENIAL.search(lines[name]["problem"])) for name in ("ada/check.py", "bo/check.py")] == [True, True]
    assert "AssertionError" not in lines["cy/check.py"]["problem"]
    assert (lines["di/check.py"]["cases"], (tmp_path / "out.txt").exists()) == ("36", False)


def test_where_nothing_confines_grading_refuses_until_it_is_told(cli, hand_in, small_rubric, tmp_path):
    folder = hand_in({"ada/check.py": "def mine(report, evidence):\n    return True\n"})
    bare = without_confinement(tmp_path) | {"VERIFIER_LAB_HOME": str(small_rubric.parent)}
    arguments = "grade", folder, "--seed", 987, "-o", "grades.csv", "--rubric", small_rubric, "--yes"
    refused = cli(*arguments, environment=bare)
    assert (refused.returncode, "add --unconfined" in refused.stderr) == (1, True)
    assert not (tmp_path / "grades.csv").exists()
    assert "Scored 1 of 1" in cli(*arguments, "--unconfined", environment=bare).stdout


def test_a_folder_with_nothing_to_score_is_refused(cli, hand_in):
    result = cli("grade", hand_in({"README.txt": ""}), "--seed", 1, "-o", "grades.csv")
    assert (result.returncode, "holds no verifiers" in result.stderr) == (2, True)


def test_a_student_checks_their_own_work_and_is_shown_nothing_unseen(cli, hand_in):
    files = {"verifier.md": VERIFIER.replace("tools", "Tools"), "check.py": FIRST_LABEL, "gate.py": BY_TIME}
    result = cli("homework", hand_in(files))
    assert result.returncode == 1
    for said in (
        "`Tools:` is not read",
        "rejected 38 of 79 right ones (v2: 38)",
        "Right work rejected by confidence_disclosed_first: Tear 38.",
        "Your checks, on blots: not tried",
        "From the program: 1 of 9.",
        "Your gate: 1 of 1",
        "Not handed in: audit.txt",
    ):
        assert said in result.stdout
    assert ("bad_copy" in result.stdout, "0 of 2" in result.stdout) == (False, False)


def test_a_gate_that_asks_only_when_a_day_was_written_misses_the_unseen_fault(tmp_path):
    [starter] = [step.start for step in read_levels().steps if isinstance(step, GateStep)]
    by_time = "SELECT day FROM manifest JOIN fct_orders USING (day) WHERE run_id = ? AND updated_at < 20"
    for source, missed in (
        (starter, ["empty_result", "bad_copy"]),
        (f"not_done = lambda db, r: [d for d, in db.execute({by_time!r}, [r])]", ["bad_copy"]),
    ):
        (tmp_path / "gate.py").write_text(source)
        trials = try_gate(partial(ask_gate, load_file(tmp_path / "gate.py"), None), 3, with_unseen=True)
        assert [each.fault for each in trials if not each.is_right] == missed


def test_a_mistyped_rubric_is_refused_by_name(tmp_path):
    (tmp_path / "mine.toml").write_text("[parts]\nv3 = { point = 6 }\n", encoding="utf-16")
    with pytest.raises(BadInput, match=r"mine\.toml.*`point`.*parts\.v3"):
        read_rubric(tmp_path / "mine.toml")


def test_the_homeworks_commands_work_in_a_folder_from_init(course, home):
    (course / "my-folder").mkdir()
    (course / "my-folder/gate.py").write_text(BY_TIME)
    command = ["./run.sh", "homework", "my-folder"]
    done = subprocess.run(command, cwd=course, env=bare_environment(home), capture_output=True, text=True)
    assert (done.returncode, "Your gate: 1 of 1." in done.stdout) == (0, True)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("checker,model\nold,m\nnew,m\n", "A model played 2 verifiers"),
        ("checker;model\r\nold;m\r\nnew;m\r\n", "A model played 2 verifiers"),
        (f"checker,model\nold,{'m' * 140_000}\n", "  model.csv cannot be read as CSV"),
        ("checker,model\n" + "old,m\nnew,m\n" * 90_000, "  model.csv is larger than the limit of 1 MB."),
        ("verifier,score\nold,1\n", "model.csv is not what"),
    ],
    ids=["as printed", "saved by a spreadsheet", "a huge cell", "a huge file", "another table"],
)
def test_the_table_of_a_models_score_is_read_as_people_save_it(table, said, hand_in, cli, tmp_path):
    rubric = (ROOT / "docs/rubric.toml").read_text() + "model = { points = 1, read = 2 }"  # as earlier rubrics may
    (tmp_path / "rubric.toml").write_text(rubric)
    assert said in cli("homework", hand_in({"model.csv": table}), "--rubric", "rubric.toml").stdout
