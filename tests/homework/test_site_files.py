"""What goes back to Canvas and Moodle, and for whom."""

import csv
import io

import pytest

from tests.homework.classes import roster_of, unzipped
from verifier_lab.course.homework.feedback import feedback
from verifier_lab.course.homework.matching import Matching
from verifier_lab.course.homework.records import Record, Typed
from verifier_lab.course.homework.roster import Roster
from verifier_lab.course.homework.rubric import read_rubric
from verifier_lab.course.homework.sheet import Sheet
from verifier_lab.course.homework.site_files import site_files
from verifier_lab.errors import BadInput

CANVAS, MOODLE = roster_of("canvas"), roster_of("moodle")


def handed_in(name, id="", *, doubt="", canvas_files=(), **typed):
    entries = {field: Typed(text) for field, text in ({"total": "7"} | typed).items() if text}
    return Record(name, id, doubt=doubt, canvas_files=list(canvas_files)), entries


@pytest.fixture
def send(tmp_path):
    def make(site, *hand_ins, column=None):
        (tmp_path / "site.csv").write_text(site, encoding="utf-8")
        roster = Roster(tmp_path / "site.csv", column, 20)
        sheets = [Sheet(key, *each, read_rubric()) for key, each in enumerate(hand_ins)]
        return site_files(roster, Matching(roster, sheets), {each.key: feedback(each, "X") for each in sheets})

    return make


@pytest.mark.parametrize(
    ("hand_ins", "ids"),
    [
        ([handed_in("leeann", "11"), handed_in("ruiz_bob")], ["11", "15"]),
        ([handed_in("Bob Ruiz", "11")], []),  # a number of Moodle's
        ([handed_in("anon_Qx7Lm"), handed_in("Wei Chen")], []),
        ([handed_in("team", "11", roster_id="11, 13")], ["11", "13"]),
        ([handed_in("leeann", "11"), handed_in("Ann Lee")], []),
        ([handed_in("leeann", "11", roster_id="nobody"), handed_in("Ann Lee")], ["11"]),
        ([handed_in("Ann Lee", doubt="It has a namesake.")], []),
        ([handed_in("leeann", "11", total="", reports_read="3")], []),
        ([handed_in("leeann", "11", total="155")], []),
    ],
)
def test_only_a_finished_mark_is_sent_and_never_to_a_doubtful_match(hand_ins, ids, send):
    _, *lines = send(CANVAS, *hand_ins).table.decode().splitlines()
    assert [line.split(",")[-3:] for line in lines] == [[number, "A", "7"] for number in ids]


def test_canvas_gets_no_other_column_and_an_excuse_stays(send):
    site = "lastname; FirstName;ID;SIS Login ID;Section;Notes;Homework (2);Quiz (1)\nPoints Possible;;;;;;20,00;10,00\n"
    site += "Lée;Ann;11,0;alee;A;Shy;3,50;9,00\nRuiz;Bob;15;bruiz;A;;EX;8,00\nYoung;Sam;16;syoung;A;;12,00;\n"
    sent = send(site, handed_in("leeann", "11", total="7.5"), handed_in("ruizbob", "15"), column="Homework")
    assert sent.table.decode() == "LastName,FirstName,ID,Section,Homework (2)\nLée,Ann,11,A,7.5\n"
    assert sent.remarks["The site's mark is replaced"] == ["Ann Lée (11) had 3,50 and gets 7.5"]
    assert sent.remarks["Excused on the site, so no mark is sent"] == ["Bob Ruiz (15)"]


def test_canvas_gets_feedback_in_the_type_of_the_file_whose_name_it_will_have(send):
    sent = send(
        CANVAS,
        handed_in("leeann", "11", canvas_files=["leeann_11_3_essay.pdf", "leeann_11_2_answers.txt"]),
        handed_in("ruizbob", "15", canvas_files=["ruizbob_15_4_essay.docx"]),
    )
    [(name, content)] = unzipped(sent.feedback_zip).items()
    assert (name, content.endswith(b"Total: 7 of 20.\n")) == ("leeann_11_2_answers.txt", True)
    assert sent.remarks["Canvas cannot take the feedback back, so send the file yourself"] == ["Ruiz, Bob (15)"]


def test_moodle_keeps_a_comment_from_the_site_and_ours_is_not_doubled(send):
    site = MOODLE.replace("Ann Lée,Submitted,,20.00,-,", "Ann_2 Lée,Submitted,,20.00,Monday,<p>See me.</p>")
    first = send(site, handed_in("Ann_2 Lée", "11", comment="First."))
    [sent] = csv.DictReader(io.StringIO(first.table.decode()))
    site = site.replace("<p>See me.</p>", sent["Feedback comments"])  # as the next download has it
    second = send(site, handed_in("Ann_2 Lée", "11", total="8", comment="Second \\1."))
    assert second.table.decode().splitlines()[1] == (
        "Participant 11,Ann_2 Lée,8,Monday,<p>See me.</p><br><br>Feedback on the homework of X<br><br>"
        "Second \\1.<br><br>A person has set the total.<br>Total: 8 of 20."
    )
    assert list(unzipped(second.feedback_zip)) == ["Ann 2 Lée_11_assignsubmission_file_feedback.txt"]


def test_the_column_is_never_a_guess(send):
    two = CANVAS.replace("10.00", "20.00")
    assert send(two, handed_in("Ann Lee"), column="Homework").table.startswith(b"Student,ID,Section,Homework (2)\n")
    for site, column, said in ((two, None, "--column: Quiz"), (CANVAS, "Quiz", "not out of"), ("a,b", None, "neither")):
        with pytest.raises(BadInput, match=said):
            send(site, column=column)
