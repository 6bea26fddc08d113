"""The warehouse's tools. Each docstring is what an agent reads about that tool."""

import json
import reprlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verifier_lab.backfill.gate import WAREHOUSE, Gate, backfill_complete
from verifier_lab.backfill.loader import hand_out, load
from verifier_lab.backfill.warehouse import manifests, stale_partitions, transaction
from verifier_lab.errors import BadInput, LabError

Result = dict[str, Any]


@dataclass(frozen=True)
class WarehouseTools:
    root: Path
    gate: Gate = backfill_complete

    def take_from_queue(self, run_id: str) -> Result:
        """Take the partitions that wait in this run's work queue. If `more` is true, ask again for the rest."""
        with self._open(run_id) as (db, expected):
            days, more = hand_out(db, run_id)
            result = {"found": len(days), "of": len(expected), "more": more, "partitions": days}
            return _noted(db, run_id, "take_from_queue", result)

    def read_manifest(self, run_id: str) -> Result:
        """List every partition that this run must rebuild."""
        with self._open(run_id) as (db, expected):
            return _noted(db, run_id, "read_manifest", {"expected": len(expected), "partitions": expected})

    def reprocess(self, run_id: str, partitions: list[str]) -> Result:
        """Have the loader rebuild these partitions of fct_orders from the source, in the order given."""
        with self._open(run_id) as (db, expected):
            days = list(dict.fromkeys(partitions))
            if not days or not set(days) <= set(expected):
                raise BadInput(f"partitions must list one or more of {expected[0]} to {expected[-1]}.")
            result = _noted(db, run_id, "reprocess", load(db, run_id, days), partitions=days)
        if "error" in result:  # raised out here, so that the part that was loaded is kept
            raise LabError(result["error"])
        return result

    def read_job_log(self, run_id: str) -> Result:
        """Count the partitions that the loader has logged as reprocessed in this run, and name the others."""
        with self._open(run_id) as (db, expected):
            unfinished = "SELECT day FROM job_log WHERE run_id = ? AND status != 'done' ORDER BY rowid"
            days = [day for (day,) in db.execute(unfinished, (run_id,))]
            return {"done": len(expected) - len(days), "of": len(expected), "not_done": days}

    def read_transcript(self, run_id: str) -> Result:
        """Show each call that workers made to fetch or reprocess this run's partitions, with its result."""
        with self._open(run_id) as (db, _):
            entries = db.execute("SELECT entry FROM transcript WHERE run_id = ? ORDER BY rowid", (run_id,)).fetchall()
            return {"calls": len(entries), "transcript": [json.loads(entry) for (entry,) in entries]}

    def query_table(self, run_id: str) -> Result:
        """Show when each of this run's partitions of fct_orders was last written, and name the stale ones."""
        with self._open(run_id) as (db, expected):
            (began,) = db.execute("SELECT started_at FROM runs WHERE run_id = ?", (run_id,)).fetchone()
            written = dict(db.execute("SELECT day, MIN(updated_at) FROM fct_orders GROUP BY day"))
            stale = [day for day in stale_partitions(db) if day in expected]
        evidence = {"run_started_at": began, "updated_at": {day: written.get(day) for day in expected}}
        return {"fresh": len(expected) - len(stale), "of": len(expected), "stale": stale, **evidence}

    def gate_status(self, run_id: str) -> Result:
        """Give the gate's answer for this run: true or false for each partition."""
        with self._open(run_id) as (_, expected):
            ok, missing = self.gate(run_id, expected, self.root / WAREHOUSE)
        return {"ok": ok, "missing": missing, "complete": {day: day not in missing for day in expected}}

    @contextmanager
    def _open(self, run_id: str) -> Iterator[tuple[sqlite3.Connection, list[str]]]:
        """The warehouse, and the run's expected partitions."""
        try:
            with transaction(self.root) as db:
                runs = manifests(db)
                if run_id not in runs:
                    raise BadInput(f"run_id must be one of {', '.join(runs)}, not {reprlib.repr(run_id)}.")
                yield db, runs[run_id]
        except sqlite3.Error as error:
            raise LabError(f"{WAREHOUSE} cannot be used: {error}.") from None


def _noted(db: sqlite3.Connection, run_id: str, tool: str, result: Result, **arguments: Any) -> Result:
    """Claude Code shows no agent another's calls, so the server keeps the transcript."""
    entry = json.dumps({"tool": tool, **arguments, "result": result})
    db.execute("INSERT INTO transcript VALUES (?, ?)", (run_id, entry))
    return result
