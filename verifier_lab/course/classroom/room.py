"""A class: its instructor's key, its votes and each visitor's work. All of it is kept until the class is ended."""

import ipaddress
import re
import secrets
import shutil
import socket
import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

from verifier_lab.common.files import explain_write_errors
from verifier_lab.course.classroom.polls import SCHEMA, Polls
from verifier_lab.course.classroom.workspace import Limits, Workspace
from verifier_lab.errors import BadInput, LabError

FOLDER = "classroom"
FORMAT = 3
FORMAT_1_LECTURE_S = 3 * 3600  # format 1 took rounds this far apart for two lectures
VISITOR_ID = re.compile(r"[0-9a-f]{32}")
MAX_BYTES = 2 * 10**9  # for the whole room


def new_visitor_id() -> str:
    return secrets.token_hex(16)


class Classroom:
    """Opens the class in `folder`, or begins one. Only one program at a time can have it open."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.url, self._is_full = folder, "", False
        self.is_voting = False  # kept here for the app's pages, whose threads may not use the database
        self._db = _open_database(folder / "class.db")
        self.polls = Polls(self._db)
        self.key: str = self._db.execute("SELECT key FROM class").fetchone()[0]

    @property
    def port(self) -> int | None:
        """The one that it was last served on, which is in the students' links."""
        port: int | None = self._db.execute("SELECT port FROM class").fetchone()[0]
        return port

    def serve_at(self, address: str, port: int) -> None:
        self.url = f"http://{address}:{port}"
        with self._db:
            self._db.execute("UPDATE class SET port = ?", (port,))

    def workspace(self, visitor_id: str) -> Workspace:
        if not VISITOR_ID.fullmatch(visitor_id):
            raise LabError("Your visitor cookie is damaged. Reload the page.")
        return Workspace(self.folder / "visitors" / visitor_id, Limits(room_is_full=self._is_full))

    def measure(self) -> None:
        """A room that holds too much takes no more. Nothing is removed to make space."""
        with suppress(OSError):  # a visitor is changing it, and the next count will do
            self._is_full = sum(path.stat().st_size for path in self.folder.rglob("*")) > MAX_BYTES

    def contents(self) -> str:
        rounds = self.polls.rounds(every_lecture=True)
        visitors = self.folder / "visitors"
        patterns = {"runs": "*/runs/[!.]*", "verifiers": "*/verifiers/**/*.md", "drafts": "*/verifiers/**/.*.draft"}
        patterns |= {"slides": "*/uploads/[!.]*", "traces": "*/uploads/.traces/*"}
        work = ", ".join(f"{name}: {len(list(visitors.glob(pattern)))}" for name, pattern in patterns.items())
        lectures = {each["lecture"] for each in rounds}
        votes = f"Votes: {sum(each['answered'] for each in rounds)}. Rounds: {len(rounds)}. Lectures: {len(lectures)}."
        return f"{votes} Visitors with saved work: {len(list(visitors.glob('*')))} ({work})."

    def close(self) -> None:
        self._db.close()

    def end(self) -> None:
        self.close()
        with explain_write_errors(self.folder):
            shutil.rmtree(self.folder)


def _open_database(path: Path) -> sqlite3.Connection:
    with explain_write_errors(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with ExitStack() as on_failure:
            db = on_failure.enter_context(closing(sqlite3.connect(path, timeout=0)))
            _prepare(db, path)
            on_failure.pop_all()
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise LabError("This class is being served already. Use that app, or end it with Ctrl-C.") from None
        raise LabError(
            f"{path} cannot be opened: {error}. If it is damaged, move it away to begin anew. "
            "The students' work stays, but the votes and your link go with it."
        ) from None
    return db


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    """Bring the database to today's format. Damage is found now, and not in the middle of a lecture."""
    # The lock lasts as long as the program does. A commit outlives a killed program without waiting for the disk.
    db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise BadInput(f"{path} was saved in format {version}: open it with a newer Verifier Lab.")
    if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("parts of it cannot be read")
    if version == 0:
        settings = f"CREATE TABLE class AS SELECT '{secrets.token_hex(16)}' AS key, NULL AS port, 1 AS lecture"
        db.executescript(f"BEGIN; {SCHEMA}; {settings}; PRAGMA user_version = {FORMAT}; COMMIT")
    if version == 1:
        _number_the_lectures(db)
    if version in (1, 2):
        _allow_several_right_choices(db)
    if not db.execute("SELECT key FROM class").fetchone():
        raise sqlite3.DatabaseError("it holds no class")
    db.execute("SELECT 1 FROM voters, rounds, votes LIMIT 0")  # fails if a table is missing


def _number_the_lectures(db: sqlite3.Connection) -> None:
    """From format 1 to 2, whole or not at all."""
    with db:
        db.execute("BEGIN")
        db.execute("ALTER TABLE rounds ADD COLUMN lecture INTEGER")
        db.execute("ALTER TABLE class ADD COLUMN lecture INTEGER")
        lecture, previous = 1, None
        for round_id, opened in db.execute("SELECT id, opened FROM rounds ORDER BY id").fetchall():
            if previous is not None and opened - previous >= FORMAT_1_LECTURE_S:
                lecture += 1
            db.execute("UPDATE rounds SET lecture = ? WHERE id = ?", (lecture, round_id))
            previous = opened
        db.execute("UPDATE class SET lecture = ?", (lecture,))
        db.execute("DELETE FROM voters WHERE seen < (SELECT MAX(seen) FROM voters) - ?", (FORMAT_1_LECTURE_S,))
        db.execute("PRAGMA user_version = 2")


def _allow_several_right_choices(db: sqlite3.Connection) -> None:
    """From format 2 to 3, whole or not at all."""
    with db:
        db.execute("BEGIN")
        db.execute("ALTER TABLE rounds RENAME COLUMN right_choice TO right_choices")
        db.execute("UPDATE rounds SET right_choices = '[' || COALESCE(right_choices, '') || ']'")
        db.execute("PRAGMA user_version = 3")


def local_addresses() -> list[str]:
    """This machine's addresses, the likeliest for a room first. They are read from its interfaces: nobody is asked."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name, ipaddress.IPv4Address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
    ]
    virtual = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "tailscale", "bridge")
    found.sort(key=lambda each: (each[1].is_loopback, each[1].is_link_local, each[0].lower().startswith(virtual)))
    return [str(address) for _, address in found]
