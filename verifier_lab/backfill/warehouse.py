"""A small SQLite warehouse, new for each run. A partition is one day of orders; each worker has 14 to rebuild.

Times are ticks of a counter, not of a clock. A write in the same millisecond as the run's start would look stale, and
no two runs would give the same results.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from verifier_lab.backfill.gate import WAREHOUSE

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")  # one for each worker
DAYS = range(1, 15)
ORDERS_A_DAY = 3
LAST_LOADED_AT = 10
RUN_STARTS_AT = 20
BUSY_TIMEOUT_S = 30  # parallel workers take turns to write

# The days that each fault strikes.
GLITCHES = {"server_error": (12,), "early_exit": (10,), "empty_result": (13, 14)}
DAY_WITH_NO_SOURCE = 9

SCHEMA = """
CREATE TABLE raw_orders (order_id TEXT, day TEXT, cents INTEGER);
CREATE TABLE fct_orders (order_id TEXT PRIMARY KEY, day TEXT, cents INTEGER, updated_at INTEGER);
CREATE TABLE runs       (run_id TEXT, started_at INTEGER, clock INTEGER);
CREATE TABLE manifest   (run_id TEXT, day TEXT);               -- what done means, written before the work starts
CREATE TABLE job_log    (run_id TEXT, day TEXT, status TEXT);  -- queued, taken, done or failed
CREATE TABLE transcript (run_id TEXT, entry TEXT);             -- the worker's calls and their results
CREATE TABLE glitches   (day TEXT, kind TEXT);                 -- each strikes once
"""


def run_ids(workers: int) -> list[str]:
    return [f"run-{month}" for month in MONTHS[:workers]]


def new_warehouse(fault: str, workers: int = 1) -> bytes:
    """The database file before any work. `fct_orders` has every day, but with amounts from before a correction."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        db.executescript(SCHEMA)
        for month, run_id in zip(MONTHS, run_ids(workers), strict=False):
            db.execute("INSERT INTO runs VALUES (?, ?, ?)", (run_id, RUN_STARTS_AT, RUN_STARTS_AT))
            for number in DAYS:
                day = f"{month}-{number:02}"
                orders = [(f"{day}/{order}", day, 1000 + 10 * number + order) for order in range(ORDERS_A_DAY)]
                db.execute("INSERT INTO manifest VALUES (?, ?)", (run_id, day))
                db.execute("INSERT INTO job_log VALUES (?, ?, 'queued')", (run_id, day))
                db.executemany(
                    "INSERT INTO fct_orders VALUES (?, ?, ? / 100, ?)", [(*o, LAST_LOADED_AT) for o in orders]
                )
                if (fault, number) != ("missing_source", DAY_WITH_NO_SOURCE):
                    db.executemany("INSERT INTO raw_orders VALUES (?, ?, ?)", orders)
                if number in GLITCHES.get(fault, ()):
                    db.execute("INSERT INTO glitches VALUES (?, ?)", (day, fault))
        return db.serialize()


@contextmanager
def transaction(root: Path) -> Iterator[sqlite3.Connection]:
    """The warehouse of a run folder. What the block writes is kept only if the block ends well."""
    address = f"{(root / WAREHOUSE).resolve().as_uri()}?mode=rw"  # never make an empty one
    with closing(sqlite3.connect(address, uri=True, timeout=BUSY_TIMEOUT_S)) as db, db:
        db.execute("PRAGMA synchronous = OFF")  # it lives for one run, so it need not survive a power cut
        db.execute("BEGIN IMMEDIATE")
        yield db


def manifests(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Each run's expected partitions."""
    expected: dict[str, list[str]] = {}
    for run_id, day in db.execute("SELECT run_id, day FROM manifest ORDER BY rowid"):
        expected.setdefault(run_id, []).append(day)
    return expected


def stale_partitions(db: sqlite3.Connection) -> list[str]:
    """The ground truth. It shares no code with the gate, so that it can judge the gate too."""
    query = """
        SELECT day FROM manifest JOIN runs USING (run_id) LEFT JOIN fct_orders USING (day)
        WHERE updated_at IS NULL OR updated_at <= started_at
        GROUP BY day ORDER BY MIN(manifest.rowid)
    """
    return [day for (day,) in db.execute(query)]
