"""A person's marks: checked, kept by id through later gradings, and written into files that nobody has edited."""

import os
import pty
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.homework.classes import (
    READ,
    SITE_FLAGS,
    desk_in,
    file_name,
    from_the_workbench,
    rows_of,
    sheet_of,
    type_in,
)
from tests.homework.hand_ins import BY_TIME, EXAMPLE
from tests.support import bare_environment
from verifier_lab.course.homework.desk import OutOfDate
from verifier_lab.errors import BadInput


def lines_by_id(tmp_path):
    return {line["id"]: line for line in rows_of(tmp_path / "grades.csv")}


def test_what_is_no_mark_is_refused_and_changes_nothing(class_from, run_grade, tmp_path):
    run_grade(class_from("canvas"), *SITE_FLAGS)
    with desk_in(tmp_path) as desk:
        type_in(desk, "11", " 2,50 ", ".5", 1 / 3)
        slips = [("reports_read", text) for text in ("155", "3.01", "-1", "good", "nan", "1e999", "1,2,3")]
        slips += [("v3", "7"), ("total", "155"), ("roster_id", "99"), ("model_read", "1"), ("comment", "x" * 20_001)]
        for field, text in slips:
            with pytest.raises(BadInput):
                type_in(desk, "11", **{field: text})
        with pytest.raises(OutOfDate):
            desk.enter(sheet_of(desk, "11").key, "v3_read", "2", sheet_of(desk, "12").version("v3_read"))
    ann = lines_by_id(tmp_path)["11"]
    assert [ann[column] for column in (*READ, "total", "roster_name")] == ["2.5", "0.5", "0.33", "5.33", "Lée, Ann"]
    assert "computed" not in ann


def test_an_overruling_stays_until_it_is_emptied(class_from, run_grade, tmp_path):
    run_grade(folder := class_from("canvas"))
    with desk_in(tmp_path) as desk:
        type_in(desk, "11", 1, 1, 1, v3=5)
        type_in(desk, "12", total=12)
    run_grade(folder, "--seed", 988, "--force")
    lines = lines_by_id(tmp_path)
    assert [(lines[n]["v3"], lines[n]["total"]) for n in ("11", "12", "13")] == [("5", "10"), ("0", "12"), ("0", "")]
    with desk_in(tmp_path) as desk:
        type_in(desk, "11", v3="")
    assert lines_by_id(tmp_path)["11"]["total"] == "5"


@pytest.mark.parametrize(
    ("change", "to_read"),
    [
        ({}, ""),
        ({"reports": "New."}, "reports_read"),
        ({"tears": "New.", "reading": "New."}, "v3_read, audit_read"),
        ({"solved": ("five_checks",)}, "reports_read, reports"),
    ],
)
def test_a_resubmission_is_unmarked_only_where_it_differs(change, to_read, class_from, hand_in, run_grade, tmp_path):
    run_grade(folder := class_from("canvas"))
    with desk_in(tmp_path) as desk:
        type_in(desk, "12", 1, 1, 1, reports=0.5, comment="Good.")
    (folder / file_name("canvas", "12")).unlink()
    hand_in({"chenwilliam_LATE_12_95012_Wei Chen-1.zip": from_the_workbench("12", **change)})  # under a new name
    said = run_grade(folder)
    lines = lines_by_id(tmp_path)
    assert (len(lines), lines["12"]["to_read"], lines["12"]["comment"]) == (5, to_read, "Good.")
    assert (lines["12"]["total"], "needs a new look: chenwilliam (12)" in said) == (
        ("", True) if change else ("4.5", False)
    )


def test_python_is_run_once_and_no_python_keeps_what_it_found(hand_in, run_grade, tmp_path):
    folder = hand_in({"ann/check.py": EXAMPLE, "ann/gate.py": BY_TIME, "bob/gate.py": BY_TIME})
    run_grade(folder)
    ann, bob = (tmp_path / f"grades-feedback/{name}.txt" for name in ("ann", "bob"))
    explained, book = ann.read_text(), (tmp_path / "grades.csv").read_bytes()
    assert "It missed" in explained
    assert "Run them?" not in run_grade(folder, stdin="")
    run_grade(folder, "--no-python", "--time-limit", 30)
    assert (ann.read_text(), (tmp_path / "grades.csv").read_bytes()) == (explained, book)

    hand_in({"bob/gate.py": BY_TIME + "# Changed.\n"})
    run_grade(folder, "--no-python")
    assert (ann.read_text(), "Your gate: not tried" in bob.read_text()) == (explained, True)
    said = run_grade(folder)
    assert ("bob/gate.py\n" in said, "ann/gate.py\n" in said, "Your gate: 1 of 1" in bob.read_text()) == (
        True,
        False,
        True,
    )


def test_a_late_hand_in_is_compared_with_those_that_are_graded_already(hand_in, grade):
    essay = "The checks read the label and the number, and none of them reads the last sentence."
    assert grade(hand_in({"ann/answers.txt": essay, "bob/answers.txt": "No time."}))["ann"]["flags"] == ""
    for _ in range(2):
        assert (
            grade(hand_in({"cy/answers.txt": essay}))["ann"]["flags"] == "ann/answers.txt is much like cy/answers.txt."
        )


def test_a_mark_that_a_new_rubric_does_not_allow_waits_for_a_person(class_from, run_grade, small_rubric, tmp_path):
    run_grade(folder := class_from("canvas"))
    with desk_in(tmp_path) as desk:
        type_in(desk, "11", 3, 2, 2)
    (tmp_path / "less.toml").write_text(small_rubric.read_text().replace("read = 3", "read = 2"))
    run_grade(folder, "--rubric", "less.toml")
    assert [lines_by_id(tmp_path)["11"][column] for column in ("to_read", "total")] == ["reports_read", ""]


def test_a_hand_in_that_has_left_the_folder_keeps_its_marks(class_from, run_grade, tmp_path):
    run_grade(folder := class_from("canvas"))
    with desk_in(tmp_path) as desk:
        type_in(desk, "11", 3, 2, 2)
    (folder / file_name("canvas", "11")).unlink()
    assert "léeann: no hand-in is here now" in run_grade(folder)
    assert lines_by_id(tmp_path)["11"]["total"] == "9"


def test_an_edited_file_is_neither_read_nor_replaced(class_from, run_grade, tmp_path):
    run_grade(folder := class_from("canvas"), *SITE_FLAGS)
    edited = [tmp_path / name for name in ("grades.csv", "upload.csv", "grades-feedback/léeann_11.txt")]
    for path in edited:
        path.write_bytes(path.read_bytes().replace(b",11,,", b",11,1,") + b"See me.\n")
    before = [path.read_bytes() for path in edited]
    with desk_in(tmp_path) as desk:
        type_in(desk, "11", 3, 2, 2)
        assert len(desk.warnings) == 3
    assert "Use upload.new.csv" in run_grade(folder, *SITE_FLAGS)
    assert [path.read_bytes() for path in edited] == before
    assert rows_of(tmp_path / "upload.new.csv")[0]["Homework (2)"] == "9"
    run_grade(folder, *SITE_FLAGS, "--force")
    assert lines_by_id(tmp_path)["11"]["reports_read"] == "3"
    assert sorted(path.read_bytes() for path in (tmp_path / "grades-marking/earlier").iterdir()) == sorted(before)


def test_a_file_that_cannot_be_written_costs_no_mark(class_from, run_grade, tmp_path):
    run_grade(class_from("canvas"))
    with desk_in(tmp_path) as desk:
        (tmp_path / "grades-feedback").rename(tmp_path / "away")
        (tmp_path / "grades-feedback").touch()
        type_in(desk, "11", 3)
        assert "That file is out of date" in desk.warnings[0]
        (tmp_path / "grades-feedback").unlink()
        type_in(desk, "12", 1)
        assert desk.warnings == []
    assert "From a person: 3 of 3" in (tmp_path / "grades-feedback/léeann_11.txt").read_text()


def test_another_class_and_another_file_are_in_the_way(hand_in, run_grade, tmp_path):
    folder = hand_in({"bo/gate.py": BY_TIME, "cy/gate.py": BY_TIME})
    (tmp_path / "grades.csv").write_text("my marks")
    said = run_grade(folder, status=2)
    assert ("--force" in said, "Run them?" in said, (tmp_path / "grades.csv").read_text()) == (True, False, "my marks")
    (tmp_path / "grades.csv").unlink()
    run_grade(folder, "--no-python")
    with desk_in(tmp_path) as desk:
        type_in(desk, "bo", 3)
    for name in ("bo", "cy"):
        (folder / name).rename(folder / f"{name}dil")
    assert "has none of these students" in run_grade(folder, status=2)
    run_grade(folder, "--no-python", "--force")
    assert [(line["student"], line["reports_read"]) for line in rows_of(tmp_path / "grades.csv")] == [
        ("bodil", ""),
        ("cydil", ""),
    ]
    assert len(list(tmp_path.glob("grades-marking/earlier/marks-*.db"))) == 1


def test_a_store_that_cannot_be_read_is_named_and_the_gradebook_restores_it(class_from, run_grade, tmp_path):
    run_grade(folder := class_from("canvas"))
    with desk_in(tmp_path) as desk:
        type_in(desk, "14", 3, 2, 2, v3=1, comment="- Dobrze.")
    before, stored = (tmp_path / "grades.csv").read_bytes(), tmp_path / "grades-marking/marks.db"
    with closing(sqlite3.connect(stored)) as db:
        db.execute("PRAGMA user_version = 2")
    assert "newer Verifier Lab" in run_grade(folder, status=2)
    stored.write_text("Not a database, but long enough to have its header. " * 9)
    assert "marks.db is damaged" in run_grade(folder, status=2)
    stored.unlink()
    run_grade(folder, *SITE_FLAGS)
    assert (tmp_path / "grades.csv").read_bytes() == before


def test_in_a_terminal_the_page_is_served_until_ctrl_c(class_from, small_rubric, tmp_path):
    ours, its = pty.openpty()
    arguments = "grade", class_from("canvas"), "--seed", "987", "--rubric", small_rubric, "--gradebook", "grades.csv"
    variables = bare_environment(small_rubric.parent) | {"BROWSER": "true"}
    command = [sys.executable, "-m", "verifier_lab", *arguments]
    with (
        subprocess.Popen(command, cwd=tmp_path, env=variables, stdin=its, stdout=its) as process,
        os.fdopen(ours) as screen,
    ):
        os.close(its)
        try:
            assert any(line.startswith("Mark at http://127.0.0.1:") for line in screen)
            process.send_signal(signal.SIGTERM)  # which the command takes as it takes Ctrl-C
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_a_mark_out_of_another_maximum_waits_for_a_person(class_from, run_grade, small_rubric, tmp_path):
    run_grade(class_from("moodle"))
    with desk_in(tmp_path) as desk:
        type_in(desk, "12", 0.5, 1, 1)
    (other := tmp_path / "other.toml").write_text(small_rubric.read_text().replace("read = 3", "read = 1", 1))
    (tmp_path / "site.csv").unlink()
    with desk_in(tmp_path, other) as desk:
        assert "0.5 of 3" in sheet_of(desk, "12").lapsed["reports_read"]
        type_in(desk, "12", 0.5)
        assert "reports_read" not in sheet_of(desk, "12").to_mark


def test_a_resubmission_is_seen_when_the_marks_come_from_the_gradebook(class_from, hand_in, run_grade, tmp_path):
    run_grade(folder := class_from("canvas"))
    with desk_in(tmp_path) as desk:
        for number in ("11", "12"):
            type_in(desk, number, 1, 1, 1)
    (tmp_path / "grades-marking/marks.db").unlink()
    hand_in({file_name("canvas", "12"): from_the_workbench("12", reports="Something else.")})
    run_grade(folder)
    assert [lines_by_id(tmp_path)[number]["total"] for number in ("11", "12")] == ["5", ""]
