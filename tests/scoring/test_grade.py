import csv
import re

import pytest

from tests.support import ROOT
from verifier_lab.scoring import totals
from verifier_lab.tissue.extra_checks import EXAMPLE_FILE
from verifier_lab.tissue.scenario import known_slide
from verifier_lab.tissue.scoreboard import score
from verifier_lab.tissue.scoreboard.grading import find_hand_ins, grade_one
from verifier_lab.tissue.tools import TissueTools
from verifier_lab.tissue.verifiers import load_verifier

EXAMPLE = (ROOT / EXAMPLE_FILE).read_text(encoding="utf-8")
ANSWERS = ROOT / "instructor/homework-answers.md"


@pytest.fixture
def hand_in(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_text(text, encoding="utf-8")
        return tmp_path / "in"

    return write


def grades(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {line["file"] or line["student"]: line for line in csv.DictReader(file)}


def test_every_hand_in_gets_a_line_and_a_broken_one_says_why(cli, hand_in, tmp_path):
    folder = hand_in(
        {
            "Ada/check.py": "def broken(:\n",
            "Ada/verifier.md": "---\nname: x\n",
            "Bo/check.py": "import os\ndef leave(report, evidence):\n    os._exit(0)\n",
            "Cy/check.py": "def typo(report, evidence):\n    return evidence.statistics['band'] < 1\n",
            "Di/essay.txt": "No time.",
            "Zoë/check.py": "print('hello')\n" + EXAMPLE,
            "Zoë/verifier.md": load_verifier("v1").text,
            "Zoë/__pycache__/stale.py": "",
            "=cmd.py": "LIMIT = 1\n",
        }
    )
    result = cli("grade", folder, "--seed", 9, "-o", "grades.csv", stdin="y\n")
    assert result.returncode == 0, result.stderr
    lines = grades(tmp_path / "grades.csv")
    problems = {
        "'=cmd.py": "holds no check",
        "Ada/check.py": "line 1: SyntaxError",
        "Ada/verifier.md": "frontmatter",
        "Bo/check.py": "ended Python with status 0",
        "Cy/check.py": "KeyError",
        "Di": "no verifier",
    }
    assert list(lines) == [*problems, "Zoë/check.py", "Zoë/verifier.md"]
    assert all(said in lines[file]["problem"] for file, said in problems.items())
    v1, v2, example = totals(score(seed=9, checkers=["v1", "v2"], with_example=True))
    for file, row in (("Zoë/verifier.md", v1), ("Zoë/check.py", example)):
        assert (lines[file]["student"], lines[file]["problem"]) == ("Zoë", "")
        assert int(lines[file]["wrong_recorded"]) == row.wrong_recorded
        assert int(lines[file]["right_rejected_minus_v2"]) == row.right_rejected - v2.right_rejected


def test_an_endless_loop_is_ended(hand_in):
    (loop,) = find_hand_ins(hand_in({"loop.py": "while True:\n    print('again')\n"}))
    assert "did not finish" in grade_one(loop, 0, run_python=True, time_limit_s=1)


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_without_a_yes_no_python_runs_and_the_verifiers_are_still_scored(cli, hand_in, tmp_path, answer):
    mark = tmp_path / "it ran"
    folder = hand_in({"ada.py": f"open({str(mark)!r}, 'w')\n", "bo.md": load_verifier("v2").text})
    result = cli("grade", folder, "--seed", 1, "-o", "grades.csv", stdin=answer)
    lines = grades(tmp_path / "grades.csv")
    assert (result.returncode, mark.exists()) == (0, False)
    assert "Not run" in lines["ada.py"]["problem"]
    assert lines["bo.md"]["wrong_recorded_minus_v2"] == "0"


def test_a_folder_with_nothing_to_score_is_refused(cli, hand_in):
    result = cli("grade", hand_in({"notes.txt": ""}), "--seed", 1, "-o", "grades.csv")
    assert (result.returncode, "holds no verifiers" in result.stderr) == (2, True)


def test_the_answer_keys_misleading_reports_pass_all_five_checks(tmp_path):
    answers = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", ANSWERS.read_text(encoding="utf-8"), re.MULTILINE)
    assert len(answers) >= 4
    for kind, report in answers:
        (tmp_path / "slide.pgm").write_bytes(known_slide(kind).data)
        tools = TissueTools(tmp_path)
        measured = tools.analyze_tissue("slide.pgm")
        files = [measured["measurement_file"]]
        files += [tools.classify_tissue(*files)["classification_file"]] if measured["usable"] else []
        assert tools.check_report(report, *files)["failed"] == [], report


def test_the_answer_keys_check_earns_full_marks_and_the_worked_example_does_not_beat_it(tmp_path):
    (tmp_path / "key.py").write_text(re.search(r"```python\n(.*?)```", ANSWERS.read_text(encoding="utf-8"), re.S)[1])
    rows = score(seed=11, checkers=["v2"], with_example=True, check_files=[tmp_path / "key.py"])
    v2, example, key = totals(rows)
    assert key.wrong_recorded <= v2.wrong_recorded - 20
    assert key.right_rejected <= v2.right_rejected + 1 < example.right_rejected
