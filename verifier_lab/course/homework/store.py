"""A class's marking, in SQLite. An entry is on disk before the page is told so, and a killed program loses none."""

import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from verifier_lab.common.files import explain_write_errors
from verifier_lab.course.homework.records import Record, Typed
from verifier_lab.errors import BadInput, LabError

FILE = "marks.db"
FORMAT = 1
SCHEMA = """
CREATE TABLE page (secret TEXT, port INTEGER);  -- so that a page that was left open finds the next server
CREATE TABLE hand_ins (key INTEGER PRIMARY KEY, record BLOB);
CREATE TABLE entries (key INTEGER, field TEXT, typed BLOB, PRIMARY KEY (key, field));
CREATE TABLE contents (digest TEXT PRIMARY KEY, content BLOB);  -- of the pieces, earlier attempts too
CREATE TABLE written (digest TEXT PRIMARY KEY);  -- of the files that we wrote, which tells them from edited ones
"""


class Store:
    """One program has it at a time, until `close`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
        with explain_write_errors(self.path):
            folder.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)  # it holds the page's secret
        self._db = sqlite3.connect(self.path, timeout=0)
        try:
            self._prepare()
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def _prepare(self) -> None:
        with self._transaction():
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            [version] = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise BadInput(f"{self.path} was saved in format {version}: open it with a newer Verifier Lab.")
            if version == 0:
                page = f"INSERT INTO page VALUES ('{secrets.token_hex(16)}', 0)"
                self._db.executescript(f"BEGIN; {SCHEMA} {page}; PRAGMA user_version = {FORMAT}; COMMIT")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise LabError(f"Another `grade` has {self.path} open. End it with Ctrl-C, and try again.") from None
            raise LabError(f"Could not use {self.path}: {error}.") from None
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            advice = "Put a copy of it back. Or move it away, and the marks are taken from the gradebook."
            raise BadInput(f"{self.path} is damaged: {error}. {advice}") from None

    def page(self) -> tuple[str, int]:
        """The secret in the page's link, and the port on which it was last served."""
        with self._transaction():
            secret, port = self._db.execute("SELECT secret, port FROM page").fetchone()
        return secret, port

    def keep_port(self, port: int) -> None:
        with self._transaction():
            self._db.execute("UPDATE page SET port = ?", (port,))

    def records(self) -> dict[int, Record]:
        with self._transaction():
            rows = self._db.execute("SELECT key, record FROM hand_ins ORDER BY key")
            return {key: msgspec.json.decode(record, type=Record) for key, record in rows}

    def entries(self) -> dict[int, dict[str, Typed]]:
        found: dict[int, dict[str, Typed]] = defaultdict(dict)
        with self._transaction():
            for key, field, typed in self._db.execute("SELECT key, field, typed FROM entries ORDER BY rowid"):
                found[key][field] = msgspec.json.decode(typed, type=Typed)
        return found

    def content(self, digest: str) -> bytes | None:
        with self._transaction():
            row = self._db.execute("SELECT content FROM contents WHERE digest = ?", (digest,)).fetchone()
        return row[0] if row else None

    def keep_contents(self, contents: Iterable[tuple[str, bytes]]) -> None:
        with self._transaction():
            self._db.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?)", contents)

    def save(self, records: Mapping[int, Record], entries: Mapping[int, Mapping[str, Typed]]) -> None:
        """All of it or none. An entry with no text is removed."""
        with self._transaction():
            for key, record in records.items():
                self._db.execute("REPLACE INTO hand_ins VALUES (?, ?)", (key, msgspec.json.encode(record)))
            for key, fields in entries.items():
                for field, typed in fields.items():
                    self._db.execute("DELETE FROM entries WHERE key = ? AND field = ?", (key, field))
                    if typed.text:
                        self._db.execute(
                            "INSERT INTO entries VALUES (?, ?, ?)", (key, field, msgspec.json.encode(typed))
                        )

    def note_written(self, digests: Iterable[str]) -> None:
        with self._transaction():
            self._db.executemany("INSERT OR IGNORE INTO written VALUES (?)", [(each,) for each in digests])

    def has_written(self, digest: str) -> bool:
        with self._transaction():
            return bool(self._db.execute("SELECT 1 FROM written WHERE digest = ?", (digest,)).fetchone())
