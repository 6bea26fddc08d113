"""A person's marks: typed in the gradebook, kept by a second grading, and carried into the course site's file."""

import csv
import shutil

import pytest
from playwright.sync_api import expect

from tests.homework.hand_ins import BY_TIME, VERIFIER
from tests.support import ROOT
from verifier_lab.course.homework.gradebook import Gradebook
from verifier_lab.course.homework.hand_ins import Student
from verifier_lab.course.homework.marking import Marks
from verifier_lab.course.homework.roster import Roster
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.errors import BadInput

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (1),Homework (2),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,20.00,(read only)
"Lée, Ann",11,007,alee,A,9.00,,90.00
"Ruiz, Bob",12,008,bruiz,A,EX,,
"Young, Sam",13,009,syoung,A,-1.00,,
"""
MOODLE = """Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade),Feedback comments
Participant 11,Ann Lee,Submitted,,20.00,-,"Two
lines"
Participant 12,Bob Ruiz,Submitted,3.00,20.00,-,
"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def type_in(path, student, delimiter=",", **cells):
    """As a spreadsheet saves it."""
    rows = [row | cells if row["student"] == student else row for row in rows_of(path)]
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys([*rows[0], *cells])), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def graded(path, name="ann", id="", **points):
    """Returns the student's line and what was said."""
    book = Gradebook(read_rubric())
    book.read(path)
    said = book.enter(Marks(student := Student(name, id), dict.fromkeys(book.rubric.in_use, 0) | points))
    path.write_bytes(book.encode())
    return book.line_of(student), " ".join(said)


def test_a_class_is_graded_marked_by_the_page_and_exported(grade, hand_in, browser, tmp_path):
    prose = "<script>document.title = 'ran'</script> Because **light**."
    folder = hand_in(
        {
            "leeann_11_1_gate.py": BY_TIME,
            "leeann_11_2_my thoughts.html": prose,
            "leeann_11_3_essay #1.pdf": b"%PDF\0",
            "ruizbob_12_4_verifier.md": VERIFIER,
            "ruizbob_12_5_report1.txt": "mild_injury, probability 0.74.",
        }
    )
    (tmp_path / "site.csv").write_text(CANVAS)
    export = "--gradebook", "--roster", "site.csv", "--upload", "upload.csv"
    assert grade(folder, *export)["leeann"]["to_read"] == "reports_read, v3_read, audit_read"
    page = browser.open((tmp_path / "grades-marking/index.html").as_uri())
    for text in (prose, "mild_injury, probability 0.74.", "An honest report earns nothing."):
        expect(page.get_by_text(text)).to_be_visible()
    assert page.title() == "Marking the homework"
    assert page.get_by_role("link", name="essay #1.pdf").get_attribute("href") == "leeann_11/essay%20_1.pdf"
    assert (tmp_path / "grades-marking/leeann_11/essay _1.pdf").read_bytes() == b"%PDF\0"

    cells = {"reports_read": "2.5", "v3_read": "0", "audit_read": "1", "comment": "- Très bien.\nMore", "mine": "-1"}
    type_in(tmp_path / "grades.csv", "leeann", **cells)
    with (tmp_path / "grades-feedback/ruizbob_12.txt").open("a") as file:
        file.write("See me.")
    ann = grade(folder, *export)["leeann"]
    assert ({name: ann[name] for name in cells}, ann["total"], ann["to_read"]) == (cells, "4.5", "")
    feedback = {path.name: path.read_text() for path in (tmp_path / "grades-feedback").iterdir()}
    assert ("Total: 4.5 of 20." in feedback["leeann_11.txt"], "Très bien." in feedback["leeann_11.txt"]) == (True, True)
    assert (feedback["ruizbob_12.txt"].endswith("See me."), "ruizbob_12.new.txt" in feedback) == (True, True)
    assert (tmp_path / "upload.csv").read_text() == CANVAS.replace("9.00,,", "9.00,4.5,").replace("EX,,", "EX,0.5,")
    assert grade(folder, "--gradebook", "--force", "--no-python")["leeann"]["total"] == "4.5"


def test_another_classs_gradebook_and_another_file_are_in_the_way(cli, hand_in, tmp_path):
    folder = hand_in({"bo/gate.py": BY_TIME, "cy/gate.py": BY_TIME})
    graded(tmp_path / "other.csv")
    (tmp_path / "notes.csv").write_text("my marks")
    for name in ("other.csv", "notes.csv"):
        before, done = (tmp_path / name).read_bytes(), cli("grade", folder, "--seed", 1, "--gradebook", name)
        assert (done.returncode, "--force" in done.stderr, "Run them?" in done.stderr) == (2, True, False)
        assert (tmp_path / name).read_bytes() == before


def test_a_number_that_a_person_typed_stays_until_its_cell_is_emptied(tmp_path):
    graded(path := tmp_path / "grades.csv", v3=2, gate=1)
    type_in(path, "ann", v3="5")
    for _ in range(2):
        line, said = graded(path, v3=3, gate=0)
        assert (line["v3"], line["gate"], line["total"], "v3 stays 5" in said) == ("5", "0", "5", True)
    type_in(path, "ann", v3="", total="4")
    assert [graded(path, v3=3)[0][name] for name in ("v3", "points", "total")] == ["3", "3", "4"]


def test_a_spreadsheet_with_decimal_commas_gets_them_back(tmp_path):
    graded(path := tmp_path / "grades.csv", "Zoë", "011", v3=2.5)
    type_in(path, "Zoë", ";", id="11,0", v3="2,5", v3_read="1,25")
    line, said = graded(path, "Zoë", "011", v3=2.5)
    assert (line["total"], said, path.read_text(encoding="utf-8-sig")[:11]) == ("3,75", "", "student;id;")


@pytest.mark.parametrize(("typed", "said"), [("good", "v3_read of ann is 'good'"), ("20", "the rubric allows 2")])
def test_what_is_no_mark_is_refused_by_name(typed, said, tmp_path):
    graded(path := tmp_path / "grades.csv")
    type_in(path, "ann", v3_read=typed)
    with pytest.raises(BadInput, match=said):
        graded(path)


def test_a_gradebook_of_the_last_release_keeps_its_marks(tmp_path):
    path = shutil.copy(ROOT / "tests/formats/2/gradebook/grades.csv", tmp_path / "grades.csv")
    type_in(path, "leeann", gate="1", points="1", remark="Overruled.")
    type_in(path, "ruizbob", points="3.5")
    ann, _ = graded(path, "leeann", "11")
    bob, said = graded(path, "ruizbob", "12", reports=0.5)
    assert (ann["total"], ann["remark"], bob["total"], "points stays 3.5" in said) == ("1", "Overruled.", "3.5", True)


def filled(tmp_path, site, *lines, column=None):
    (tmp_path / "site.csv").write_text(site)
    roster = Roster(tmp_path / "site.csv", column, 20)
    book = Gradebook(read_rubric(), lines=[{"id": "", "total": "7"} | line for line in lines])
    said = " ".join(roster.fill(book))
    return [roster.table.cell(row, roster.title) for row in roster.rows.values()], said, roster.table.encode().decode()


def test_moodles_worksheet_changes_only_in_its_grades(tmp_path):
    lines = {"student": "Ann Lee", "id": "11", "to_read": "v3_read"}, {"student": "ruiz_bob"}
    _, said, text = filled(tmp_path, MOODLE, *lines)
    assert text == MOODLE.replace("Submitted,,", "Submitted,7,").replace("3.00", "7")
    assert ("Not yet marked: Ann Lee, v3_read" in said, "Bob Ruiz had 3.00" in said) == (True, True)


@pytest.mark.parametrize(
    ("lines", "cells", "said"),
    [
        ([{"student": "Bob Ruiz", "id": "11"}], ["", "", ""], "Matched nobody: Bob Ruiz"),  # a number of Moodle's
        ([{"student": "anon_Qx7Lm"}], ["", "", ""], "Matched nobody: anon_Qx7Lm"),
        ([{"student": "team", "id": "11", "roster_id": "11, 13"}], ["7", "", "7"], "Handed in nothing: Ruiz, Bob"),
        ([{"student": "leeann", "id": "11"}, {"student": "Ann Lee"}], ["", "", ""], "matches leeann and Ann Lee"),
        ([{"student": "leeann", "id": "11", "total": ""}], ["", "", ""], "Lée, Ann, who has no total yet"),
    ],
)
def test_a_mark_never_goes_to_a_doubtful_match(lines, cells, said, tmp_path):
    result = filled(tmp_path, CANVAS, *lines)
    assert (result[0], said in result[1]) == (cells, True)


def test_the_column_is_never_a_guess(tmp_path):
    two = CANVAS.replace("10.00", "20.00")
    assert filled(tmp_path, two, {"student": "Ann Lee"}, column="Homework")[0] == ["7", "", ""]
    for site, column, said in ((two, None, "--column: Quiz"), (CANVAS, "Quiz", "not out of"), ("a,b", None, "neither")):
        with pytest.raises(BadInput, match=said):
            filled(tmp_path, site, column=column)
