"""A class's votes, and the database that keeps them."""

import csv
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support import ROOT
from verifier_lab.classroom.polls import Question, VoteClosed
from verifier_lab.classroom.room import Classroom, new_visitor_id
from verifier_lab.errors import BadInput, LabError

ASKED = Question("=Title", "Will it?", ["Yes", "No"], 1)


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
        (2, None, None),
        (2, [1, 1], None),
        (2, [1, 1], 1),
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
    room.workspace(student).keep_draft("verifier", "half done")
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
    room.close()
    assert cli("end-class", "--yes", "-o", "votes.csv").returncode == 0
    saved = (tmp_path / "votes.csv").read_bytes()
    Classroom(room.folder).close()
    refused = cli("end-class", "-o", "votes.csv", stdin="y\n")
    assert (refused.returncode, "--force" in refused.stderr, "End the class?" in refused.stderr) == (2, True, False)
    assert ((tmp_path / "votes.csv").read_bytes(), room.folder.exists()) == (saved, True)
    assert cli("end-class", "--yes", "-o", "votes.csv", "--force").returncode == 0
    assert (tmp_path / "votes.csv").read_bytes() != saved


def test_a_stored_class_opens_whole(tmp_path):
    with closing(Classroom(shutil.copytree(ROOT / "tests/formats/2/classroom", tmp_path / "class"))) as room:
        assert (room.port, len(room.key)) == (8501, 32)
        assert [each["tally"] for each in room.polls.rounds(every_lecture=True)] == [[2, 1], [0, 3]]


def test_a_damaged_class_and_one_from_a_later_release_are_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "class.db")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(BadInput, match="format 2"):
        Classroom(tmp_path)
    (tmp_path / "class.db").write_text("not a database" * 100)
    with pytest.raises(LabError, match="move it away"):
        Classroom(tmp_path)
