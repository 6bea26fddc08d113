"""The gate: code that asks the table whether the work is done. It never hears what the worker said."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

WAREHOUSE = "warehouse.db"
REDO = "Redo only:"

Gate = Callable[[str, list[str], Path], tuple[bool, list[str]]]  # as `backfill_complete` is


@dataclass(frozen=True)
class Retry:
    """A refusal that can be acted on: why, and exactly what to redo."""

    reason: str
    targets: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.reason}\n{REDO} {', '.join(self.targets)}"


def backfill_complete(
    run_id: str, expected_partitions: Iterable[str], warehouse: str | Path = WAREHOUSE
) -> tuple[bool, list[str]]:
    """`(ok, missing)`: whether every expected partition was rewritten since the run began, and which were not.

    It raises when it cannot tell. Whoever calls it must treat that as "not done".
    """
    expected = list(expected_partitions)
    if not expected:  # "none of nothing is missing" is the worker's own mistake
        raise ValueError("The gate needs at least one expected partition.")
    with closing(sqlite3.connect(f"{Path(warehouse).resolve().as_uri()}?mode=ro", uri=True)) as db:
        began = db.execute("SELECT started_at FROM runs WHERE run_id = ?", (run_id,)).fetchone()
        if began is None:
            raise ValueError(f"There is no run {run_id}.")
        fresh = {
            day for (day,) in db.execute("SELECT day FROM fct_orders GROUP BY day HAVING MIN(updated_at) > ?", began)
        }
    missing = [partition for partition in expected if partition not in fresh]
    return not missing, missing
