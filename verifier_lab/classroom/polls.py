"""A class's votes, in SQLite. A vote is on disk before it is acknowledged, so a killed server loses none."""

import hashlib
import json
import sqlite3
import time
from typing import Any, NamedTuple

from verifier_lab.errors import BadInput, LabError
from verifier_lab.scoring.rows import csv_text

MAX_VOTERS = 2_000
LECTURE_S = 3 * 3600  # older rounds and voters belong to an earlier lecture, and stay only in the CSV

SCHEMA = """
CREATE TABLE voters (voter TEXT PRIMARY KEY, seen REAL);
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY AUTOINCREMENT, opened REAL, title TEXT, question TEXT, choices TEXT, right_choice INTEGER,
    state TEXT  -- open, closed or revealed
);
CREATE TABLE votes (round INTEGER, voter TEXT, choice INTEGER, PRIMARY KEY (round, voter));
"""


class Question(NamedTuple):
    title: str
    question: str
    choices: list[str]
    right_choice: int | None  # None for a matter of opinion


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
        if not (choices := self._one("SELECT choices FROM rounds WHERE id = ? AND state = 'open'", round_id)):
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

    def open(self, asked: Question) -> None:
        """Start a round. If this question is open already, as after a double click, that is the round."""
        if not self._one("SELECT 1 FROM rounds WHERE state = 'open' AND title = ? AND question = ?", *asked[:2]):
            self.close()
            with self._db:
                row = time.time(), asked.title, asked.question, json.dumps(asked.choices), asked.right_choice
                self._db.execute("INSERT INTO rounds VALUES (NULL, ?, ?, ?, ?, ?, 'open')", row)

    def close(self) -> None:
        with self._db:
            self._db.execute("UPDATE rounds SET state = 'closed' WHERE state = 'open'")

    def reveal(self, asked: Question) -> None:
        with self._db:
            self._db.execute("UPDATE rounds SET state = 'revealed' WHERE title = ? AND question = ?", asked[:2])

    # What is shown.

    def joined(self) -> int:
        return int(self._one("SELECT COUNT(*) FROM voters WHERE seen > ?", time.time() - LECTURE_S))

    def rounds(self, *, every_lecture: bool = False) -> list[dict[str, Any]]:
        """Oldest first. An open round has no tally, and only a revealed one has its right choice."""
        since, found = 0 if every_lecture else time.time() - LECTURE_S, []
        rows = self._db.execute("SELECT * FROM rounds WHERE opened > ? OR state = 'open' ORDER BY id", (since,))
        for round_id, opened, title, question, labels, right, state in rows.fetchall():
            choices = json.loads(labels)
            counts = dict(
                self._db.execute("SELECT choice, COUNT(*) FROM votes WHERE round = ? GROUP BY 1", (round_id,))
            )
            found.append(
                {"id": round_id, "opened": opened, "title": title, "question": question, "choices": choices}
                | {"state": state, "answered": sum(counts.values()), "right": right if state == "revealed" else None}
                | {"tally": None if state == "open" else [counts.get(at, 0) for at in range(len(choices))]}
            )
        return found

    def as_csv(self) -> str:
        """A line for each choice of each closed round. It says nothing of who voted."""
        lines: list[list[object]] = [["opened", "chapter", "question", "round", "choice", "votes", "answered", "right"]]
        rounds = self.rounds(every_lecture=True)
        for each in (each for each in rounds if each["tally"]):
            about = [time.strftime("%Y-%m-%d %H:%M", time.localtime(each["opened"])), each["title"], each["question"]]
            number = len(rounds_of(each, rounds))
            for at, (choice, votes) in enumerate(zip(each["choices"], each["tally"], strict=True)):
                right = "" if each["right"] is None else str(at == each["right"]).lower()
                lines.append([*about, number, choice, votes, each["answered"], right])
        return csv_text(lines)

    def _one(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


def rounds_of(latest: dict[str, Any], rounds: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """This round, after the earlier ones on its question in the same lecture."""
    same = (each for each in rounds if all(each[name] == latest[name] for name in ("title", "question", "choices")))
    return [each for each in same if each["id"] <= latest["id"] and latest["opened"] - each["opened"] < LECTURE_S]


def _voter(visitor_id: str) -> str:
    """The id opens a visitor's work, so the table of votes does not hold it."""
    return hashlib.sha256(visitor_id.encode()).hexdigest()[:32]
