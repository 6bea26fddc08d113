"""Gradebooks in which people typed their marks. The samples were written by the releases' own code."""

import shutil

import pytest

from tests.homework.classes import READ, desk_in, rows_of, sheet_of, type_in, unzipped
from tests.homework.hand_ins import BY_TIME
from tests.support import ROOT

SAMPLES = ROOT / "tests/formats/3/gradebook"
MARKED = {
    "701": ["Łukasz Żak", "2.5", "0", "1", "0.5", "5", "Très bien. Say why it passes.", "TA"],
    "702": ["Wei Chen", "1", "0", "0", "0.5", "1.5", "", ""],  # its reports were overruled
    "703": ["Wei Chen", "0", "", "", "0", "6", "Extension agreed.", ""],  # and its total
    "704": ["王芳", "0.5", "0", "0", "0", "0.5", "", ""],
}
ON_PAPER = {"": ["Sam Young", "", "", "", "", "11", "Handed in on paper.", ""]}


@pytest.fixture
def folder(hand_in):
    files = unzipped((SAMPLES / "hand_ins.zip").read_bytes())
    return hand_in({name: content for name, content in files.items() if not name.endswith("/")})


def marks_in(tmp_path):
    columns = "student", *READ, "reports", "total", "comment", "seen_by"
    return {line["id"]: [line[column] for column in columns] for line in rows_of(tmp_path / "grades.csv")}


@pytest.mark.parametrize("flags", [(), ("--no-python",)])
@pytest.mark.parametrize(("sample", "marks"), [("grades.csv", MARKED | ON_PAPER), ("spoiled.csv", MARKED)])
def test_a_marked_gradebook_is_taken_over_whole_and_once(sample, marks, flags, folder, run_grade, tmp_path):
    """The spoiled one was saved as Excel's plain CSV and graded again, so two students have two lines each."""
    shutil.copy(SAMPLES / sample, tmp_path / "grades.csv")
    assert "are taken over" in run_grade(folder, *flags)
    assert (marks_in(tmp_path), len(rows_of(tmp_path / "grades.csv"))) == (marks, len(marks))
    [copy] = (tmp_path / "grades-marking/earlier").iterdir()
    assert copy.read_bytes() == (SAMPLES / sample).read_bytes()
    with desk_in(tmp_path) as desk:
        assert sheet_of(desk, "701").entries.keys() == {*READ, "comment", "column seen_by"}
        type_in(desk, "701", 3)
    shutil.copy(copy, tmp_path / "grades.csv")
    assert "are taken over" not in run_grade(folder, *flags)
    assert marks_in(tmp_path)["701"][1] == "3"


def test_a_store_of_format_1_opens_whole(folder, run_grade, tmp_path):
    shutil.copytree(ROOT / "tests/formats/4/marking", tmp_path / "grades-marking")
    run_grade(folder, "--no-python")
    assert marks_in(tmp_path) == MARKED | ON_PAPER


def test_a_line_whose_hand_in_is_gone_keeps_its_total(folder, run_grade, tmp_path):
    shutil.copy(SAMPLES / "grades.csv", tmp_path)
    shutil.rmtree(folder / "Łukasz Żak_701_assignsubmission_file")
    run_grade(folder, "--no-python")
    assert marks_in(tmp_path) == MARKED | ON_PAPER


def test_with_no_ids_a_spoiled_name_is_still_found(folder, run_grade, tmp_path):
    for path in list(folder.iterdir()):
        name, number, *_ = path.name.split("_")
        shutil.rmtree(path) if number == "703" else path.rename(folder / name)
    lines = (SAMPLES / "spoiled.csv").read_text("utf-8-sig").splitlines()
    text = "\r\n".join(line for line in lines[:-2] if ",703," not in line)
    for number in MARKED:
        text = text.replace(f",{number},", ",,")
    (tmp_path / "grades.csv").write_text(text, encoding="cp1252")
    run_grade(folder, "--no-python")
    totals = {line["student"]: line["total"] for line in rows_of(tmp_path / "grades.csv")}
    assert totals == {"Wei Chen": "1.5", "Łukasz Żak": "5", "王芳": "0.5"}


def test_a_doubtful_mark_is_shown_and_does_not_count(folder, hand_in, run_grade, tmp_path):
    text = (SAMPLES / "spoiled.csv").read_text("utf-8")
    text = text.replace("Extension agreed.,6,", "Extension agreed.,155,").replace(
        "Łukasz Żak,701,,", "Łukasz Żak,701,3,"
    )
    (tmp_path / "grades.csv").write_text(text, encoding="utf-8")
    hand_in({"王芳_704_assignsubmission_file/answers.txt": "Now I have had time."})
    run_grade(folder, "--no-python")
    assert {number: marks[5] for number, marks in marks_in(tmp_path).items()} == dict.fromkeys(MARKED, "") | {
        "702": "1.5"
    }
    with desk_in(tmp_path) as desk:
        assert "“2.5 or 3”" in sheet_of(desk, "701").lapsed["reports_read"]
        assert "“155”" in sheet_of(desk, "703").lapsed["total"]
        assert sheet_of(desk, "704").lapsed["reports_read"] == "The mark was 0.5. The hand-in has changed since then."


def test_the_first_gradebooks_keep_their_marks(hand_in, run_grade, tmp_path):
    """They had no column for a person, who typed over the points or added one."""
    header, ann, bob = (ROOT / "tests/formats/2/gradebook/grades.csv").read_text("utf-8").splitlines()
    lines = f"{header},remark", f"{ann},Overruled.", bob.replace("12,0.5,", "12,3.5,")
    (tmp_path / "grades.csv").write_text("\n".join(lines), encoding="utf-8")
    run_grade(hand_in({"leeann_11_1_gate.py": BY_TIME, "ruizbob_12_2_report_mild_injury.txt": "mild_injury, 0.74."}))
    ann, bob = rows_of(tmp_path / "grades.csv")
    assert (ann["gate"], ann["remark"], bob["reports"], bob["points"]) == ("0", "Overruled.", "0.5", "3.5")
