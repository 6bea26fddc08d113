"""A class's votes, in SQLite. A vote is on disk before it is acknowledged, so a killed server loses none."""

import hashlib
import json
import sqlite3
import time
from typing import Any

from msgspec import Struct

from verifier_lab.common.tables import csv_text
from verifier_lab.errors import BadInput, LabError

MAX_VOTERS = 2_000

SCHEMA = """
CREATE TABLE voters (voter TEXT PRIMARY KEY, seen REAL);  -- those who have joined this lecture
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY AUTOINCREMENT, opened REAL, title TEXT, question TEXT, choices TEXT, right_choices TEXT,
    state TEXT,  -- open, closed or revealed
    lecture INTEGER
);
CREATE TABLE votes (round INTEGER, voter TEXT, choice INTEGER, PRIMARY KEY (round, voter));
"""
SAME_QUESTION = "lecture = ? AND title = ? AND question = ? AND choices = ?"
CSV_COLUMNS = ("opened", "chapter", "question", "round", "choice", "votes", "answered", "right", "lecture")


class Question(Struct):
    title: str  # of its chapter, with a number after it if an earlier chapter has the same title and question
    question: str
    choices: list[str]
    right_choices: list[int] = []  # none, for a matter of opinion


class VoteClosed(LabError):
    """The vote came too late."""


class Polls:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    # What a student can do.

    def join(self, visitor_id: str) -> None:
        is_new = not self._one("SELECT 1 FROM voters WHERE voter = ?", _voter(visitor_id))
        if is_new and self.joined() >= MAX_VOTERS:
            raise LabError(f"This class is full, with {MAX_VOTERS:,} voters.")
        with self._db:
            self._db.execute("REPLACE INTO voters VALUES (?, ?)", (_voter(visitor_id), time.time()))

    def vote(self, visitor_id: str, round_id: int, choice: int) -> None:
        """A second vote takes the place of the first."""
        choices = self._one("SELECT choices FROM rounds WHERE id = ? AND state = 'open'", round_id)
        if not choices:
            raise VoteClosed("This vote is closed.")
        if not 0 <= choice < len(json.loads(choices)):
            raise BadInput("There is no such choice.")
        self.join(visitor_id)
        with self._db:
            self._db.execute("REPLACE INTO votes VALUES (?, ?, ?)", (round_id, _voter(visitor_id), choice))

    def choice_of(self, visitor_id: str, round_id: int) -> int | None:
        choice: int | None = self._one(
            "SELECT choice FROM votes WHERE round = ? AND voter = ?", round_id, _voter(visitor_id)
        )
        return choice

    # What the instructor can do.

    def begin_lecture(self) -> None:
        """Earlier rounds stay only in the CSV. A lecture with no votes is used again, so that none is empty."""
        self.close()
        with self._db:
            if self.rounds():
                self._db.execute("UPDATE class SET lecture = lecture + 1")
            self._db.execute("DELETE FROM voters")

    def open(self, asked: Question) -> None:
        """Start a round. If this question is open already, that is the round."""
        if self._one(f"SELECT 1 FROM rounds WHERE state = 'open' AND {SAME_QUESTION}", *self._naming(asked)):
            return
        self.close()
        with self._db:
            self._db.execute(
                "INSERT INTO rounds (lecture, title, question, choices, right_choices, opened, state)"
                " VALUES (?, ?, ?, ?, ?, ?, 'open')",
                (*self._naming(asked), json.dumps(asked.right_choices), time.time()),
            )

    def close(self, round_id: int | None = None) -> None:
        """With `round_id`, an order that arrives late cannot close a later round."""
        with self._db:
            self._db.execute(
                "UPDATE rounds SET state = 'closed' WHERE state = 'open' AND id = COALESCE(?, id)", (round_id,)
            )

    def reveal(self, asked: Question) -> None:
        with self._db:
            self._db.execute(
                f"UPDATE rounds SET state = 'revealed', right_choices = ? WHERE {SAME_QUESTION}",
                (json.dumps(asked.right_choices), *self._naming(asked)),
            )

    # What is shown.

    def lecture(self) -> int:
        return int(self._one("SELECT lecture FROM class"))

    def joined(self) -> int:
        return int(self._one("SELECT COUNT(*) FROM voters"))

    def rounds(self, *, every_lecture: bool = False) -> list[dict[str, Any]]:
        """Oldest first. An open round has no tally, and only a revealed one has its right choices.

        A round that closed with no votes is left out, so that a stray click leaves no mark.
        """
        first_lecture = 1 if every_lecture else self.lecture()
        found = []
        rows = self._db.execute("SELECT * FROM rounds WHERE lecture >= ? ORDER BY id", (first_lecture,))
        for round_id, opened, title, question, labels, right, state, lecture in rows.fetchall():
            choices = json.loads(labels)
            counts = dict(
                self._db.execute("SELECT choice, COUNT(*) FROM votes WHERE round = ? GROUP BY 1", (round_id,))
            )
            if counts or state == "open":
                found.append(
                    {
                        "id": round_id,
                        "lecture": lecture,
                        "opened": opened,
                        "title": title,
                        "question": question,
                        "choices": choices,
                        "state": state,
                        "answered": sum(counts.values()),
                        "right": json.loads(right) if state == "revealed" else [],
                        "tally": None if state == "open" else [counts.get(at, 0) for at in range(len(choices))],
                    }
                )
        return found

    def as_csv(self) -> str:
        """A line for each choice of each closed round. It says nothing of who voted."""
        lines: list[list[object]] = [list(CSV_COLUMNS)]
        rounds = self.rounds(every_lecture=True)
        for each in (each for each in rounds if each["tally"]):
            about = [time.strftime("%Y-%m-%d %H:%M", time.localtime(each["opened"])), each["title"], each["question"]]
            number = len(rounds_of(each, rounds))
            for at, (choice, votes) in enumerate(zip(each["choices"], each["tally"], strict=True)):
                right = str(at in each["right"]).lower() if each["right"] else ""
                lines.append([*about, number, choice, votes, each["answered"], right, each["lecture"]])
        return csv_text(lines)

    def _naming(self, asked: Question) -> tuple[int, str, str, str]:
        """The values for SAME_QUESTION. With other choices, it is another question."""
        return self.lecture(), asked.title, asked.question, json.dumps(asked.choices)

    def _one(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


def rounds_of(latest: dict[str, Any], rounds: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """This round, after the earlier ones on its question in the same lecture."""
    names = ("lecture", "title", "question", "choices")
    return [each for each in rounds if each["id"] <= latest["id"] and all(each[name] == latest[name] for name in names)]


def _voter(visitor_id: str) -> str:
    """The id opens a visitor's work, so the table of votes does not hold it."""
    return hashlib.sha256(visitor_id.encode()).hexdigest()[:32]
