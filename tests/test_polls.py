"""A class's votes, and the database that keeps them."""

import csv
import shutil
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.support import ROOT
from verifier_lab.course.classroom.polls import Question, VoteClosed
from verifier_lab.course.classroom.room import Classroom, new_visitor_id
from verifier_lab.errors import BadInput, LabError

ASKED = Question("=Title", "Will it?", ["Yes", "No"], [1])


@pytest.fixture
def room(home):
    with closing(Classroom(home / "classroom")) as opened:
        opened.polls.open(ASKED)
        yield opened


def test_the_last_vote_of_each_person_counts_and_the_tally_waits_for_the_close(room):
    polls, ada, ben = room.polls, new_visitor_id(), new_visitor_id()
    polls.open(ASKED)  # a double click
    for voter, choice in ((ada, 0), (ben, 0), (ada, 1), (ada, 1)):
        polls.vote(voter, 1, choice)
    with pytest.raises(BadInput, match="no such choice"):
        polls.vote(ben, 1, 2)
    shown = [polls.rounds()]
    polls.close()
    shown.append(polls.rounds())
    polls.reveal(ASKED)
    assert [(each["answered"], each["tally"], each["right"]) for [each] in (*shown, polls.rounds())] == [
        (2, None, []),
        (2, [1, 1], []),
        (2, [1, 1], [1]),
    ]
    with pytest.raises(VoteClosed):
        polls.vote(ben, 1, 1)
    assert [(row["chapter"], row["right"]) for row in csv.DictReader(polls.as_csv().splitlines())] == [
        ("'=Title", "false"),
        ("'=Title", "true"),
    ]
    assert not any(ada.encode() in file.read_bytes() for file in room.folder.iterdir())


def test_ending_a_class_says_what_goes_asks_first_and_can_keep_the_votes(room, cli, tmp_path):
    room.polls.vote(student := new_visitor_id(), 1, 0)
    room.workspace(student).keep_draft("half done")
    assert "being served" in cli("end-class", "--yes").stderr
    room.close()
    asked = cli("end-class", stdin="n\n")
    assert "Votes: 1." in asked.stderr
    assert "drafts: 1" in asked.stderr
    assert room.folder.exists()
    assert cli("end-class", "--yes", "-o", "votes.csv").returncode == 0
    assert "Will it?,1,Yes,1,1" in (tmp_path / "votes.csv").read_text(encoding="utf-8-sig")
    assert not room.folder.exists()


def test_after_no_the_vote_is_open_and_no_file_is_written(room, cli, tmp_path):
    room.close()
    assert cli("end-class", "-o", "new/votes.csv", stdin="n\n").returncode == 1
    assert not (tmp_path / "new").exists()
    with closing(Classroom(room.folder)) as again:
        assert [each["state"] for each in again.polls.rounds()] == ["open"]


def test_the_last_classs_votes_are_not_replaced_even_if_untouched(room, cli, tmp_path):
    room.polls.vote(new_visitor_id(), 1, 0)
    room.close()
    assert cli("end-class", "--yes", "-o", "votes.csv").returncode == 0
    saved = (tmp_path / "votes.csv").read_bytes()
    Classroom(room.folder).close()
    refused = cli("end-class", "-o", "votes.csv", stdin="y\n")
    assert (refused.returncode, "--force" in refused.stderr, "End the class?" in refused.stderr) == (2, True, False)
    assert ((tmp_path / "votes.csv").read_bytes(), room.folder.exists()) == (saved, True)
    assert cli("end-class", "--yes", "-o", "votes.csv", "--force").returncode == 0
    assert (tmp_path / "votes.csv").read_bytes() != saved


def lines_of(polls, *columns):
    return [tuple(row[column] for column in columns) for row in csv.DictReader(polls.as_csv().splitlines())]


def test_a_new_lecture_starts_clean_and_has_its_own_rows(room):
    polls, ada = room.polls, new_visitor_id()
    polls.vote(ada, 1, 0)
    for _ in range(2):  # a double click
        polls.begin_lecture()
    assert (polls.lecture(), polls.rounds(), polls.joined()) == (2, [], 0)
    with pytest.raises(VoteClosed):
        polls.vote(ada, 1, 1)
    polls.open(ASKED)
    polls.vote(ada, 2, 1)
    polls.close(1)  # an order from the first lecture, which comes late
    assert polls.rounds()[0]["state"] == "open"
    polls.reveal(ASKED)
    assert lines_of(polls, "lecture", "round", "votes", "right") == [
        ("1", "1", "1", ""),
        ("1", "1", "0", ""),
        ("2", "1", "0", "false"),
        ("2", "1", "1", "true"),
    ]


def test_a_round_with_no_votes_leaves_no_mark_and_other_choices_make_another_question(room):
    polls, ada = room.polls, new_visitor_id()
    polls.close()
    polls.open(ASKED)
    polls.vote(ada, 2, 0)
    polls.open(replace(ASKED, choices=["Yes", "Never"]))
    polls.vote(ada, 3, 1)
    polls.open(ASKED)
    polls.close()
    assert lines_of(polls, "round", "choice", "votes") == [
        ("1", "Yes", "1"),
        ("1", "No", "0"),
        ("1", "Yes", "0"),
        ("1", "Never", "1"),
    ]


def stored_class(number, tmp_path):
    return shutil.copytree(ROOT / f"tests/formats/{number}/classroom", tmp_path / "class")


def test_a_class_from_before_lectures_opens_whole_and_carries_on(tmp_path):
    folder = stored_class(2, tmp_path)
    for _ in range(2):  # the second time it is in today's format
        with closing(Classroom(folder)) as room:
            assert (room.port, room.key) == (8501, "a3032bbab7781f8de99995b78cd1daa1")
            assert [(each["tally"], each["right"]) for each in room.polls.rounds()] == [([2, 1], [0]), ([0, 3], [0])]
            assert (room.polls.lecture(), room.polls.joined()) == (1, 3)
    with closing(Classroom(folder)) as room:
        room.polls.begin_lecture()
        room.polls.open(ASKED)
        room.polls.vote(new_visitor_id(), 3, 0)
        room.polls.close()
        assert lines_of(room.polls, "lecture", "round")[::2] == [("1", "1"), ("1", "2"), ("2", "1")]


def test_rounds_that_were_stored_a_week_apart_become_two_lectures(tmp_path):
    folder = stored_class(2, tmp_path)
    with closing(sqlite3.connect(folder / "class.db")) as db, db:
        db.execute("UPDATE rounds SET opened = opened + 7 * 86400, state = 'open' WHERE id = 2")
    with closing(Classroom(folder)) as room:
        assert [(each["id"], each["state"], each["answered"]) for each in room.polls.rounds()] == [(2, "open", 3)]
        room.polls.close()
        assert lines_of(room.polls, "lecture", "round", "votes")[1::2] == [("1", "1", "1"), ("2", "1", "3")]


def test_a_stored_class_with_lectures_opens_whole(tmp_path):
    with closing(Classroom(stored_class(3, tmp_path))) as room:
        rounds = room.polls.rounds(every_lecture=True)
        assert [(each["lecture"], each["tally"]) for each in rounds] == [(1, [2, 1]), (1, [0, 3]), (2, None)]
        assert (room.port, room.polls.lecture(), room.polls.joined()) == (8501, 2, 1)
        assert [each["right"] for each in rounds] == [[0], [0], []]


def test_a_stored_class_keeps_every_right_choice_and_a_matter_of_opinion(tmp_path):
    with closing(Classroom(stored_class(4, tmp_path))) as room:
        assert lines_of(room.polls, "choice", "votes", "right") == [
            *(("A gate", "1", "true"), ("Nobody", "0", "false"), ("A re-check", "1", "true")),
            *(("Yes", "2", ""), ("No", "0", "")),
        ]


def test_a_class_from_a_later_release_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "class.db")) as db:
        db.execute("PRAGMA user_version = 4")
    with pytest.raises(BadInput, match="format 4"):
        Classroom(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:-8192] + b"\xff" * 8192,
        lambda data: data.replace(b"votes", b"vxtes"),
    ],
    ids=["another file", "cut short", "last pages", "lost table"],
)
def test_a_damaged_class_is_refused_at_once_with_the_mend(damage, tmp_path):
    path = stored_class(3, tmp_path) / "class.db"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(LabError, match=r"class\.db cannot be opened: .* move it away"):
        Classroom(path.parent)
