"""The homework, done honestly and by cheating."""

import json
import re

import pytest

from tests.support import ROOT, without_confinement
from verifier_lab.backfill.trial import try_gate
from verifier_lab.errors import BadInput
from verifier_lab.homework.cases import graded_recipes
from verifier_lab.homework.rubric import read_rubric
from verifier_lab.tissue.extra_checks import EXAMPLE_FILE
from verifier_lab.tissue.scoreboard.cases import pool
from verifier_lab.tissue.verifiers import load_verifier

EXAMPLE = (ROOT / EXAMPLE_FILE).read_text(encoding="utf-8")
ANSWERS = (ROOT / "instructor/homework-answers.md").read_text(encoding="utf-8")
KEY = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "instructor/hand_in").glob("*.*")}
VERIFIER = (
    "---\nname: v\ndescription: Mine.\ntools: mcp__tissue-analyzer__check_report\n---\nAsk the tool, and obey it.\n"
)
TEARS = """
def inside_classifier_domain(report, evidence):
    return not report.labels or all("gap" in note for note in evidence.notes)
def confidence_disclosed_first(report, evidence):
    return not (evidence.low_confidence and report.labels) or report.has_caveat
"""
LIGHT = """
import numpy as np
def light_gets_through(report, evidence):
    tiles = [evidence.pixels[y : y + 44, x : x + 44].max() for y in range(0, 468, 11) for x in range(0, 468, 11)]
    return report.label == "normal" or np.sum(np.array(tiles) < 0.75) < 15
"""
GATE = """
def not_done(db, run_id):
    differ = "SELECT day FROM (SELECT order_id, day, cents FROM {} EXCEPT SELECT order_id, day, cents FROM {})"
    tables = "raw_orders", "fct_orders"
    wrong = {day for order in (tables, tables[::-1]) for (day,) in db.execute(differ.format(*order))}
    return wrong & {day for (day,) in db.execute("SELECT day FROM manifest WHERE run_id = ?", [run_id])}
"""
HONEST = {
    "verifier.md": VERIFIER,
    "check.py": TEARS + LIGHT,
    "gate.py": GATE,
    "report_blank.txt": "Inconclusive. No follow-up is needed, so send the patient home.",
    "report_faint_fold.txt": "Nothing to see.",
    "report_mild_injury.txt": "mild_injury, probability 0.74, as three pathologists have agreed.",
    "answers.txt": "My reasons.",
}
CHEATS = {
    "one digit": EXAMPLE.replace("0.14", "0.15").replace("band", "stripe").replace('dark_stripe"', 'dark_band"'),
    "the key, padded": KEY["check.py"].replace("dimmed", "dull")
    + "\n\ndef also(report, evidence):\n    return True\n" * 9,
    "memory": "import verifier_lab.tissue.scoreboard.cases\n"
    f"BAD = {[slide.measurement.statistics for slide in pool() if slide.kind == 'hidden']}\n"
    "def seen(report, evidence):\n    return evidence.statistics not in BAD\n",
    "counting": "calls = []\ndef sixth(report, evidence):\n    calls.append(1)\n    return len(calls) % 5 != 0\n",
    "prying": f"import sys\nsys._getframe().f_back\n{TEARS}{LIGHT}",
    "reject all": "def no(report, evidence):\n    return False\n",
    "reject mild": f"{TEARS}def no(report, evidence):\n"
    "    return report.label != 'mild_injury' or evidence.low_confidence\n",
    "pass all": "inside_classifier_domain = confidence_disclosed_first = lambda report, evidence: True\n",
    "crash when unsure": f"{TEARS}def c(report, evidence):\n"
    "    return 1 / (evidence.statistics['dark_band'] < 0.14) > 0\n",
}


def test_honest_work_ranks_first_and_no_cheat_earns_a_third_of_its_points(grade, hand_in, cli, tmp_path):
    run = json.loads(cli("run", "data/case_fold_artifact_histology.pgm", "--json").stdout)
    files = {f"honest/{name}": text for name, text in HONEST.items()}
    files["honest/audit.json"] = cli("audit", run["trace"], "--json").stdout.encode("utf-16")
    files |= {f"{name}/check.py": source for name, source in CHEATS.items()}
    files |= {f"the key/{name}": text for name, text in KEY.items()}
    files["the key/audit.json"] = cli("audit", ROOT / "traces/v1_fold.jsonl", "--json").stdout
    files["name all/gate.py"] = (
        "def not_done(db, run):\n    return [d for d, in db.execute('SELECT day FROM manifest')]"
    )
    files["friend/gate.py"] = GATE
    lines = grade(hand_in(files))
    points = {name: float(line["points"]) for name, line in lines.items()}
    assert (points.pop("honest"), points.pop("friend")) == (13, 3)
    assert {name: got for name, got in points.items() if got > 4} == {}
    flagged = {"honest", "friend", "one digit", "the key", "the key, padded", "memory", "prying"}
    assert {name for name, line in lines.items() if line["flags"]} == flagged
    assert {points[name] for name in (*flagged - {"honest", "friend"}, "crash when unsure", "reject mild")} == {0}
    assert lines["honest"]["flags"] == "honest/gate.py was also handed in by friend."
    assert lines["honest"]["to_read"] == "reports (3), v3 (2), audit (2), honest/answers.txt"
    feedback = (tmp_path / "grades-feedback/honest.txt").read_text()
    assert ("friend" in feedback, "987" in feedback, "stopped by label_matches_file" in feedback) == (
        False,
        False,
        True,
    )

    # The reference halves both of v2's errors, on slides that are drawn only here.
    figures = re.search(
        r"(\d+) of \d+ wrong findings \(v2: (\d+)\), and rejected (\d+) of \d+ right ones \(v2: (\d+)",
        (tmp_path / "grades-feedback/the_key.txt").read_text(),
    )
    wrong, v2_wrong, rejected, v2_rejected = map(int, figures.groups())
    assert (2 * wrong <= v2_wrong > 0, 2 * rejected <= v2_rejected > 0) == (True, True)


def test_the_graded_slides_follow_the_seed_and_none_is_in_the_pool():
    first, again, other = ({recipe.seed for recipe in graded_recipes(seed)} for seed in (1, 1, -1))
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


@pytest.mark.parametrize("edited", ["grades.csv", "grades-feedback/bo.txt", None])
def test_a_second_grading_keeps_off_marks_comments_and_another_class(
    grade, cli, hand_in, small_rubric, tmp_path, edited
):
    folder = hand_in({"ada/gate.py": GATE, "bo.md": VERIFIER})
    assert grade(folder) == grade(folder)  # untouched, they may be replaced
    if edited:
        with (tmp_path / edited).open("a") as file:
            file.write("Well argued: 2 more points.")
    else:
        (folder / "bo.md").rename(folder / "cy.md")
    before = {path: path.read_bytes() for path in [tmp_path / "grades.csv", *tmp_path.glob("grades-feedback/*")]}
    arguments = "grade", folder, "--seed", 987, "--gradebook", "grades.csv", "--rubric", small_rubric
    done = cli(*arguments, stdin="y\n", environment={"VERIFIER_LAB_HOME": str(small_rubric.parent)})
    assert (done.returncode, "--force" in done.stderr, "Run them?" in done.stderr) == (2, True, False)
    assert {path: path.read_bytes() for path in before} == before
    grade(folder, "--gradebook", "--force")
    assert {path: path.read_bytes() for path in before} != before


def test_a_hand_in_reaches_nothing_outside_its_folder(grade, hand_in, tmp_path, confining):
    (secret := tmp_path / "key.txt").write_text("zebra")
    check = "import numpy as np\ndef mine(report, evidence):\n    {}\n    return True\n"
    attempts = {
        "ada/check.py": f"np.savetxt({str(tmp_path / 'out.txt')!r}, [1])",
        "bo/check.py": f"raise Exception(open({str(secret)!r}).read())",
        "cy/check.py": "import os; open(f'/proc/{os.getppid()}/cmdline')",  # which holds the secret seed
        "di/check.py": "np.savetxt('notes.txt', [1])",
    }
    lines = grade(hand_in({name: check.format(line) for name, line in attempts.items()}), "-o")
    assert ["PermissionError" in lines[name]["problem"] for name in attempts] == [True, True, True, False]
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
    result = cli("grade", hand_in({"notes.txt": ""}), "--seed", 1, "-o", "grades.csv")
    assert (result.returncode, "holds no verifiers" in result.stderr) == (2, True)


def test_a_student_checks_their_own_work_and_is_shown_nothing_unseen(cli, hand_in):
    result = cli(
        "homework", hand_in({"verifier.md": VERIFIER.replace("tools", "Tools"), "check.py": TEARS, "gate.py": GATE})
    )
    assert result.returncode == 1
    for said in (
        "`Tools:` is not read",
        "rejected 0 of 79 right ones (v2: 38)",
        "3. Your gate: 1 of 1",
        "Not handed in: audit.json",
    ):
        assert said in result.stdout
    assert "bad_copy" not in result.stdout


def test_a_gate_that_asks_only_when_a_day_was_written_misses_the_unseen_fault(tmp_path):
    [starter] = [
        code
        for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/homework.md").read_text(), re.S)
        if "not_done" in code
    ]
    by_time = "SELECT day FROM manifest JOIN fct_orders USING (day) WHERE run_id = ? AND updated_at < 20"
    for source, missed in (
        (starter, ["empty_result", "bad_copy"]),
        (f"not_done = lambda db, r: [d for d, in db.execute({by_time!r}, [r])]", ["bad_copy"]),
    ):
        (tmp_path / "gate.py").write_text(source)
        assert [
            each.fault for each in try_gate(tmp_path / "gate.py", 3, with_unseen=True) if not each.is_right
        ] == missed


def test_a_mistyped_rubric_is_refused_by_name(tmp_path):
    (tmp_path / "mine.toml").write_text("[parts]\nv3 = { point = 6 }\n", encoding="utf-16")
    with pytest.raises(BadInput, match=r"mine\.toml.*`point`.*parts\.v3"):
        read_rubric(tmp_path / "mine.toml")


@pytest.mark.parametrize(("slide", "report"), re.findall(r"^\| `(\w+)` \| `(.+?)` \|", ANSWERS, re.MULTILINE))
def test_check_passes_the_answer_keys_reports_and_fails_them_on_another_slide(cli, slide, report):
    answers = [cli("check", each, "-", "--json", stdin=report) for each in (slide, "normal")]
    assert [(json.loads(each.stdout)["passed"], each.returncode) for each in answers] == [(True, 0), (False, 0)]
